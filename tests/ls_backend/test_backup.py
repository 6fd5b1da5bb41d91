"""The commands of docs/deploy.md, run as they stand there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ls_backend.demo.corpus import built_in
from ls_backend.settings import Settings
from ls_backend.store.secrets import backend_credentials
from tests.support.needs import require
from tests.support.offline import Offline
from tests.support.stand_in import StandIn

PAGE = (Path(__file__).parents[2] / "docs/deploy.md").read_text(encoding="utf-8")
BACK_UP, RESTORE = re.findall(r"```sh\n(.*?)```", PAGE.partition("## Backing up")[2], re.DOTALL)[:2]


def state_of(backend):
    shown = backend.pre_labels("Rebels attacked.")
    return shown, backend.project.state.dismissed, backend_credentials(backend.settings)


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
    backend = Offline(old, StandIn(built_in()[:120]))
    backend.run()
    backend.decide_on("", do="dismiss")
    before = state_of(backend)

    for script, settings in ((BACK_UP, old), (RESTORE, new)):
        environment = os.environ | settings.as_environment()
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    shutil.rmtree(old.model_dir)

    restored = Offline(new, backend.studio)
    assert state_of(restored) == before
    assert (before[0][0]["value"]["labels"], len(before[1])) == (["Attack"], 1)
    assert (tmp_path / "files.tar.gz").stat().st_mode & 0o077 == 0
    assert restored.run() == "Round 2 is published."
