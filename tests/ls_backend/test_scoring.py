"""What a round finds in submitted tasks."""

from types import SimpleNamespace

import pytest

from eventscout.data.corpus import Document, Pin
from eventscout.data.schema import Schema
from eventscout.features.batch import Prediction
from eventscout.triggers.calibration import Calibration
from ls_backend.demo.corpus import parse_marked
from ls_backend.project.tasks import Annotation, Task
from ls_backend.rounds.reading import Snapshot
from ls_backend.rounds.scoring import TRIED, score
from ls_backend.store.tables import Action, Start
from ls_backend.studio.regions import span_result
from ls_backend.teaching.agreement import Opinion, agree

MODEL = parse_marked("They [shot|Attack] and [killed|Death] him.")
GUESSES = [event.model_copy(update={"score": 0.9}) for event in MODEL.events]


def predicting(*predictions):
    return SimpleNamespace(
        analyse=lambda _: predictions,
        clusters=[],
        types=[],
        triggers=SimpleNamespace(calibration=Calibration()),
    )


def contents(config, *lines, complete_for=("Attack", "Death")):
    given = [parse_marked(line).events for line in lines]
    annotations = [
        Annotation(id=n, created_at=0, result=[span_result(e, MODEL.text, config) for e in events])
        for n, events in enumerate(given)
    ]
    document = agree(
        1, MODEL.text, [Opinion(own, complete_for=complete_for) for own in given], config.types
    )
    starts = {
        own.id: Start(round=3, events=[e.model_dump() for e in GUESSES]) for own in annotations
    }
    snapshot = Snapshot(
        [Task(id=1, text=MODEL.text, annotations=annotations)],
        [document],
        Schema.of(config.types),
        ("en",),
        starts,
        "",
    )
    pipeline = predicting(Prediction(uncorrected=GUESSES, possible=GUESSES))
    return score(pipeline, snapshot, config, lambda *_: None).contents


def found(*arguments, **options):
    return [(f.kind, f.words, f.type, f.given) for f in contents(*arguments, **options).findings]


def test_an_unmarked_trigger_is_doubted_or_missing_by_what_the_task_is_complete_for(workspace):
    line = "They [shot|Attack] and killed him."
    assert found(workspace.config, line) == [("doubted", "killed", "Death", "")]
    assert found(workspace.config, line, complete_for=["Attack"]) == [
        ("missing", "killed", "Death", "")
    ]


def test_annotators_who_disagree(workspace):
    lines = (
        "They [shot|Attack] and [killed|Death] him.",
        "They [shot|Death] and [killed|Death] him.",
    )
    assert found(workspace.config, *lines) == [("disputed", "shot", "", "Attack, Death")]


def test_the_shares_of_pre_labels_accepted_changed_and_deleted(workspace):
    lines = "They [shot|Attack] and killed him.", "They [shot|Attack] and [killed|Attack] him."
    assert contents(workspace.config, *lines).facts["outcomes"] == {
        3: {"accepted": 2, "changed": 1, "deleted": 1}
    }


@pytest.mark.parametrize(("judged", "comes_first"), [(1, True), (TRIED, False)])
def test_a_promoted_type_comes_up_next_until_annotators_have_tried_it(
    workspace, judged, comes_first
):
    tasks = [Task(id=n, text=text) for n, text in enumerate(["Hm.", "Eh?", MODEL.text], 1)]
    predictions = [
        Prediction(uncertainty={"hm": 1}),
        Prediction(uncertainty={"eh": 1}),
        Prediction(events=GUESSES),
    ]
    documents = [Document(text=task.text) for task in tasks]
    documents[0] = Document(text=MODEL.text, events=MODEL.events * judged)
    promotion = Action(kind="promote", state="applied", name="Death")
    snapshot = Snapshot(
        tasks, documents, Schema.of(workspace.config.types), ("en",), {}, "", [promotion]
    )
    order = score(predicting(*predictions), snapshot, workspace.config, lambda *_: None).order
    assert (order[0] == 3, sorted(order)) == (comes_first, [1, 2, 3])


def test_a_mention_that_a_person_placed_stays_though_the_model_misses_it(workspace):
    document = Document(text=MODEL.text, pinned=[Pin(start=5, end=9, cluster=7)])
    snapshot = Snapshot([Task(id=1, text=MODEL.text)], [document], Schema(), ("en",), {}, "")
    (mention,) = score(
        predicting(Prediction()), snapshot, workspace.config, lambda *_: None
    ).contents.mentions
    assert (mention.document, mention.trigger, mention.cluster) == (1, "shot", 7)
