"""Scoring a round on held-out tasks, and holding back one that is clearly worse."""

from dataclasses import asdict, dataclass

from eventscout.data.corpus import Document
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.metrics import FEWEST_HELD_OUT, Pair, evaluate, is_clearly_worse
from eventscout.errors import EventscoutError
from eventscout.pipeline import Pipeline
from eventscout.storage import load_pipeline
from eventscout.training.round import Trained
from ls_backend.services.models import Models
from ls_backend.services.snapshot import Snapshot
from ls_backend.store.projects import StoredProject
from ls_backend.store.rounds import find_round


@dataclass
class Judgement:
    figures: Json
    withheld: str | None = None


def judge(
    project: StoredProject, models: Models, snapshot: Snapshot, trained: Trained
) -> Judgement:
    """Compare validation models, since a published one has learnt from the held-out tasks too."""
    figures = asdict(evaluate(trained.cross_validated)) | {
        "annotated": snapshot.annotated,
        "encoder": snapshot.tuned_encoder,
        "tasks": snapshot.size.tasks,
        "basis": snapshot.basis,
        "read_at": snapshot.read_at,
        "languages": snapshot.languages,
    }
    if not is_sound(project, models):
        return Judgement(figures)
    if project.hold:
        return Judgement(figures, f"Round {project.serving} is held after a rollback.")
    if (previous := _validation_model(project, models, snapshot)) is None:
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
        f"{evaluate(old).classification.f1:.1f} of round {project.serving} "
        "on the same tasks.",
    )


def is_sound(project: StoredProject, models: Models) -> bool:
    """Whether there is a published round, and its files can still be read."""
    if project.serving is None or project.index().fact("clusters", None) is None:
        return False
    try:
        load_pipeline(project.index().folder / "model", models.encoder)
    except EventscoutError:
        return False
    return True


def _validation_model(
    project: StoredProject, models: Models, snapshot: Snapshot
) -> Pipeline | None:
    """The published round's. None if there is nothing to compare with, as after a promotion."""
    published = find_round(project, project.serving)
    if published is None or published.schema != snapshot.signature:
        return None
    if published.figures.get("encoder") and not snapshot.tuned_encoder:
        return None
    try:
        return load_pipeline(project.index().folder / "validation", models.encoder)
    except EventscoutError:
        return None


def _predict(pipeline: Pipeline, documents: list[Document]) -> list[Pair]:
    return list(zip(documents, pipeline.predict(d.text for d in documents), strict=True))
