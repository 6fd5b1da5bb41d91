"""A round: sync, train, evaluate, score, publish."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from eventscout.data.corpus import LONGEST_TEXT
from eventscout.hooks import StageProgress
from eventscout.storage import save_pipeline
from eventscout.training.round import Trained, train
from ls_backend.services.follow_up import follow_up
from ls_backend.services.gate import Judgement, is_sound, judge
from ls_backend.services.models import Models
from ls_backend.services.progress import Cancelled, stoppable
from ls_backend.services.publishing import publish_queue, withdraw_outdated
from ls_backend.services.quality import review_annotations
from ls_backend.services.scoring import Scores, sample_of, score
from ls_backend.services.snapshot import Snapshot, snapshot_of
from ls_backend.services.status import UP_TO_DATE
from ls_backend.services.sync import sync
from ls_backend.store.index import UPDATE
from ls_backend.store.jobs import request_round
from ls_backend.store.projects import StoredProject
from ls_backend.store.rounds import (
    add_round,
    find_round,
    free_cluster_id,
    known_clusters,
    last_round,
    prune_rounds,
)
from ls_backend.store.tables import Round
from ls_backend.studio.client import Studio

log = logging.getLogger(__name__)

ROUND_SHARE, LONGEST_WAIT_SECONDS = 0.02, 300
UPDATED = "Too little has changed for a round yet. Updates learn the latest annotations."


def run_round(
    project: StoredProject,
    studio: Studio,
    models: Models,
    *,
    forced: bool = False,
    progress: StageProgress = lambda *_: None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> str:
    """Says in a sentence what came of it. A cancelled round still syncs and publishes."""
    working = stoppable(progress, is_cancelled)
    with project.lock:
        began = time.time()
        snapshot = snapshot_of(
            project, models, *sync(project, studio, partial(progress, "reading"), thorough=forced)
        )
        snapshot.whole, snapshot.read_at = project.mirror.size(), began
        if snapshot.base_encoder != models.base_encoder(project):
            project.update_tuning(for_language=snapshot.base_encoder)
        review_annotations(project, studio, snapshot)
        if not snapshot.documents:
            field = snapshot.records.config.field
            return (
                _unread(snapshot).strip()
                or f"No task has a text in the field {field!r} yet: import some."
            )
        is_due = forced or _is_new(project, models, snapshot)
        can_wait = is_due and not forced and _can_wait(project, models, snapshot)
        outcome = UPDATED if can_wait else UP_TO_DATE
        try:
            if is_due and not can_wait:
                withdraw_outdated(project, studio, snapshot)
                trained = _train(project, models, snapshot, working)
                judgement = judge(project, models, snapshot, trained)
                # A round that is withheld still reorders the queue, by the published model.
                chosen = (judgement.withheld and models.served(project)) or trained
                sample = sample_of(snapshot, project.row.queue)
                scores = score(chosen.pipeline, snapshot, partial(working, "scoring"), sample)
                outcome = _record(project, snapshot, trained, judgement, scores)
        except Cancelled:
            outcome = "The round was cancelled."
        if not publish_queue(project, studio, models, partial(progress, "publishing")):
            request_round(project.store, project.studio_id)
    with suppress(Cancelled):
        follow_up(project, models, snapshot, working, assess=not can_wait)
    return outcome + _unread(snapshot)


def _is_new(project: StoredProject, models: Models, snapshot: Snapshot) -> bool:
    """Our own edits come back as webhooks, and must not start rounds for ever."""
    last = find_round(project, snapshot.last_round)
    return last is None or last.fingerprint != snapshot.fingerprint or not is_sound(project, models)


def _can_wait(project: StoredProject, models: Models, snapshot: Snapshot) -> bool:
    """Whether so few annotations have changed, and so lately, that updates will do."""
    last = find_round(project, snapshot.last_round)
    if last is None or last.figures.get("basis") != snapshot.basis or project.hold:
        return False
    since = last.figures["read_at"]
    changed = sum(any(own.saved_at > since for own in task.annotations) for task in snapshot.tasks)
    return (
        0 < changed < int(ROUND_SHARE * snapshot.annotated)
        and snapshot.annotated >= last.figures["annotated"]
        and snapshot.read_at - since < LONGEST_WAIT_SECONDS
        and is_sound(project, models)
    )


def _train(
    project: StoredProject, models: Models, snapshot: Snapshot, progress: StageProgress
) -> Trained:
    state = snapshot.records.state
    return train(
        snapshot.documents,
        models.encoder_for(project),
        schema=snapshot.schema,
        languages=snapshot.languages,
        settings=snapshot.settings,
        # Spans that name a promoted cluster get relabelled, so no leftover may inherit its id.
        known_clusters=[own for own in known_clusters(project) if own.id not in state.absorbed],
        first_free_id=free_cluster_id(project),
        dismissed=state.dismissed,
        progress=progress,
    )


def _record(
    project: StoredProject,
    snapshot: Snapshot,
    trained: Trained,
    judgement: Judgement,
    scores: Scores,
) -> str:
    """Files first and the store last, so that nobody meets half of a round."""
    number, encoder = snapshot.last_round + 1, trained.pipeline.encoder
    if last_round(project) >= number:
        return "The round gave way to a newer one."
    index = project.index(number)
    shutil.rmtree(index.folder, ignore_errors=True)
    if not judgement.withheld:
        save_pipeline(trained.pipeline, index.folder / "model", home=project.folder)
        save_pipeline(trained.validation, index.folder / "validation", home=project.folder)
        index.write(scores.contents)
    with project.decision_lock:
        project.reload()
        if project.state.decisions != snapshot.records.state.decisions:
            shutil.rmtree(index.folder, ignore_errors=True)
            return "The round gave way to a newer decision."
        row = Round(
            number=number,
            fingerprint=snapshot.fingerprint,
            schema=snapshot.signature,
            withheld=judgement.withheld,
            figures=judgement.figures
            | {"device": f"{encoder.device.type}, in {encoder.arithmetic}"},
        )
        # What an update has learnt is now in this round, or was turned down with it.
        shutil.rmtree(project.index().folder / UPDATE, ignore_errors=True)
        add_round(project, row, scores.order, trained.pipeline.clusters)
    prune_rounds(project)
    ending = f"was not published. {judgement.withheld}" if judgement.withheld else "is published."
    log.info("Project %d: Round %d %s", project.studio_id, number, ending)
    return f"Round {number} {ending}"


def _unread(snapshot: Snapshot) -> str:
    causes = {t.id: t.unfetched[0] for t in snapshot.tasks if t.unfetched}
    too_long = f"it has over {LONGEST_TEXT:,} characters"
    causes |= {task.id: too_long for task in snapshot.tasks if len(task.text) > LONGEST_TEXT}
    outdated = (own.task.id for own in snapshot.meanings if own.task.submitted and not own.opinions)
    causes |= dict.fromkeys(outdated, "the spans do not fit the text, as after an edit")
    if not causes:
        return ""
    return (
        f" Tasks that teach nothing: {len(causes)}. In task {min(causes)}, {causes[min(causes)]}."
    )
