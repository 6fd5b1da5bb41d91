"""What a round finds in submitted tasks."""

from types import SimpleNamespace

import pytest

from eventscout.data.corpus import Document
from eventscout.features.batch import Prediction
from eventscout.triggers.calibration import Calibration
from ls_backend.demo.corpus import parse_marked
from ls_backend.demo.project import config_for
from ls_backend.domain.decisions import AddType, Pinned, Promote, Split
from ls_backend.domain.label_config.edits import with_new_type
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.outcomes import treatment_of
from ls_backend.domain.records import Records, Start
from ls_backend.domain.results import span_result
from ls_backend.domain.state import ProjectState
from ls_backend.domain.tasks import Annotation, Task
from ls_backend.services.scoring import TRIED, score
from ls_backend.services.snapshot import Snapshot

MODEL = parse_marked("They [shot|Attack] and [killed|Death] him.")
GUESSES = [event.model_copy(update={"score": 0.9}) for event in MODEL.events]
XML = with_new_type(config_for(["Attack", "Death"]))


def predicting(*predictions):
    return SimpleNamespace(
        analyse=lambda _: predictions,
        clusters=[],
        types=[],
        triggers=SimpleNamespace(calibration=Calibration()),
    )


def snapshot_with(tasks, *decisions, **fields):
    state = ProjectState().after(AddType(name="Attack"), *(decisions or [AddType(name="Death")]))
    return Snapshot(tasks, Records(state, XML, **fields))


def submitted(*lines):
    results = (
        [span_result(e, MODEL.text, parse_config(XML)) for e in parse_marked(line).events]
        for line in lines
    )
    return [Annotation(id=n, created_at=1, result=result) for n, result in enumerate(results)]


def contents(*lines, complete_for=("Attack", "Death")):
    task = Task(id=1, text=MODEL.text, annotations=submitted(*lines), imported_for=complete_for)
    pipeline = predicting(Prediction(uncorrected=GUESSES, possible=GUESSES))
    return score(pipeline, snapshot_with([task]), lambda *_: None).contents


def found(*arguments, **options):
    return [(f.kind, f.words, f.type, f.given) for f in contents(*arguments, **options).findings]


def test_an_unmarked_trigger_is_missing_only_if_the_task_is_older_than_its_type():
    line = "They [shot|Attack] and killed him."
    assert found(line) == []
    assert found(line, complete_for=["Attack"]) == [("missing", "killed", "Death", "")]


def test_the_shares_of_pre_labels_accepted_changed_and_deleted():
    lines = "They [shot|Attack] and killed him.", "They [shot|Attack] and [killed|Attack] him."
    task = Task(id=1, text=MODEL.text, annotations=submitted(*lines))
    starts = {own.id: Start(3, [e.model_dump() for e in GUESSES]) for own in task.annotations}
    treatment = treatment_of([task], snapshot_with([task], starts=starts).records)
    assert treatment["outcomes"] == {3: {"accepted": 2, "changed": 1, "deleted": 1}}
    assert treatment["effort"] == {"mentions": 3, "edits": 2}


@pytest.mark.parametrize(("judged", "comes_first"), [(1, True), (TRIED, False)])
def test_a_promoted_type_comes_up_next_until_annotators_have_tried_it(judged, comes_first):
    tasks = [Task(id=n, text=text) for n, text in enumerate(["Hm.", "Eh?", MODEL.text], 1)]
    predictions = [
        Prediction(uncertainty={"hm": 1}),
        Prediction(uncertainty={"eh": 1}),
        Prediction(events=GUESSES),
    ]
    tasks.append(Task(id=4, text=MODEL.text))
    snapshot = snapshot_with(tasks, Promote(name="Death"))
    snapshot.documents[3] = Document(text=MODEL.text, events=MODEL.events * judged)
    order = score(predicting(*predictions), snapshot, lambda *_: None, only={1, 2, 3}).order
    assert (order[0] == 3, sorted(order)) == (comes_first, [1, 2, 3])


def test_a_mention_that_a_person_placed_stays_though_the_model_misses_it():
    split = Split(pins=[Pinned(task=1, start=5, end=9, words="shot", cluster=7)])
    snapshot = snapshot_with([Task(id=1, text=MODEL.text)], split)
    (mention,) = score(predicting(Prediction()), snapshot, lambda *_: None).contents.mentions
    assert (mention.document, mention.trigger, mention.cluster) == (1, "shot", 7)
