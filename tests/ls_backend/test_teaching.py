"""What an annotation teaches, row by row."""

import time

import pytest

from eventscout.data.corpus import Document
from ls_backend.prelabels import record_offers
from ls_backend.project.tasks import Annotation, Task
from ls_backend.store.tables import Verdict
from ls_backend.studio.config_edits import with_label, without_label
from ls_backend.teaching.agreement import Opinion, agree
from ls_backend.teaching.completeness import record_types
from ls_backend.teaching.documents import documents_of
from ls_backend.teaching.starts import record_starts
from ls_backend.teaching.verdicts import with_verdicts

TEXT = "Rebels attacked and fled."
WORDS = {"Rebels": (0, 6), "attacked": (7, 15), "fled": (20, 24), " attacked ": (6, 16)}


def span(words, label, origin="prediction", **meta):
    start, end = WORDS[words]
    value = {"start": start, "end": end, "labels": [label], "text": "not to be trusted"}
    return {"id": words, "from_name": "trigger", "value": value, "origin": origin, "meta": meta}


@pytest.fixture
def annotate():
    numbers = iter(range(1, 100))

    def annotation(*result, ago=0, **fields):
        fields = {"completed_by": 1, "parent_prediction": 1} | fields
        return Annotation(
            id=next(numbers), result=list(result), created_at=time.time() - ago, **fields
        )

    return annotation


def teach(workspace, *annotations_by_task):
    tasks = [Task(id=n, text=TEXT, annotations=own) for n, own in enumerate(annotations_by_task, 1)]
    return documents_of(
        workspace, tasks, record_starts(workspace, tasks), record_types(workspace), {}
    )


def offer(workspace, number, *result):
    workspace.project.published = number
    record_offers(
        workspace.backend, workspace.project, workspace.config, {1: TEXT}, {1: list(result)}
    )


def spans(found):
    return [(TEXT[s.start : s.end], getattr(s, "type", None)) for s in found]


def test_offsets_are_trusted_and_trimmed(workspace, annotate):
    (document,) = teach(workspace, [annotate(span(" attacked ", "Attack"))])
    assert (spans(document.events), document.complete_for) == ([("attacked", "Attack")], None)


def test_a_skip_teaches_nothing(workspace, annotate):
    assert (
        teach(workspace, [annotate(span("attacked", "Attack"), was_cancelled=True)])[0].events
        is None
    )


def test_deletions_are_judged_against_the_round_that_was_on_screen(workspace, annotate):
    offer(workspace, 1, span("attacked", "Attack"), span("fled", "New type", cluster=4))
    offer(workspace, 2, span("attacked", "Attack"), span("Rebels", "Death"))
    (document,) = teach(workspace, [annotate(span("attacked", "Attack", round=1))])
    assert spans(document.rejected) == [("fled", "New type")]


def test_with_every_span_deleted_only_those_surely_seen_count(workspace, annotate):
    offer(workspace, 1, span("attacked", "Attack"), span("fled", "New type"))
    offer(workspace, 2, span("attacked", "Attack"))
    assert spans(teach(workspace, [annotate(lead_time=30)])[0].rejected) == [("attacked", "Attack")]


def test_a_relabelled_new_type_span_is_not_a_deletion(workspace, annotate):
    offer(workspace, 1, span("fled", "New type"))
    assert teach(workspace, [annotate(span("fled", "Death", round=1))])[0].rejected == []


def test_agreement_counts_and_ground_truth_wins(workspace, annotate):
    both, one = [span("attacked", "Attack"), span("fled", "Death")], [span("attacked", "Attack")]
    tie, majority, truth = teach(
        workspace,
        [annotate(*both), annotate(*one)],
        [annotate(*both), annotate(*both), annotate(*one)],
        [annotate(*both), annotate(*both), annotate(*one, ground_truth=True)],
    )
    assert (spans(tie.events), spans(tie.disputed)) == ([("attacked", "Attack")], [("fled", None)])
    assert (len(majority.events), len(truth.events), truth.disputed) == (2, 1, [])


def test_a_task_is_complete_for_a_new_label_once_its_annotator_has_evidently_had_it(
    workspace, annotate
):
    record_types(workspace)
    workspace.update(label_config=with_label(workspace.project.label_config, "Escape"))
    record_types(workspace)
    documents = teach(
        workspace,
        [annotate(ago=100)],
        [annotate(span("fled", "Escape"), ago=-10)],
        [annotate(span("fled", "Escape", "manual"), ago=-20)],
        [annotate(ago=-30)],
        [annotate(ago=-10, completed_by=2)],
    )
    assert [d.is_complete_for("Escape") for d in documents] == [False, False, True, True, True]
    assert all(document.is_complete_for("Attack") for document in documents)


def test_a_deleted_label_is_no_longer_a_type(workspace):
    workspace.update(label_config=without_label(workspace.project.label_config, "Death"))
    assert list(record_types(workspace)) == ["Attack"]


def test_a_verdict_is_a_partial_label_that_yields_to_annotators_and_to_edits():
    verdicts = [
        Verdict(start=20, end=24, words="fled", type="Escape", confirmed=False, accepted=True)
    ]
    partial = with_verdicts(Document(text=TEXT), verdicts)
    assert (spans(partial.events), partial.is_annotated) == ([("fled", "Escape")], False)
    assert with_verdicts(Document(text=TEXT, events=[]), verdicts).events == []
    assert with_verdicts(Document(text="The " + TEXT), verdicts).events is None


def test_a_task_that_is_older_than_every_type_still_counts_as_annotated():
    document = agree(1, TEXT, [Opinion([], complete_for=[])], ["Escape"])
    assert (document.is_annotated, document.is_complete_for("Escape")) == (True, False)


def test_overlapping_spans_and_two_labels_on_one_all_count(workspace, annotate):
    both = span("attacked", "Attack")
    both["value"]["labels"].append("Death")
    wide = {
        "id": "w",
        "from_name": "trigger",
        "value": {"start": 7, "end": 24, "labels": ["Death"]},
    }
    (document,) = teach(workspace, [annotate(both, wide)])
    assert spans(document.events) == [
        ("attacked", "Attack"),
        ("attacked", "Death"),
        ("attacked and fled", "Death"),
    ]


def test_an_annotation_teaches_nothing_once_its_text_has_moved_from_under_it(workspace, annotate):
    marked = span("attacked", "Attack")
    marked["value"]["text"] = "attacked"
    annotation = annotate(marked)

    def taught(text):
        tasks = [Task(id=1, text=text, annotations=[annotation])]
        starts, since = record_starts(workspace, tasks), record_types(workspace)
        return documents_of(workspace, tasks, starts, since, {})[0].is_annotated

    assert [taught(text) for text in (TEXT, TEXT + "!", "The " + TEXT, "Short")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_span_that_never_fitted_is_not_learnt_as_no_event(workspace, annotate):
    beyond, empty = span("fled", "Attack"), span("fled", "Attack")
    beyond["value"]["end"], empty["value"]["end"] = 99, 20
    attack = span("attacked", "Attack")
    documents = teach(workspace, [annotate(attack, beyond)], [annotate(attack, empty)])
    assert [document.is_annotated for document in documents] == [False, True]
