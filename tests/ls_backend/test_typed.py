"""Which actions come of what annotators type and relabel."""

import pytest

from ls_backend.project.tasks import Annotation, Task
from ls_backend.schema.history import actions_of, decide
from ls_backend.schema.typed import record_typed_actions
from ls_backend.store.tables import Action, Edit, Verdict


def task(number, label="New type", name=None, cluster=7):
    value = {"start": 5, "end": 9, "labels": [label]}
    result = [{"id": "r", "from_name": "trigger", "value": value, "meta": {"cluster": cluster}}]
    if name:
        result.append({"id": "r", "from_name": "eventscout_name", "value": {"text": [name]}})
    return Task(
        id=number,
        text="They fled.",
        annotations=[Annotation(id=number, created_at=number, result=result)],
    )


@pytest.fixture
def recorded(workspace):
    def actions(*tasks):
        record_typed_actions(workspace, tasks)
        record_typed_actions(workspace, tasks)
        return [(a.kind, a.name, a.cluster) for a in actions_of(workspace) if a.id != 100]

    return actions


def earlier(workspace, kind, *rows, **fields):
    with workspace.backend.store.begin() as session:
        session.add(
            Action(
                id=100,
                project_id=workspace.project.id,
                kind=kind,
                state="applied",
                name="",
                **fields,
            )
        )
        session.flush()
        session.add_all(rows)


def test_the_first_name_takes_the_cluster(recorded):
    tasks = task(1, name="Escape"), task(2, name="escape"), task(3, name="Retreat")
    assert recorded(*tasks) == [("promote", "Escape", 7), ("promote", "Retreat", None)]


def test_three_relabellings_merge_a_cluster(recorded):
    assert recorded(task(1, "Attack"), task(2, "Attack")) == []
    assert recorded(*(task(n, "Attack") for n in (1, 2, 3))) == [("vote", "Attack", 7)]


def test_our_own_relabellings_are_no_votes(workspace, recorded):
    edits = [
        Edit(action_id=100, task=n, annotation=n, region="r", before=[], after=[], state="made")
        for n in (1, 2, 3)
    ]
    earlier(workspace, "merge", *edits)
    assert recorded(*(task(n, "Attack") for n in (1, 2, 3))) == []


def test_a_name_follows_its_span_through_a_split(workspace, recorded):
    pin = Verdict(
        action_id=100,
        task=1,
        start=5,
        end=9,
        words="fled",
        type="New type",
        confirmed=False,
        cluster=8,
    )
    earlier(workspace, "split", pin, cluster=7, target=8)
    assert recorded(task(1, name="Escape")) == [("promote", "Escape", 8)]


def test_approving_a_second_spelling_merges(workspace, recorded):
    workspace.update(needs_approval=True)
    recorded(task(1, name="Escape"), task(2, name="ESCAPE", cluster=8))
    for action in actions_of(workspace):
        decide(workspace, action, approved=True)
    assert recorded() == [("promote", "Escape", 7), ("merge", "Escape", 8)]
