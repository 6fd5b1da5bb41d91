"""Keeping a finished round: files first and the store last, so that nobody meets half of one."""

import logging
import shutil

from sqlalchemy import select

from eventscout.storage import save_pipeline
from eventscout.training.round import Trained
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.gate import Judgement
from ls_backend.rounds.reading import Snapshot, last_round
from ls_backend.rounds.scoring import Scores
from ls_backend.schema.history import actions_of
from ls_backend.store.tables import ClusterRecord, Project, Round
from ls_backend.store.vectors import VECTORS

log = logging.getLogger(__name__)

ROUNDS_KEPT = 10


def record_round(
    workspace: Workspace, snapshot: Snapshot, trained: Trained, judgement: Judgement, scores: Scores
) -> str:
    """Says in a sentence what became of the round."""
    store, project_id = workspace.backend.store, workspace.project.id
    number, home = snapshot.last_round + 1, workspace.backend.folder(workspace.project)
    if last_round(workspace) >= number:
        return "The round gave way to a newer one."
    index = workspace.index(number)
    shutil.rmtree(index.folder, ignore_errors=True)
    if not judgement.withheld:
        save_pipeline(trained.pipeline, index.folder / "model", home=home)
        save_pipeline(trained.validation, index.folder / "validation", home=home)
        index.write(scores.contents)
    with workspace.decision_lock, store.begin() as session:
        now, then = (
            [(a.id, a.state) for a in own] for own in (actions_of(workspace), snapshot.actions)
        )
        if now != then:
            return "The round gave way to a newer decision."
        session.add(
            Round(
                project_id=project_id,
                number=number,
                fingerprint=snapshot.fingerprint,
                schema=snapshot.signature,
                withheld=judgement.withheld,
                figures=judgement.figures,
            )
        )
        project = session.get_one(Project, project_id)
        project.queue = scores.order
        if not judgement.withheld:
            project.published, project.held = number, None
            for cluster in trained.pipeline.clusters:
                description = cluster.model_dump(mode="json")
                session.merge(
                    ClusterRecord(
                        project_id=project_id,
                        id=cluster.id,
                        last_round=number,
                        description=description,
                    )
                )
    workspace.project = project
    _prune_rounds(workspace)
    _prune_encoders(workspace)
    ending = f"was not published. {judgement.withheld}" if judgement.withheld else "is published."
    log.info("Project %d: Round %d %s", project.studio_id, number, ending)
    return f"Round {number} {ending}"


def _prune_rounds(workspace: Workspace) -> None:
    """Keep the last rounds, and the first of each of the last tens, to roll back to."""
    numbers, keep = workspace.backend.kept_rounds(workspace.project), workspace.project.published
    tens = list({number // 10: number for number in numbers}.values())
    for number in set(numbers) - {keep, *numbers[:ROUNDS_KEPT], *tens[:ROUNDS_KEPT]}:
        if not (index := workspace.index(number)).is_under_review():
            shutil.rmtree(index.folder)


def _prune_encoders(workspace: Workspace) -> None:
    """A fine-tuned encoder stays while a kept round needs it, but only the newest's vectors do."""
    backend = workspace.backend
    kept = Round.number.in_(backend.kept_rounds(workspace.project))
    with workspace.decision_lock, backend.store() as session:
        project = session.get_one(Project, workspace.project.id)
        figures = session.scalars(
            select(Round.figures).filter_by(project_id=project.id).where(kept)
        )
        needed = {own.get("encoder") for own in figures}
        for folder in backend.folder(project).glob("encoders/*"):
            if folder.name != project.tuning.get("encoder"):
                (folder / VECTORS).unlink(missing_ok=True)
                if folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)
