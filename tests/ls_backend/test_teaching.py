"""What an annotation teaches, row by row."""

import time
from pathlib import Path

import pytest

from eventscout.data.agreement import Opinion, agree
from eventscout.data.formats.label_studio.regions import read_regions
from ls_backend.demo.project import config_for
from ls_backend.domain.decisions import Merge, Promote, Scope, Verdict
from ls_backend.domain.history import answering
from ls_backend.domain.label_config.edits import with_label, with_new_type, without_label
from ls_backend.domain.meaning import meaning_of
from ls_backend.domain.observing import observe
from ls_backend.domain.records import Offer, Records
from ls_backend.domain.state import ProjectState
from ls_backend.domain.tasks import Annotation, Task
from ls_backend.store.index import MentionIndex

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


class Project:
    def __init__(self):
        self.xml, self.offers = with_new_type(config_for(["Attack", "Death"])), []
        self.records = Records(ProjectState(), "")

    def observe(self, tasks=()):
        options = {
            "listing": MentionIndex(Path("none")),
            "needs_approval": False,
            "now": time.time(),
        }
        self.records = observe(self.records, self.xml, tasks, offers={1: self.offers}, **options)
        return [meaning_of(task, self.records).document for task in tasks]


@pytest.fixture
def project():
    return Project()


def teach(project, *annotations_by_task):
    return project.observe(
        [Task(id=n, text=TEXT, annotations=own) for n, own in enumerate(annotations_by_task, 1)]
    )


def offer(project, number, *result):
    events = [region.event.model_dump() for region in read_regions(result, TEXT, "trigger", {})]
    project.offers.append(Offer(1, time.time(), number, events))


def spans(found):
    return [(TEXT[s.start : s.end], getattr(s, "type", None)) for s in found]


def test_offsets_are_trusted_and_trimmed(project, annotate):
    (document,) = teach(project, [annotate(span(" attacked ", "Attack"))])
    assert (spans(document.events), document.complete_for) == ([("attacked", "Attack")], None)


def test_a_skip_teaches_nothing(project, annotate):
    assert (
        teach(project, [annotate(span("attacked", "Attack"), was_cancelled=True)])[0].events is None
    )


def test_deletions_are_judged_against_the_round_that_was_on_screen(project, annotate):
    offer(project, 1, span("attacked", "Attack"), span("fled", "New type", cluster=4))
    offer(project, 2, span("attacked", "Attack"), span("Rebels", "Death"))
    (document,) = teach(project, [annotate(span("attacked", "Attack", round=1))])
    assert spans(document.rejected) == [("fled", "New type")]


def test_with_every_span_deleted_only_those_surely_seen_count(project, annotate):
    offer(project, 1, span("attacked", "Attack"), span("fled", "New type"))
    offer(project, 2, span("attacked", "Attack"))
    assert spans(teach(project, [annotate(lead_time=30)])[0].rejected) == [("attacked", "Attack")]


def test_a_relabelled_new_type_span_is_not_a_deletion(project, annotate):
    offer(project, 1, span("fled", "New type"))
    assert teach(project, [annotate(span("fled", "Death", round=1))])[0].rejected == []


def test_agreement_counts_and_ground_truth_wins(project, annotate):
    both, one = [span("attacked", "Attack"), span("fled", "Death")], [span("attacked", "Attack")]
    tie, majority, truth = teach(
        project,
        [annotate(*both), annotate(*one)],
        [annotate(*both), annotate(*both), annotate(*one)],
        [annotate(*both), annotate(*both), annotate(*one, ground_truth=True)],
    )
    assert (spans(tie.events), spans(tie.disputed)) == ([("attacked", "Attack")], [("fled", None)])
    assert (len(majority.events), len(truth.events), truth.disputed) == (2, 1, [])


def test_a_task_is_complete_for_a_new_label_once_its_annotator_has_evidently_had_it(
    project, annotate
):
    project.observe()
    project.xml = with_label(project.xml, "Escape")
    project.observe()
    documents = teach(
        project,
        [annotate(ago=100)],
        [annotate(span("fled", "Escape"), ago=-10)],
        [annotate(span("fled", "Escape", "manual"), ago=-20)],
        [annotate(ago=-30)],
        [annotate(ago=-10, completed_by=2)],
    )
    assert [d.is_complete_for("Escape") for d in documents] == [False, False, True, True, True]
    assert all(document.is_complete_for("Attack") for document in documents)


def test_a_deleted_label_is_no_longer_a_type(project):
    project.observe()
    project.xml = without_label(project.xml, "Death")
    project.observe()
    assert list(project.records.state.types) == ["Attack"]


