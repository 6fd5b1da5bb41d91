"""Whole rounds, with Label Studio's API played from memory and a tiny encoder."""

import shutil
from dataclasses import replace

import pytest
from sqlalchemy import func, select, update

from eventscout.data.corpus import Document
from eventscout.data.formats.schema import read_schema
from eventscout.data.metrics import Counts
from eventscout.data.schema import EventType, Schema
from eventscout.errors import EventscoutError
from eventscout.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, PRESETS, Preset, Tuning
from eventscout.training.contest import Contest
from ls_backend.demo.corpus import built_in, fully_labelled
from ls_backend.domain.label_config.edits import with_attributes
from ls_backend.domain.label_config.schema import with_schema
from ls_backend.domain.queue import SPARE
from ls_backend.services import round as rounds
from ls_backend.services import scoring, tuning
from ls_backend.services.export import export_corpus, export_schema
from ls_backend.services.models import Models
from ls_backend.services.projects import look_up
from ls_backend.services.snapshot import look
from ls_backend.store import jobs as queue
from ls_backend.store.projects import find_project
from ls_backend.store.tables import OfferRow, Round
from tests.support.offline import Offline
from tests.support.stand_in import StandIn


def run(backend, *, forced=False):
    return backend.run(forced=forced)


def pre_labels(backend):
    """As a server that has just started gives them."""
    server = Offline(backend.settings, backend.studio)
    server.models = Models(backend.settings, serving=True)
    return [
        (i["value"]["labels"][0], i["meta"]["round"]) for i in server.pre_labels("Rebels attacked.")
    ]


def looked_at(backend):
    return look(backend.project, backend.studio, backend.models)


@pytest.mark.parametrize("annotated", [0, 1, 10])
def test_a_round_with_few_annotations(backend, annotated):
    backend.studio = StandIn([*built_in()[:annotated], *built_in()[-30:]])
    assert run(backend) == "Round 1 is published."
    assert run(backend) == "Nothing has changed since the last round."


def test_a_project_without_texts_and_a_text_past_the_limit_are_named(backend):
    backend.studio = StandIn([Document(text="")])
    assert "No task has a text" in run(backend)
    backend.studio = StandIn([Document(text="Fine."), Document(text="a " * 100_001)])
    backend.studio.rows[1]["updated"] = backend.studio.now()
    backend.studio.rows[2]["updated"] = backend.studio.now()
    assert run(backend).endswith("In task 2, it has over 200,000 characters.")


def test_a_large_pool_is_read_after_publishing_unless_a_round_is_waiting(backend, monkeypatch):
    monkeypatch.setattr(scoring, "SCORED_CHARACTERS", 2000)
    backend.studio = StandIn(built_in()[40:200])
    queue.request_round(backend.store, 1)
    rounds.run_round(backend.project, backend.studio, backend.models)
    assert backend.project.index().fact("unread", 0) > 50
    assert backend.studio.predictions
    run(backend)
    assert (backend.project.serving, backend.project.index().fact("unread", None)) == (1, 0)


@pytest.mark.parametrize("victim", ["model/weights.safetensors", "model/model.json"])
def test_a_damaged_model_gives_way_to_the_last_good_round_and_is_replaced(backend, victim):
    backend.studio = StandIn(built_in()[:90])
    run(backend), run(backend, forced=True)
    path = backend.project.index(2).folder / victim
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)
    assert pre_labels(backend) == [("Attack", 1)]
    assert "waiting" in queue.jobs_of(backend.store, 1)
    assert run(backend) == "Round 3 is published."
    assert pre_labels(backend) == [("Attack", 3)]


def test_an_old_round_never_replaces_a_newer_one(backend, monkeypatch):
    backend.studio = StandIn(built_in()[60:100])
    run(backend)
    old = looked_at(backend)
    run(backend, forced=True)
    monkeypatch.setattr(rounds, "snapshot_of", lambda *_, **__: old)
    assert run(backend, forced=True) == "The round gave way to a newer one."
    assert backend.project.serving == 2


@pytest.mark.parametrize("gain", [-1, 0, 1])
def test_rounds_build_on_a_fine_tuned_encoder_only_if_it_wins(
    backend, monkeypatch, tmp_path_factory, gain
):
    """The contest is fixed, since a random encoder's would be a toss-up."""
    monkeypatch.setitem(PRESETS, "default", Preset(tuning=Tuning(epochs=1)))
    contest = Contest((Counts(50 + gain, 99, 99), Counts(50, 99, 99)), None, 1)
    monkeypatch.setattr(tuning, "challenge", lambda *_: (None, contest))
    backend.settings.eventscout_finetune_every = 200
    backend.studio = StandIn(fully_labelled()[:240])
    run(backend)
    assert "waiting" in queue.jobs_of(backend.store, 1, queue.FINETUNE)
    assert (
        "won"
        in tuning.run_finetune(backend.project, backend.studio, backend.models, lambda *_: None)
    ) == (gain > 0)
    run(backend)
    served = backend.models.served(backend.project)
    assert (served.number, served.pipeline.encoder is backend.models.encoder()) == (
        (2, False) if gain > 0 else (1, True)
    )
    if gain > 0:
        assert served.pipeline.encoder.cache is not backend.models.cache
        moved = shutil.move(backend.settings.model_dir, tmp_path_factory.mktemp("moved"))
        backend.settings.model_dir = type(backend.settings.model_dir)(moved)
        assert pre_labels(backend) == [("Attack", 2)]


