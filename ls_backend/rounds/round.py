"""A round: read, train, evaluate, score, publish."""

import logging
import shutil
from dataclasses import dataclass
from functools import partial

from sqlalchemy import func, select

from ls_backend.backend import Backend
from ls_backend.jobs.queue import request_round
from ls_backend.rounds.gate import Judgement, judge
from ls_backend.rounds.mentions import Mention, MentionIndex
from ls_backend.rounds.publishing import publish_queue
from ls_backend.rounds.reading import Snapshot, read
from ls_backend.rounds.workspace import Workspace
from ls_backend.store.tables import ClusterRecord, Project, Round
from ls_backend.studio.client import VERSION
from model.detector import Detector
from model.errors import EventscoutError
from model.induction.clusters import Cluster
from model.selection import select as select_texts
from model.storage import save_detector
from model.training.trainer import StageProgress, Trained, train

log = logging.getLogger(__name__)

ORDER_LENGTH = 200
ROUNDS_KEPT = 10
CLUSTER_MEMORY_ROUNDS = 50


@dataclass
class Scores:
    order: list[int]
    mentions: list[Mention]


def run_round(backend: Backend, studio_id: int, *, forced: bool, progress: StageProgress) -> str:
    """Says in a sentence what came of it."""
    about = backend.studio.project(studio_id)
    if about["model_version"] != VERSION:
        return f"The project is not connected: run `eventscout connect {studio_id}`."
    workspace = Workspace.of(backend, about)
    with workspace.lock:
        snapshot = read(workspace, about, partial(progress, "reading"), thorough=forced)
        if not snapshot.documents:
            return f"No task has a text in the field {workspace.config.field!r} yet: import some."
        outcome = "Nothing has changed since the last round."
        if forced or _is_new(workspace, snapshot):
            trained = _train(workspace, snapshot, progress)
            judgement = judge(workspace, snapshot, trained)
            serving = backend.detector(workspace.project) if judgement.withheld else None
            scores = _score(serving or trained.detector, snapshot, progress)
            outcome = _record(workspace, snapshot, trained, judgement, scores)
        if not publish_queue(workspace, snapshot.tasks, partial(progress, "publishing")):
            request_round(backend.store, studio_id)
    return outcome


def _is_new(workspace: Workspace, snapshot: Snapshot) -> bool:
    """Our own edits come back as webhooks. This is what keeps them from starting rounds for ever."""
    with workspace.backend.store() as session:
        query = select(Round.fingerprint).filter_by(project_id=workspace.project.id)
        last = session.scalar(query.order_by(Round.number.desc()).limit(1))
    try:
        return last != snapshot.fingerprint or workspace.backend.detector(workspace.project) is None
    except EventscoutError:
        return True


def _train(workspace: Workspace, snapshot: Snapshot, progress: StageProgress) -> Trained:
    project = workspace.project
    with workspace.backend.store() as session:
        ours = ClusterRecord.project_id == project.id
        recent = ClusterRecord.last_round > (project.published or 0) - CLUSTER_MEMORY_ROUNDS
        known = session.scalars(select(ClusterRecord.description).where(ours, recent)).all()
        highest = session.scalar(select(func.max(ClusterRecord.id)).where(ours))
    return train(
        snapshot.documents,
        workspace.backend.encoder(),
        types=snapshot.types,
        known_clusters=[Cluster(**description) for description in known],
        first_free_id=(highest or 0) + 1,
        progress=progress,
    )


def _score(detector: Detector, snapshot: Snapshot, progress: StageProgress) -> Scores:
    tasks = [task for task in snapshot.tasks if task.is_readable]
    pool, doubts, mentions = [], [], []
    for done, (task, reading) in enumerate(
        zip(tasks, detector.read(t.text for t in tasks), strict=True)
    ):
        progress("scoring", done, len(tasks))
        for event, trigger, centrality in reading.induced:
            words = task.text[event.start : event.end]
            mentions.append(
                Mention(
                    task.id,
                    event.start,
                    event.end,
                    words,
                    trigger,
                    event.cluster,
                    event.score or 0,
                    centrality,
                )
            )
        if not task.annotations:
            pool.append(task)
            doubts.append(reading.doubts)
    done_texts = [task.text for task in tasks if task.annotations]
    order = select_texts([task.text for task in pool], doubts, ORDER_LENGTH, done=done_texts)
    return Scores([pool[index].id for index in order], mentions)


def _record(
    workspace: Workspace, snapshot: Snapshot, trained: Trained, judgement: Judgement, scores: Scores
) -> str:
    """Files first and the store last, so that the server never meets half a round."""
    backend, project = workspace.backend, workspace.project
    with backend.store() as session:
        number = (
            session.scalar(select(func.max(Round.number)).filter_by(project_id=project.id)) or 0
        ) + 1
    if not judgement.withheld:
        folder = backend.round_folder(project, number)
        shutil.rmtree(folder, ignore_errors=True)
        save_detector(trained.detector, folder / "model")
        save_detector(trained.trial, folder / "trial")
        MentionIndex(folder).write(scores.mentions)
    with backend.store.begin() as session:
        session.add(
            Round(
                project_id=project.id,
                number=number,
                fingerprint=snapshot.fingerprint,
                schema=snapshot.schema,
                withheld=judgement.withheld,
                figures=judgement.figures,
            )
        )
        workspace.project = project = session.get_one(Project, project.id)
        project.queue = scores.order
        if not judgement.withheld:
            project.published = number
            for cluster in trained.detector.clusters:
                description = cluster.model_dump(mode="json")
                session.merge(
                    ClusterRecord(
                        project_id=project.id,
                        id=cluster.id,
                        last_round=number,
                        description=description,
                    )
                )
    kept = sorted(
        backend.round_folder(project, number).parent.iterdir(), key=lambda path: int(path.name)
    )
    for old in kept[:-ROUNDS_KEPT]:
        shutil.rmtree(old)
    outcome = (
        f"Round {number} was not published. {judgement.withheld}"
        if judgement.withheld
        else f"Round {number} is published."
    )
    log.info("Project %d: %s", project.studio_id, outcome)
    return outcome
