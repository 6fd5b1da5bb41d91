"""Scoring a round on held-out tasks, and holding back one that is clearly worse."""

from dataclasses import asdict, dataclass

from eventscout.data.corpus import Document
from eventscout.data.metrics import FEWEST_HELD_OUT, Pair, evaluate, is_clearly_worse
from eventscout.errors import EventscoutError
from eventscout.pipeline import Detector
from eventscout.storage import load_detector
from eventscout.training.trainer import Trained
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.reading import Snapshot
from ls_backend.store.tables import Round
from ls_backend.studio.regions import Json


@dataclass
class Judgement:
    figures: Json
    withheld: str | None = None


def judge(workspace: Workspace, snapshot: Snapshot, trained: Trained) -> Judgement:
    """Compare trials, because a published model has learnt from the held-out tasks too."""
    new = _predict(trained.trial, trained.held_out)
    report = evaluate(new)
    figures = asdict(report) | {
        "annotated": snapshot.annotated,
        "encoder": snapshot.tuned_encoder,
        "tasks": len(snapshot.documents),
        "projections": trained.projections,
    }
    if not is_sound(workspace):
        return Judgement(figures)
    if workspace.project.held == snapshot.types:
        return Judgement(figures, f"Round {workspace.project.published} is held after a rollback.")
    previous = _published_trial(workspace, snapshot)
    if previous is None or report.classification.gold < FEWEST_HELD_OUT:
        return Judgement(figures)
    old = _predict(previous, trained.held_out)
    if not is_clearly_worse(new, old):
        return Judgement(figures)
    return Judgement(
        figures,
        f"Its held-out F1 is {report.classification.f1:.1f}, clearly below the "
        f"{evaluate(old).classification.f1:.1f} of round {workspace.project.published} "
        "on the same tasks.",
    )


def is_sound(workspace: Workspace) -> bool:
    """Whether there is a published round, and its files can still be read."""
    if workspace.project.published is None or workspace.index().fact("clusters", None) is None:
        return False
    try:
        load_detector(workspace.index().folder / "model", workspace.backend.encoder)
    except EventscoutError:
        return False
    return True


def _published_trial(workspace: Workspace, snapshot: Snapshot) -> Detector | None:
    """None if there is nothing to compare with, as after a promotion."""
    backend, project = workspace.backend, workspace.project
    assert project.published
    with backend.store() as session:
        published = session.get_one(Round, (project.id, project.published))
    untuned = published.figures.get("encoder") and not snapshot.tuned_encoder
    if published.schema != snapshot.schema or untuned:
        return None
    try:
        return load_detector(
            backend.round_folder(project, project.published) / "trial", backend.encoder
        )
    except EventscoutError:
        return None


def _predict(detector: Detector, documents: list[Document]) -> list[Pair]:
    return list(zip(documents, detector.predict(d.text for d in documents), strict=True))
