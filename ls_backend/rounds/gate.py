"""Scoring a round on held-out tasks, and holding back one that is clearly worse."""

from dataclasses import asdict, dataclass

from eventscout.data.corpus import Document
from eventscout.data.metrics import FEWEST_HELD_OUT, Pair, evaluate, is_clearly_worse
from eventscout.errors import EventscoutError
from eventscout.pipeline import Pipeline
from eventscout.storage import load_pipeline
from eventscout.training.round import Trained
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.reading import Snapshot
from ls_backend.store.tables import Round
from ls_backend.studio.regions import Json


@dataclass
class Judgement:
    figures: Json
    withheld: str | None = None


def judge(workspace: Workspace, snapshot: Snapshot, trained: Trained) -> Judgement:
    """Compare validation models, since a published one has learnt from the held-out tasks too."""
    figures = asdict(evaluate(trained.cross_validated)) | {
        "annotated": snapshot.annotated,
        "encoder": snapshot.tuned_encoder,
        "tasks": len(snapshot.documents),
        "languages": snapshot.languages,
    }
    if not is_sound(workspace):
        return Judgement(figures)
    if workspace.project.held == snapshot.schema.names:
        return Judgement(figures, f"Round {workspace.project.published} is held after a rollback.")
    if (previous := _validation_model(workspace, snapshot)) is None:
        return Judgement(figures)
    held_out = [document for document, _ in trained.held_out]
    new = _predict(trained.validation, held_out)
    report = evaluate(new)
    if report.classification.gold < FEWEST_HELD_OUT:
        return Judgement(figures)
    old = _predict(previous, held_out)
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
        load_pipeline(workspace.index().folder / "model", workspace.backend.encoder)
    except EventscoutError:
        return False
    return True


def _validation_model(workspace: Workspace, snapshot: Snapshot) -> Pipeline | None:
    """The published round's. None if there is nothing to compare with, as after a promotion."""
    backend, project = workspace.backend, workspace.project
    assert project.published
    with backend.store() as session:
        published = session.get_one(Round, (project.id, project.published))
    untuned = published.figures.get("encoder") and not snapshot.tuned_encoder
    if published.schema != snapshot.signature or untuned:
        return None
    try:
        return load_pipeline(
            backend.round_folder(project, project.published) / "validation", backend.encoder
        )
    except EventscoutError:
        return None


def _predict(pipeline: Pipeline, documents: list[Document]) -> list[Pair]:
    return list(zip(documents, pipeline.predict(d.text for d in documents), strict=True))
