"""The queue behind the label stream: the tasks that have a stored prediction.

Label Studio serves the one with the lowest score. If all of them are open on other people's
screens, it says that no task is left, and does not turn to the rest. So the queue must never run
dry. No prediction is ever deleted: that fails the Submit of whoever has it open.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice

from ls_backend.prelabels import answer
from ls_backend.project.workspace import Workspace
from ls_backend.studio.client import Studio, where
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
_UNTOUCHED = where("total_annotations", "equal", 0), where("cancelled_annotations", "equal", 0)


def queue_length(studio: Studio) -> int:
    """No API shows locks, but each person holds one at most, and taking it counts as activity."""
    times = (user.get("last_activity") for user in studio.call("GET", "users/"))
    ages = (studio.now() - datetime.fromisoformat(own).timestamp() for own in times if own)
    return SPARE + sum(age < LOCK_SECONDS for age in ages)


def plan_scores(
    order: Sequence[int], stored: Mapping[int, float | None], length: int
) -> dict[int, float]:
    """The score that each task's prediction should have, most urgent first."""
    queued = {task for task, score in stored.items() if _is_queued(score)}
    room = length - len(queued)
    best = order[:LEAST_NEW] if len(queued) < 2 * length else ()
    queued |= {*best, *[task for task in order if task not in queued][: max(room, 0)]}
    ranked = [task for task in order if task in queued][:RANKED]
    scores = {task: (place + 1) / 100 for place, task in enumerate(ranked)}
    scores |= dict.fromkeys(sorted(queued - set(ranked)), WAITING)
    return scores | dict.fromkeys(sorted(stored.keys() - queued), UNQUEUED)


def stored_predictions(workspace: Workspace) -> dict[int, list[Json]]:
    """Ours, on tasks that nobody has submitted. Two loads at once can leave a task with two."""
    found = workspace.backend.studio.tasks(
        workspace.project.studio_id,
        "id,predictions,result,score,model_version",
        where("total_predictions", "greater", 0),
        where("total_annotations", "equal", 0),
    )
    version = workspace.backend.settings.version
    ours = {t["id"]: [p for p in t["predictions"] if p["model_version"] == version] for t in found}
    return {task: own for task, own in ours.items() if own}


def enqueue(
    workspace: Workspace, results: Mapping[int, list[Json]], scores: Mapping[int, float]
) -> None:
    """For tasks that have no prediction yet. The caller holds the workspace's queue lock."""
    backend = workspace.backend
    version = {"model_version": backend.settings.version}
    rows = [{"task": t, "result": own, "score": scores[t], **version} for t, own in results.items()]
    if rows:
        path = f"projects/{workspace.project.studio_id}/import/predictions"
        backend.studio.call("POST", path, rows)


def top_up(workspace: Workspace) -> None:
    """Refill the queue between rounds. It needs no worker, and so cannot trust the mirror."""
    backend = workspace.backend
    with workspace.queue_lock:
        if workspace.refresh()["model_version"] != backend.settings.version:
            return
        stored = stored_predictions(workspace)
        queued = sum(_is_queued(own[0]["score"]) for own in stored.values())
        room = max(queue_length(backend.studio) - queued, 0)
        tasks = [(own["id"], own["data"]) for own in islice(_candidates(workspace, stored), room)]
        ids = [task for task, _ in tasks]
        results = answer(backend, workspace.project, workspace.config, tasks)
        enqueue(workspace, dict(zip(ids, results, strict=True)), dict.fromkeys(ids, WAITING))


def untouched_among(workspace: Workspace, tasks: Sequence[int]) -> list[Json]:
    """Those that nobody has submitted or skipped by now, in the same order."""
    studio, project = workspace.backend.studio, workspace.project.studio_id
    found = studio.tasks(project, "id,data", *_UNTOUCHED, among=tasks) if tasks else ()
    return sorted(found, key=lambda task: tasks.index(task["id"]))


def _candidates(workspace: Workspace, stored: Collection[int]) -> Iterator[Json]:
    """In the last round's order, and then by id."""
    order = [task for task in workspace.project.queue if task not in stored]
    yield from untouched_among(workspace, order)
    met = {*stored, *order}
    rest = workspace.backend.studio.tasks(workspace.project.studio_id, "id,data", *_UNTOUCHED)
    yield from (task for task in rest if task["id"] not in met)


def _is_queued(score: float | None) -> bool:
    return score is not None and score < UNQUEUED