def test_a_lead_can_go_back_to_the_original_encoder_though_it_is_worse(backend, monkeypatch):
    backend.studio = StandIn(fully_labelled()[:240])
    run(backend)
    monkeypatch.setattr("ls_backend.services.gate.is_clearly_worse", lambda *_: True)
    assert "not published" in run(backend, forced=True)
    with backend.store.sessions.begin() as session:
        session.execute(update(Round).values(figures={"encoder": "encoder-tuned"}))
    assert run(backend, forced=True) == "Round 3 is published."


def test_files_and_predictions_stop_growing_with_the_rounds(backend, monkeypatch):
    backend.studio = StandIn(built_in()[75:180])
    run(backend)
    trained = rounds._train(backend.project, backend.models, looked_at(backend), lambda *_: None)
    monkeypatch.setattr(rounds, "_train", lambda *_: replace(trained))
    monkeypatch.setattr(rounds, "follow_up", lambda *_, **__: None)
    monkeypatch.setattr("ls_backend.store.rounds.ROUNDS_KEPT", 2)
    for _ in range(24):
        run(backend, forced=True)
    assert backend.project.kept_rounds() == [25, 24, 20, 10]
    assert len(backend.studio.predictions) <= 2 * SPARE + 3
    with backend.store.sessions() as session:
        assert session.scalar(select(func.count(OfferRow.id))) <= 3 * SPARE


def test_a_project_that_takes_a_deleted_ones_id_gets_nothing_of_it(backend):
    backend.studio = StandIn(built_in()[60:100])
    run(backend)
    old, about = backend.project, backend.studio.project(1)
    backend.studio.project = lambda _: (
        about | {"created_at": "1971-01-01T00:00:00Z", "model_version": ""}
    )
    assert look_up(backend.store, backend.studio, 1) is find_project(backend.store, 1) is None
    with pytest.raises(EventscoutError, match="another has its id"):
        export_corpus(old, backend.studio)
    backend.studio.project = lambda _: about | {"created_at": "1971-01-01T00:00:00Z"}
    assert run(backend) == "Round 1 is published."


def test_a_new_definition_starts_a_round_and_is_exported(backend, tmp_path):
    backend.studio = StandIn(built_in()[60:100])
    run(backend)
    attack = EventType(name="Attack", definition="Violence.", examples=["raid"], roles=["Target"])
    backend.studio.config = with_schema(backend.studio.config, Schema(types=(attack,)))
    assert run(backend) == "Round 2 is published."
    assert attack in backend.models.served(backend.project).pipeline.schema.types
    (tmp_path / "schema.json").write_text(export_schema(backend.project, backend.studio, "schema"))
    assert attack in read_schema(tmp_path / "schema.json").types


def test_a_project_keeps_its_encoder_unless_that_cannot_read_its_texts(backend):
    backend.settings.eventscout_encoder = None
    english = built_in()[80:140]
    german = [
        Document(text=f"Die Rebellen haben am Morgen {n} Dörfer angegriffen.") for n in range(60)
    ]

    def encoder_after(documents):
        backend.studio = StandIn(documents)
        for row in backend.studio.rows.values():
            row["updated"] = backend.studio.now()
        backend.project.update(published=1)
        backend.project.update_tuning(for_language=looked_at(backend).base_encoder)
        return backend.models.base_encoder(backend.project)

    assert encoder_after([*english, *german[:6]]) == DEFAULT_ENCODER
    assert encoder_after([*english, *german]) == MULTILINGUAL_ENCODER
    assert encoder_after([*english, *english]) == MULTILINGUAL_ENCODER
    backend.settings.eventscout_language = "en"
    assert encoder_after([*english, *german]) == DEFAULT_ENCODER


def test_a_budget_of_none_turns_new_type_spans_off(backend):
    backend.studio = StandIn(built_in())
    for budget, is_shown in (("0", False), ("50", True)):
        attribute = {"budget": budget}
        backend.studio.config = with_attributes(
            backend.studio.config, "trigger", "New type", attribute
        )
        run(backend)
        assert ("New type" in str(backend.studio.predictions)) == is_shown
