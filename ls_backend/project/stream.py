"""The queue behind the label stream: the tasks that have a stored prediction.

Label Studio serves the one with the lowest score. If all of them are open on other people's
screens, it says that no task is left, and does not turn to the rest. So the queue must never run
dry. No prediction is ever deleted: that fails the Submit of whoever has it open.
"""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from ls_backend.backend import Backend
from ls_backend.prelabels import answer
from ls_backend.project.workspace import Workspace, ask_about
from ls_backend.studio.client import PAGE, Studio, where
from ls_backend.studio.regions import Json

SPARE = 30
"""Tasks to keep queued, beyond those that people may have open."""
LOCK_SECONDS = 86400
"""Label Studio keeps a task for whoever opened it this long, even if they have left."""
LEAST_NEW = 3
"""The best few tasks always join, unless the queue has grown to twice its length."""
RANKED = 12
"""Tasks past this place share one score, which saves rewriting them for their order alone."""
WAITING, UNQUEUED = 0.5, 1.0
PATIENCE_SECONDS = 2
"""A round that is publishing fills the queue itself, and other projects must not wait for it."""
UNSUBMITTED = (where("total_annotations", "equal", 0),)
HALF_DONE = (
    where("total_annotations", "greater", 0),
    where("completed_at", "empty", True, "Datetime"),
)
"""Submitted, and waiting for another annotator."""
_UNTOUCHED = *UNSUBMITTED, where("cancelled_annotations", "equal", 0)


class Stored(NamedTuple):
    """Our predictions on a task. Two loads at once can make two."""

    predictions: list[Json]
    is_set_aside: bool
    """Skipped or postponed. It is closed to some people, so the queue cannot count on it."""


def queue_length(studio: Studio) -> int:
    """No API shows locks. But a person has one task open, and opening it counts as activity."""
    times = (user.get("last_activity") for user in studio.call("GET", "users/"))
    ages = (studio.now() - datetime.fromisoformat(own).timestamp() for own in times if own)
    return SPARE + sum(age < LOCK_SECONDS for age in ages)


def plan_scores(
    order: Sequence[int], stored: Mapping[int, float | None], length: int
) -> dict[int, float]:
    """The score that each task's prediction should have, most urgent first."""
    queued = {task for task, score in stored.items() if score is not None and score < UNQUEUED}
    room = length - len(queued)
    best = order[:LEAST_NEW] if len(queued) < 2 * length else ()
    queued |= {*best, *[task for task in order if task not in queued][: max(room, 0)]}
    ranked = [task for task in order if task in queued][:RANKED]
    scores = {task: (place + 1) / 100 for place, task in enumerate(ranked)}
    scores |= dict.fromkeys(sorted(queued - set(ranked)), WAITING)
    return scores | dict.fromkeys(sorted(stored.keys() - queued), UNQUEUED)


def stored_predictions(
    workspace: Workspace, which: Sequence[Json] = UNSUBMITTED
) -> dict[int, Stored]:
    found = workspace.backend.studio.tasks(
        workspace.project.studio_id,
        "id,predictions,result,score,model_version,cancelled_annotations,draft_exists",
        where("total_predictions", "greater", 0),
        *which,
    )
    version = workspace.backend.settings.version
    return {
        task["id"]: Stored(ours, bool(task["cancelled_annotations"] or task["draft_exists"]))
        for task in found
        if (ours := [own for own in task["predictions"] if own["model_version"] == version])
    }


def enqueue(
    workspace: Workspace, results: Mapping[int, list[Json]], scores: Mapping[int, float]
) -> None:
    """One at a time, since a bulk import rewrites every task of the project. The caller holds the
    queue lock, but Label Studio stores a prediction by itself for any task that is opened."""
    backend, version = workspace.backend, workspace.backend.settings.version
    for task in _untouched_among(workspace, list(results), "id,predictions,model_version"):
        if all(own["model_version"] != version for own in task["predictions"]):
            row = {"task": task["id"], "result": results[task["id"]], "score": scores[task["id"]]}
            backend.studio.call("POST", "predictions/", row | {"model_version": version})


def top_up(backend: Backend, studio_id: int) -> int:
    """Refill the queue between rounds, and say by how much. It needs no worker, and so cannot
    trust the mirror."""
    if (about := ask_about(backend, studio_id))["model_version"] != backend.settings.version:
        return 0
    workspace = Workspace.of(backend, about)
    backend.served(workspace.project)  # Loading takes seconds, in which what we read would age.
    with workspace.queue_lock.acquire(timeout=PATIENCE_SECONDS):
        workspace.reload()
        project, stored = workspace.project, stored_predictions(workspace)
        if not stored and not project.queue:
            return 0  # Label Studio draws by lot, which is all that we could do.
        free = sum(not own.is_set_aside for own in stored.values())
        room = max(queue_length(backend.studio) - free, 0)
        tasks = [(own["id"], own["data"]) for own in islice(_candidates(workspace, stored), room)]
        scores = {task: WAITING if task in project.queue else UNQUEUED for task, _ in tasks}
        results = answer(backend, project, workspace.config, tasks)
        enqueue(workspace, dict(zip(scores, results, strict=True)), scores)
    return len(tasks)


def _untouched_among(workspace: Workspace, tasks: Sequence[int], include: str) -> list[Json]:
    """Those that nobody has submitted or skipped by now, in the same order."""
    studio, project = workspace.backend.studio, workspace.project.studio_id
    found = studio.tasks(project, include, *_UNTOUCHED, among=tasks) if tasks else ()
    return sorted(found, key=lambda task: tasks.index(task["id"]))


def _candidates(workspace: Workspace, stored: Collection[int]) -> Iterator[Json]:
    """In the last round's order, and then by lot, since neighbours in a file are often alike."""
    order = [task for task in workspace.project.queue if task not in stored]
    yield from _untouched_among(workspace, order, "id,data")
    met = {*stored, *order}
    rest = workspace.backend.studio.tasks(workspace.project.studio_id, "id,data", *_UNTOUCHED)
    page = list(islice((task for task in rest if task["id"] not in met), PAGE))
    yield from random.sample(page, len(page))
