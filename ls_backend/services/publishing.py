"""Putting a round's pre-labels and task order in front of annotators.

Label Studio asks the backend for any task that has no prediction. So we store predictions for a
short queue only, and update them in place.
"""

import random
from collections.abc import Collection, Iterator
from itertools import islice

from eventscout.data.formats.label_studio.regions import Json
from eventscout.hooks import Progress
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.queue import RANKED, UNQUEUED, WAITING, plan_scores
from ls_backend.domain.reconciliation import under_present_names
from ls_backend.domain.results import as_shown, still_valid
from ls_backend.services.mirroring import refresh_mirror
from ls_backend.services.models import Models
from ls_backend.services.prelabels import answer, pre_label, record_offers
from ls_backend.services.projects import about_now
from ls_backend.services.snapshot import Snapshot
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import PAGE, Studio
from ls_backend.studio.predictions import (
    HALF_DONE,
    UNTOUCHED,
    Stored,
    add_predictions,
    queue_length,
    rewrite_prediction,
    stored_predictions,
    untouched_among,
)

WRITES_PER_JOB = 100
PATIENCE_SECONDS = 2
"""A round that is publishing fills the queue itself, and other projects must not wait for it."""


def publish_queue(
    project: StoredProject, studio: Studio, models: Models, progress: Progress
) -> bool:
    """Whether every stored prediction is now current. If not, another job must go on."""
    xml = refresh_mirror(project, studio)
    with project.queue_lock:
        project.reload()
        stored = stored_predictions(studio, project.studio_id)
        texts, scores = _plan(project, stored, queue_length(studio))
        results = pre_label(project, models, xml, texts)
        stale = [
            (task, own)
            for task, score in scores.items()
            if task in stored
            for own in stored[task].predictions
            if own["score"] != score or as_shown(own["result"]) != as_shown(results[task])
        ]
        new, now = {t: results[t] for t in scores if t not in stored}, stale[:WRITES_PER_JOB]
        record_offers(project, parse_config(xml), texts, new | {t: results[t] for t, _ in now})
        add_predictions(studio, project.studio_id, new, scores)
    for done, (task, prediction) in enumerate(now):
        progress(done, len(stale))
        rewrite_prediction(studio, task, prediction, result=results[task], score=scores[task])
    return len(now) == len(stale)


def refresh_queue(project: StoredProject, studio: Studio, models: Models) -> None:
    """After an update: the pre-labels that have changed, from the front of the queue on."""
    stored = stored_predictions(studio, project.studio_id)
    front = sorted(stored, key=lambda task: stored[task].predictions[0]["score"] or 0)[:RANKED]
    texts, xml = project.mirror.texts(front), project.row.label_config
    results = pre_label(project, models, xml, texts)
    for task in (task for task in front if task in texts):
        for own in stored[task].predictions:
            if as_shown(own["result"]) != as_shown(results[task]):
                record_offers(project, parse_config(xml), texts, {task: results[task]})
                rewrite_prediction(studio, task, own, result=results[task])


def _plan(
    project: StoredProject, stored: dict[int, Stored], length: int
) -> tuple[dict[int, str], dict[int, float]]:
    """The text and the score of each task that is to have a prediction."""
    order = project.row.queue
    tasks = project.mirror.tasks([*order, *stored])
    # A second annotator must not see what the model learnt from the first one's answer.
    texts = {task.id: task.text for task in tasks if not task.submitted}
    aside = {task.id for task in tasks if task.annotations}
    aside |= {task for task, own in stored.items() if own.is_set_aside}
    scores = plan_scores(
        [task for task in order if task in texts and task not in aside],
        {
            task: UNQUEUED if task in aside else own.predictions[0]["score"]
            for task, own in stored.items()
            if task in texts
        },
        length,
    )
    return {task: texts[task] for task in scores}, scores


def withdraw_outdated(project: StoredProject, studio: Studio, snapshot: Snapshot) -> None:
    """A task that waits for a second annotator gets no newer pre-labels. They only follow their
    labels' names, and go if their label has gone or an edit has moved their words."""
    waiting = {
        t.id: t for t in snapshot.tasks if t.submitted and not t.is_labeled and t.is_readable
    }
    stored = stored_predictions(studio, project.studio_id, HALF_DONE) if waiting else {}
    for task in (waiting[key] for key in stored.keys() & waiting.keys()):
        for prediction in stored[task.id].predictions:
            result = under_present_names(prediction["result"], snapshot.records)
            kept = still_valid(result, task.text, snapshot.records.config)
            if kept != prediction["result"]:
                record_offers(
                    project, snapshot.records.config, {task.id: task.text}, {task.id: kept}
                )
                rewrite_prediction(studio, task.id, prediction, result=kept)


def refill_queue(project: StoredProject, studio: Studio, models: Models) -> int:
    """Between rounds; it says by how much. It needs no worker, and so cannot trust the mirror."""
    if (about := about_now(project, studio))["model_version"] != studio.version:
        return 0
    models.served(project)  # Loading takes seconds, in which what we read would age.
    with project.queue_lock.acquire(timeout=PATIENCE_SECONDS):
        project.reload()
        order, stored = project.row.queue, stored_predictions(studio, project.studio_id)
        if not stored and not order:
            return 0  # Label Studio draws by lot, which is all that we could do.
        room = max(queue_length(studio) - sum(not own.is_set_aside for own in stored.values()), 0)
        tasks = [
            (own["id"], own["data"]) for own in islice(_candidates(project, studio, stored), room)
        ]
        scores = {task: WAITING if task in order else UNQUEUED for task, _ in tasks}
        results = [
            own["result"] for own in answer(project, studio, models, about["label_config"], tasks)
        ]
        add_predictions(studio, project.studio_id, dict(zip(scores, results, strict=True)), scores)
    return len(tasks)


def _candidates(project: StoredProject, studio: Studio, stored: Collection[int]) -> Iterator[Json]:
    """In the last round's order, and then by lot, since neighbours in a file are often alike."""
    order = [task for task in project.row.queue if task not in stored]
    yield from untouched_among(studio, project.studio_id, order, "id,data")
    met, rest = {*stored, *order}, studio.tasks(project.studio_id, "id,data", *UNTOUCHED)
    page = list(islice((task for task in rest if task["id"] not in met), PAGE))
    yield from random.sample(page, len(page))
