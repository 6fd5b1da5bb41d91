"""A round: read, train, evaluate, score, publish."""

from contextlib import suppress
from functools import partial

from sqlalchemy import func, select

from eventscout.data.cluster import Cluster
from eventscout.hooks import StageProgress
from eventscout.training.round import Trained, train
from ls_backend.backend import Backend
from ls_backend.jobs.queue import Cancelled, request_round
from ls_backend.project.workspace import Workspace, ask_about
from ls_backend.rounds.follow_up import follow_up
from ls_backend.rounds.gate import is_sound, judge
from ls_backend.rounds.publishing import publish_queue, withdraw_outdated
from ls_backend.rounds.reading import Snapshot, read
from ls_backend.rounds.recording import record_round
from ls_backend.rounds.scoring import Scores, sample_of, score
from ls_backend.store.tables import ClusterRecord, Round
from ls_backend.studio.config import LONGEST_TEXT

CLUSTER_MEMORY_ROUNDS = 50


def run_round(backend: Backend, studio_id: int, *, forced: bool, progress: StageProgress) -> str:
    """Says in a sentence what came of it."""
    about = ask_about(backend, studio_id)
    if about["model_version"] != backend.settings.version:
        return f"The project is not connected: run `eventscout connect {studio_id}`."
    workspace = Workspace.of(backend, about)
    with workspace.lock:
        snapshot = read(workspace, partial(progress, "reading"), thorough=forced)
        if not snapshot.documents:
            return (
                _unread(snapshot).strip()
                or f"No task has a text in the field {workspace.config.field!r} yet: import some."
            )
        outcome = "Nothing has changed since the last round."
        try:
            if forced or _is_new(workspace, snapshot):
                withdraw_outdated(workspace, snapshot.tasks)
                trained = _train(workspace, snapshot, progress)
                judgement = judge(workspace, snapshot, trained)
                scores = _score(
                    workspace, snapshot, None if judgement.withheld else trained, progress
                )
                outcome = record_round(workspace, snapshot, trained, judgement, scores)
        except Cancelled:
            outcome = "The round was cancelled."
        if not publish_queue(workspace, partial(progress, "publishing")):
            request_round(backend.store, studio_id)
    with suppress(Cancelled):
        follow_up(workspace, snapshot, progress)
    return outcome + _unread(snapshot)


def _unread(snapshot: Snapshot) -> str:
    causes = {t.id: t.unfetched[0] for t in snapshot.tasks if t.unfetched}
    too_long = f"it has over {LONGEST_TEXT:,} characters"
    causes |= {task.id: too_long for task in snapshot.tasks if len(task.text) > LONGEST_TEXT}
    causes |= dict.fromkeys(snapshot.outdated, "the spans do not fit the text, as after an edit")
    if not causes:
        return ""
    return (
        f" Tasks that teach nothing: {len(causes)}. In task {min(causes)}, {causes[min(causes)]}."
    )


def _is_new(workspace: Workspace, snapshot: Snapshot) -> bool:
    """Our own edits come back as webhooks, and must not start rounds for ever."""
    with workspace.backend.store() as session:
        last = session.get(Round, (workspace.project.id, snapshot.last_round))
    return last is None or last.fingerprint != snapshot.fingerprint or not is_sound(workspace)


def _score(
    workspace: Workspace, snapshot: Snapshot, trained: Trained | None, progress: StageProgress
) -> Scores:
    """A round that is withheld still reorders the queue, by the published model."""
    chosen = trained or workspace.backend.served(workspace.project)
    assert chosen
    sample = sample_of(snapshot, workspace.project.queue)
    return score(chosen.pipeline, snapshot, workspace.config, partial(progress, "scoring"), sample)


def _train(workspace: Workspace, snapshot: Snapshot, progress: StageProgress) -> Trained:
    project = workspace.project
    with workspace.backend.store() as session:
        ours = ClusterRecord.project_id == project.id
        recent = ClusterRecord.last_round > (project.published or 0) - CLUSTER_MEMORY_ROUNDS
        # Spans that name a promoted cluster get relabelled, so no leftover may inherit its id.
        free = ClusterRecord.id.not_in(snapshot.absorbed)
        known = session.scalars(select(ClusterRecord.description).where(ours, recent, free)).all()
        highest = session.scalar(select(func.max(ClusterRecord.id)).where(ours))
    return train(
        snapshot.documents,
        workspace.backend.encoder_for(project),
        schema=snapshot.schema,
        languages=snapshot.languages,
        settings=snapshot.settings,
        known_clusters=[Cluster(**description) for description in known if description],
        first_free_id=(highest or 0) + 1,
        dismissed=snapshot.dismissed,
        progress=progress,
    )
