"""Putting a round's pre-labels and task order in front of annotators.

Label Studio asks the backend for any task that has no prediction. So we store predictions for a
short queue only, and update them in place.
"""

from collections.abc import Mapping, Sequence
from itertools import starmap

from eventscout.hooks import Progress
from ls_backend.prelabels import pre_label, record_offers
from ls_backend.project import stream
from ls_backend.project.tasks import Task
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.reading import catch_up
from ls_backend.studio.client import StudioError
from ls_backend.studio.config import Config
from ls_backend.studio.regions import Json, read_regions

WRITES_PER_JOB = 100


def publish_queue(workspace: Workspace, progress: Progress) -> bool:
    """Whether every stored prediction is now current. If not, another job must go on."""
    catch_up(workspace)
    backend, project, config = workspace.backend, workspace.project, workspace.config
    with workspace.queue_lock:
        stored = stream.stored_predictions(workspace)
        texts, scores = _plan(workspace, stored)
        results = pre_label(backend, project, config, texts)
        stale = [
            (task, own)
            for task, score in scores.items()
            if task in stored
            for own in stored[task].predictions
            if own["score"] != score or _shown(own["result"]) != _shown(results[task])
        ]
        new, now = {t: results[t] for t in scores if t not in stored}, stale[:WRITES_PER_JOB]
        record_offers(backend, project, config, texts, new | {t: results[t] for t, _ in now})
        stream.enqueue(workspace, new, scores)
    for done, (task, prediction) in enumerate(now):
        progress(done, len(stale))
        _rewrite(workspace, prediction, result=results[task], score=scores[task])
    return len(now) == len(stale)


def withdraw_outdated(workspace: Workspace, tasks: Sequence[Task]) -> None:
    """A task that waits for a second annotator gets no newer pre-labels. It only loses those whose
    label has gone, or whose words an edit has moved."""
    texts = {t.id: t.text for t in tasks if t.submitted and not t.is_labeled and t.is_readable}
    if not texts:
        return
    backend, project, config = workspace.backend, workspace.project, workspace.config
    stored = stream.stored_predictions(workspace, stream.HALF_DONE)
    for task in stored.keys() & texts.keys():
        for prediction in stored[task].predictions:
            kept = still_valid(prediction["result"], texts[task], config)
            if kept != prediction["result"]:
                record_offers(backend, project, config, texts, {task: kept})
                _rewrite(workspace, prediction, result=kept)


def still_valid(result: Sequence[Json], text: str, config: Config) -> list[Json]:
    """A link goes with either of its ends, since a loose one breaks Label Studio's editor. An
    argument goes with its last link, or it would pass for another trigger's."""

    def spans(tag: str, labels: Mapping[str, str]) -> set[str]:
        regions = read_regions(result, text, tag, labels)
        return {r.id for r in regions if r.event.type in labels.values() and not r.misquote}

    triggers = spans(config.control, config.labels)
    ends = triggers.union(*starmap(spans, config.argument_labels.items()))
    links = [own for own in result if own.get("from_id") in triggers and own["to_id"] in ends]
    kept = triggers | {link["to_id"] for link in links}
    return [item for item in result if item.get("id") in kept] + links


def _rewrite(workspace: Workspace, prediction: Json, **fields: object) -> None:
    try:
        workspace.backend.studio.call("PATCH", f"predictions/{prediction['id']}/", fields)
    except StudioError as error:
        if error.status != 404:
            raise


def _plan(
    workspace: Workspace, stored: dict[int, stream.Stored]
) -> tuple[dict[int, str], dict[int, float]]:
    """The text and the score of each task that is to have a prediction."""
    order = workspace.project.queue
    tasks = workspace.mirror.tasks([*order, *stored])
    # A second annotator must not see what the model learnt from the first one's answer.
    texts = {task.id: task.text for task in tasks if not task.submitted}
    aside = {task.id for task in tasks if task.annotations}
    aside |= {task for task, own in stored.items() if own.is_set_aside}
    scores = stream.plan_scores(
        [task for task in order if task in texts and task not in aside],
        {
            task: stream.UNQUEUED if task in aside else own.predictions[0]["score"]
            for task, own in stored.items()
            if task in texts
        },
        stream.queue_length(workspace.backend.studio),
    )
    return {task: texts[task] for task in scores}, scores


def _shown(result: Sequence[Json]) -> list[object]:
    """What an annotator would act on. A new round or a new count alone is not worth a write."""
    keys = "from_name", "value", "from_id", "to_id", "labels"
    return [(*map(item.get, keys), (item.get("meta") or {}).get("cluster")) for item in result]
