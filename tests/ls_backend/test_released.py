"""A model folder and a store as version 0.2.0 wrote them: one promotion, and the round after it."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from sqlalchemy import update

from eventscout.storage import load_pipeline, save_pipeline
from ls_backend.backend import Backend
from ls_backend.demo.corpus import fully_labelled
from ls_backend.jobs import queue
from ls_backend.prelabels import answer
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import actions_of
from ls_backend.settings import Settings
from ls_backend.store.tables import Action, SeenType
from ls_backend.teaching.verdicts import verdicts_by_task

RELEASED = Path(__file__).with_name("released") / "0.2.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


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
    text, expected = EXPECTED["task"]
    with backend.store.begin() as session:  # The hint at a new label lasts a day.
        session.execute(update(SeenType).filter_by(name="Quit").values(since=1))
    assert answer(backend, workspace.project, workspace.config, [(1, {"text": text})]) == [expected]
    sued = workspace.index().of_cluster(4)
    assert {mention.trigger for mention in sued} >= {"sue", "lawsuit"}
    assert min(mention.document for mention in sued) > 0

    queue.request_round(backend.store, 1, kind=queue.FINETUNE)
    with backend.store.begin() as session:
        session.add(Action(project_id=workspace.project.id, kind="name", state="applied", name="A"))
    assert [action.id for action in actions_of(workspace)] == [1, 2]


def test_a_model_of_format_2_gives_annotators_the_triggers_that_it_gave(tmp_path):
    texts = [document.text for document in fully_labelled()[260:]]
    texts.append(" ".join(texts[:40]))
    migrated = load_pipeline(RELEASED / "projects/1.1000/rounds/2/model")
    save_pipeline(migrated, tmp_path)
    for pipeline in (migrated, load_pipeline(tmp_path, lambda *_: migrated.encoder)):
        found = list(pipeline.predict(texts, for_annotators=True))
        for events, expected in zip(found, EXPECTED["triggers"], strict=True):
            assert [[*e.key, e.cluster] for e in events] == [own[:4] for own in expected]
            assert [e.score for e in events] == pytest.approx(
                [own[4] for own in expected], abs=0.01
            )
