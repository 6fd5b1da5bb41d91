"""A model folder and a store as version 0.2.0 wrote them: one promotion, and the round after it."""

import copy
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from eventscout.data.formats.writers.text import corpus_lines
from eventscout.storage import load_pipeline, save_pipeline
from ls_backend.demo.corpus import SEEN_TYPES, fully_labelled
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.services.export import export_corpus
from ls_backend.settings import Settings
from ls_backend.store.rounds import round_numbers
from tests.support.offline import Offline

RELEASED = Path(__file__).with_name("released") / "0.2.0"
DECIDED = RELEASED.with_name("0.2.0-decided")
"""A store with every kind of decision, and what Label Studio held at that time."""
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


@pytest.fixture(params=["sqlite", "postgresql"])
def opened(request, tmp_path):
    def upgraded(dump):
        with closing(sqlite3.connect(tmp_path / "eventscout.sqlite")) as connection:
            connection.executescript(dump)
            (verdicts,) = connection.execute("SELECT count(*) FROM verdicts").fetchone()
        url = request.getfixturevalue("new_database")() if request.param == "postgresql" else None
        backend = Offline(Settings(model_dir=tmp_path, database_url=url))
        assert (
            sum(len(d.verdicts + d.pins) for d in backend.project.state.decisions) == verdicts > 0
        )
        return backend

    return upgraded


def test_it_opens_whole_and_gives_the_same_pre_labels(tmp_path, opened):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    backend = opened((RELEASED / "store.sql").read_text(encoding="utf-8"))
    backend.studio.config = backend.project.row.label_config
    text, expected = EXPECTED["task"]

    def without_notes(result):
        return [item | {"meta": item["meta"] | {"text": None}} for item in result]

    assert without_notes(backend.pre_labels(text)) == without_notes(expected)
    sued = backend.project.index().of_cluster(4)
    assert {mention.trigger for mention in sued} >= {"sue", "lawsuit"}
    assert min(mention.document for mention in sued) > 0


def test_its_decisions_mean_the_same_and_can_still_be_undone(opened):
    then = json.loads(gzip.decompress((DECIDED / "studio.json.gz").read_bytes()))
    backend = opened(gzip.decompress((DECIDED / "store.sql.gz").read_bytes()).decode())
    studio, labels = backend.studio, parse_config(then["about"]["label_config"]).types
    studio.about, studio.rows = dict(then["about"]), {row["id"]: row for row in then["rows"]}
    studio.annotations = {own["id"]: own for row in then["rows"] for own in row["annotations"]}
    annotations = copy.deepcopy(studio.annotations)

    state = backend.sync()
    listed = [
        [d.describe(), d.status] for d in state.decisions if d.is_listed and d.kind != "name_span"
    ]
    assert listed == [
        [what, status.replace("applied", "standing")] for what, status in then["history"]
    ]
    assert (studio.annotations, backend.labels, state.unsettled) == (annotations, labels, [])
    assert (backend.project.serving, backend.project.hold.round) == (then["serving"],) * 2
    assert len(round_numbers(backend.project)) == 12
    exported = "".join(
        corpus_lines(export_corpus(backend.project, studio, new_type=True).documents)
    )
    assert exported.replace(',"source":"verdict"', "") == then["export"]

    said = backend.undo("promoted as “Quit”") + backend.undo("promoted as “Lawsuit”")
    assert "3 Quit spans in submitted tasks will be relabelled “New type”" in said
    assert "2 Quit spans in submitted tasks will be removed" in said
    # An annotator has accepted one pre-label of Quit, which keeps its label.
    assert {*backend.sync().types} == {*backend.labels} == {*SEEN_TYPES, "Quit"}
    results = str([own["result"] for own in studio.annotations.values()])
    assert (results.count("['Quit']"), results.count("'text': ['Lawsuit']")) == (1, 2)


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
