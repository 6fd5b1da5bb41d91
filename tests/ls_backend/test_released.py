"""A model folder and a store as version 0.1.0 wrote them: one promotion, and the round after it."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from ls_backend.backend import Backend
from ls_backend.jobs import queue
from ls_backend.prelabels import answer
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import actions_of
from ls_backend.settings import Settings
from ls_backend.store.tables import Action
from ls_backend.teaching.verdicts import verdicts_by_task

RELEASED = Path(__file__).with_name("released") / "0.1.0"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_it_opens_whole_and_gives_the_same_pre_labels(tmp_path, request, database):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    with sqlite3.connect(tmp_path / "eventscout.sqlite") as connection:
        connection.executescript((RELEASED / "store.sql").read_text(encoding="utf-8"))
        (verdicts,) = connection.execute("SELECT count(*) FROM verdicts").fetchone()
    url = request.getfixturevalue("new_database")() if database == "postgresql" else None
    backend = Backend(Settings(model_dir=tmp_path, database_url=url))
    workspace = Workspace(backend, backend.project(1))

    assert [(action.kind, action.name) for action in actions_of(workspace)] == [("promote", "Quit")]
    assert sum(map(len, verdicts_by_task(backend, workspace.project).values())) == verdicts > 0
    text, expected = json.loads((RELEASED / "expected.json").read_text())
    assert answer(backend, workspace.project, workspace.config, [(1, {"text": text})]) == [expected]
    assert backend.served(workspace.project).detector.encoder.arithmetic == "float32"

    queue.request_round(backend.store, 1, kind=queue.FINETUNE)
    with backend.store.begin() as session:
        session.add(Action(project_id=workspace.project.id, kind="name", state="applied", name="A"))
    assert [action.id for action in actions_of(workspace)] == [1, 2]