def test_a_verdict_is_a_partial_label_that_yields_to_annotators_and_to_edits(project, annotate):
    project.observe()
    verdict = Verdict(task=1, start=20, end=24, words="fled")
    project.records = project.records.after(Merge(type=1, verdicts=[verdict]))
    (partial,) = teach(project, [])
    assert (spans(partial.events), partial.is_annotated) == ([("fled", "Attack")], False)
    assert teach(project, [annotate()])[0].events == []
    assert project.observe([Task(id=1, text="The " + TEXT)])[0].events is None


def named(annotate, name):
    box = {"id": "fled", "from_name": "eventscout_name", "value": {"text": [name]}}
    return [annotate(span("fled", "New type"), box)]


def test_a_second_spelling_of_a_typed_name_is_the_same_type(project, annotate):
    documents = teach(
        project, named(annotate, "Escape"), named(annotate, "escape"), named(annotate, "ATTACK")
    )
    assert [spans(own.events)[0][1] for own in documents] == ["Escape", "Escape", "Attack"]
    assert list(project.records.state.types) == ["Attack", "Death", "Escape"]


def test_approving_a_second_spelling_merges():
    state = ProjectState().after(
        *(Promote(name=name, status="pending") for name in ("Escape", "ESCAPE"))
    )
    for number in (1, 2):
        state = state.after(*answering(state, number, approved=True, now=1))
    assert [(own.kind, own.name) for own in state.decisions[2:]] == [
        ("promote", "Escape"),
        ("merge", "Escape"),
    ]


def test_our_own_relabellings_are_no_votes(project, annotate):
    project.observe()
    scope = Scope(spans={f"{task}:20:24" for task in (1, 2, 3)})
    project.records = project.records.after(Merge(type=1, scope=scope))
    documents = teach(project, *([annotate(span("fled", "New type", cluster=7))] for _ in "abc"))
    assert (spans(documents[0].events), project.records.state.taken) == ([("fled", "Attack")], {})


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (('"Attack" background="#e5484d"', '"Raid"'), {1: "Raid", 2: "Death"}),
        (
            ('"Attack" background="#e5484d"/>', '"Raid"/><Label value="Flood"/>'),
            {2: "Death", 4: "Raid", 5: "Flood"},
        ),
        (
            ('"Attack" background', '"Flood"/><Label value="Raid" background'),
            {1: "Raid", 2: "Death", 4: "Flood"},
        ),
        (
            ('"Attack" background="#e5484d"/>', '"Flood"/><Label value="ATTACK"/>'),
            {1: "ATTACK", 2: "Death", 4: "Flood"},
        ),
    ],
)
def test_a_type_keeps_its_id_where_its_label_is_plainly_the_same(project, change, names):
    project.observe()
    project.xml = project.xml.replace(*change)
    project.observe()
    assert {own.id: name for name, own in project.records.state.types.items()} == names


def test_a_label_that_is_added_given_to_every_span_of_another_and_left_alone_is_that_one(
    project, annotate
):
    annotation = annotate(span("attacked", "Attack"))
    teach(project, [annotation])
    project.xml = with_label(project.xml, "Raid")
    teach(project, [annotation])
    project.xml = without_label(project.xml, "Attack")
    (document,) = teach(project, [annotation.with_result([span("attacked", "Raid")])])
    assert (project.records.state.types["Raid"].id, document.complete_for) == (1, None)


def test_a_task_that_is_older_than_every_type_still_counts_as_annotated():
    document = agree(1, TEXT, [Opinion([], complete_for=[])], ["Escape"])
    assert (document.is_annotated, document.is_complete_for("Escape")) == (True, False)


def test_overlapping_spans_and_two_labels_on_one_all_count(project, annotate):
    both = span("attacked", "Attack")
    both["value"]["labels"].append("Death")
    wide = {
        "id": "w",
        "from_name": "trigger",
        "value": {"start": 7, "end": 24, "labels": ["Death"]},
    }
    (document,) = teach(project, [annotate(both, wide)])
    assert spans(document.events) == [
        ("attacked", "Attack"),
        ("attacked", "Death"),
        ("attacked and fled", "Death"),
    ]


def test_an_annotation_teaches_nothing_once_its_text_has_moved_from_under_it(project, annotate):
    marked = span("attacked", "Attack")
    marked["value"]["text"] = "attacked"
    annotation = annotate(marked)

    def taught(text):
        return project.observe([Task(id=1, text=text, annotations=[annotation])])[0].is_annotated

    assert [taught(text) for text in (TEXT, TEXT + "!", "The " + TEXT, "Short")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_span_that_never_fitted_is_not_learnt_as_no_event(project, annotate):
    beyond, empty = span("fled", "Attack"), span("fled", "Attack")
    beyond["value"]["end"], empty["value"]["end"] = 99, 20
    attack = span("attacked", "Attack")
    documents = teach(project, [annotate(attack, beyond)], [annotate(attack, empty)])
    assert [document.is_annotated for document in documents] == [False, True]
