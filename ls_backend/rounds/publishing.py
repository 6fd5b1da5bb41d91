"""Putting a round's pre-labels and task order in front of annotators.

Label Studio serves the task whose stored prediction has the lowest score, and asks the backend for
any task that has none. So we store predictions for a short queue only, and update them in place.
None is ever deleted: that fails the Submit of whoever has it open.
"""

from collections.abc import Sequence

from ls_backend.prelabels import pre_label, record_offers
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.reading import catch_up
from ls_backend.studio.client import StudioError, where
from ls_backend.studio.regions import Json
from model.hooks import Progress

QUEUE_LENGTH = 30
"""Stored predictions to keep ahead of the annotators."""
LEAST_NEW = 3
"""The best few tasks always join, unless the queue has grown to twice its length."""
RANKED = 12
"""Tasks past this place share one score, which saves rewriting them for their order alone."""
WAITING, UNQUEUED = 0.5, 1.0
WRITES_PER_JOB = 100


def publish_queue(workspace: Workspace, progress: Progress) -> bool:
    """Whether every stored prediction is now current. If not, another job must go on."""
    catch_up(workspace)
    backend, project, config = workspace.backend, workspace.project, workspace.config
    stored = _stored_predictions(workspace)
    tasks = workspace.mirror.tasks([*project.queue, *stored])
    # A second annotator must not see what the model learnt from the first one's answer.
    texts = {task.id: task.text for task in tasks if not task.submitted}
    skipped = {task.id for task in tasks if task.annotations}
    stored = {task: own for task, own in stored.items() if task in texts}
    scores = plan_scores(
        [task for task in project.queue if task in texts and task not in skipped],
        {task: UNQUEUED if task in skipped else own[0]["score"] for task, own in stored.items()},
    )
    texts = {task: texts[task] for task in scores}
    results = pre_label(backend, project, config, texts)

    stale = [
        (task, prediction)
        for task, score in scores.items()
        for prediction in stored.get(task, ())
        if prediction["score"] != score or _shown(prediction["result"]) != _shown(results[task])
    ]
    new, now = [task for task in scores if task not in stored], stale[:WRITES_PER_JOB]
    changing = [*new, *(task for task, _ in now)]
    record_offers(backend, project, config, texts, {task: results[task] for task in changing})
    if new:
        version = {"model_version": backend.settings.version}
        rows = [{"task": t, "result": results[t], "score": scores[t], **version} for t in new]
        backend.studio.call("POST", f"projects/{project.studio_id}/import/predictions", rows)
    for done, (task, prediction) in enumerate(now):
        progress(done, len(stale))
        try:
            update = {"result": results[task], "score": scores[task]}
            backend.studio.call("PATCH", f"predictions/{prediction['id']}/", update)
        except StudioError as error:
            if error.status != 404:
                raise
    return len(now) == len(stale)


def plan_scores(order: Sequence[int], stored: dict[int, float | None]) -> dict[int, float]:
    """The score that each task's prediction should have, most urgent first."""
    queued = {task for task, score in stored.items() if score is not None and score < UNQUEUED}
    room = QUEUE_LENGTH - len(queued)
    best = order[:LEAST_NEW] if len(queued) < 2 * QUEUE_LENGTH else ()
    queued |= {*best, *[task for task in order if task not in queued][: max(room, 0)]}
    ranked = [task for task in order if task in queued][:RANKED]
    scores = {task: (place + 1) / 100 for place, task in enumerate(ranked)}
    scores |= dict.fromkeys(sorted(queued - set(ranked)), WAITING)
    return scores | dict.fromkeys(sorted(stored.keys() - queued), UNQUEUED)


def _stored_predictions(workspace: Workspace) -> dict[int, list[Json]]:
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


def _shown(result: Sequence[Json]) -> list[object]:
    """What an annotator would act on. A new round or a new count alone is not worth a write."""
    keys = "from_name", "value", "from_id", "to_id", "labels"
    return [(*map(item.get, keys), (item.get("meta") or {}).get("cluster")) for item in result]
