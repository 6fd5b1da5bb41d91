"""The commands of docs/deploy.md, run as they stand there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ls_backend.backend import Backend
from ls_backend.credentials import backend_credentials
from ls_backend.demo.corpus import built_in
from ls_backend.prelabels import answer
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.round import run_round
from ls_backend.schema import plans, recording
from ls_backend.schema.history import actions_of
from ls_backend.schema.scope import Selection
from ls_backend.settings import Settings
from tests.support.needs import require
from tests.support.stand_in import StandIn

PAGE = (Path(__file__).parents[2] / "docs/deploy.md").read_text(encoding="utf-8")
BACK_UP, RESTORE = re.findall(r"```sh\n(.*?)```", PAGE.partition("## Backing up")[2], re.DOTALL)[:2]


def state_of(backend):
    workspace = Workspace(backend, backend.project(1))
    tasks = [(None, {"text": "Rebels attacked."})]
    return (
        answer(backend, workspace.project, workspace.config, tasks),
        [(action.kind, action.cluster) for action in actions_of(workspace)],
        backend_credentials(backend.settings),
    )


@pytest.mark.parametrize("program", ["sqlite3", "pg_dump"])
def test_a_backup_restores_elsewhere(tmp_path, tiny_encoder_folder, request, program):
    require(shutil.which(program), f"needs {program} on PATH")
    old, new = (
        Settings(
            model_dir=tmp_path / name,
            database_url=request.getfixturevalue("new_database")()
            if program == "pg_dump"
            else None,
            eventscout_encoder=str(tiny_encoder_folder),
        )
        for name in ("old", "new")
    )
    backend = Backend(old)
    backend.studio = StandIn(built_in()[:120])
    run_round(backend, 1, forced=False, progress=lambda *_: None)
    workspace = Workspace(backend, backend.project(1))
    cluster = workspace.index().clusters()[0]
    selection = Selection(workspace.index().of_cluster(cluster.id))
    recording.record(workspace, plans.plan_dismissal(cluster, selection), 0)
    before = state_of(backend)

    for script, settings in ((BACK_UP, old), (RESTORE, new)):
        environment = os.environ | settings.as_environment()
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    shutil.rmtree(old.model_dir)

    restored = Backend(new)
    restored.studio = backend.studio
    assert state_of(restored) == before
    assert before[0][0][0]["value"]["labels"] == ["Attack"]
    assert (tmp_path / "files.tar.gz").stat().st_mode & 0o077 == 0
    assert run_round(restored, 1, forced=False, progress=lambda *_: None) == "Round 2 is published."
