"""What we keep about annotations: their offers and starts, the journal, and their recent saves."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from itertools import starmap
from typing import Any

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ls_backend.domain.records import Edit, Offer, Records, Start
from ls_backend.domain.tasks import Annotation
from ls_backend.store.projects import StoredProject
from ls_backend.store.tables import EditRow, OfferRow, Save, StartRow

OFFER_LIFE_SECONDS = 7 * 86400
SAVE_LIFE_SECONDS = 900


def records_of(project: StoredProject, only: Collection[int] | None = None) -> Records:
    """With the journal and the starts of `only` some annotations, if those are few."""
    ours, journal = {"project_id": project.row.id}, defaultdict(list)
    edits = select(*_columns(EditRow, Edit)).filter_by(**ours).order_by(EditRow.id.desc())
    starts = select(StartRow.annotation, *_columns(StartRow, Start)).filter_by(**ours)
    if only is not None and len(only) < 5000:
        edits, starts = (
            edits.where(EditRow.annotation.in_(only)),
            starts.where(StartRow.annotation.in_(only)),
        )
    with project.store.sessions() as session:
        for edit in starmap(Edit, session.execute(edits)):
            journal[edit.annotation].append(edit)
        by_annotation = {key: Start(*rest) for key, *rest in session.execute(starts)}
    row = project.row
    return Records(project.state, row.label_config, dict(journal), by_annotation, row.experience)


def _columns(table: type, kind: Any) -> list[Any]:
    return [getattr(table, own.name) for own in fields(kind)]


def save_starts(project: StoredProject, starts: Mapping[int, Start]) -> None:
    rows = [
        asdict(own) | {"project_id": project.row.id, "annotation": key}
        for key, own in starts.items()
    ]
    old = delete(StartRow).filter_by(project_id=project.row.id)
    with project.store.sessions.begin() as session:
        for first in range(0, len(rows), 1000):
            part = rows[first : first + 1000]
            session.execute(old.where(StartRow.annotation.in_(row["annotation"] for row in part)))
            session.execute(insert(StartRow), part)


def offers_of(
    project: StoredProject, only: Collection[int] | None = None
) -> dict[int, list[Offer]]:
    """By task, oldest first."""
    query = select(*_columns(OfferRow, Offer)).filter_by(project_id=project.row.id)
    query, result = (
        query if only is None else query.where(OfferRow.task.in_(only)),
        defaultdict(list),
    )
    with project.store.sessions() as session:
        for offer in starmap(Offer, session.execute(query.order_by(OfferRow.id))):
            result[offer.task].append(offer)
    return result


def add_offers(project: StoredProject, offers: Sequence[Offer]) -> None:
    with project.store.sessions.begin() as session:
        session.add_all(OfferRow(project_id=project.row.id, **asdict(offer)) for offer in offers)


def drop_old_offers(project: StoredProject, finished: Collection[int]) -> None:
    """A task that is not `finished` keeps the last of its old ones, which may be on a screen."""
    old = select(OfferRow.id, OfferRow.task).filter_by(project_id=project.row.id)
    old = old.where(OfferRow.made_at < time.time() - OFFER_LIFE_SECONDS).order_by(OfferRow.id)
    with project.store.sessions.begin() as session:
        rows = session.execute(old).all()
        last = {task: key for key, task in rows if task not in finished}
        for key, task in rows:
            if key != last.get(task):
                session.execute(delete(OfferRow).filter_by(id=key))


def save_edits(project: StoredProject, edits: Iterable[Edit]) -> list[Edit]:
    """Add them or change them, and give them back with their ids."""
    with project.store.sessions.begin() as session:
        pairs = [
            (own, session.merge(EditRow(project_id=project.row.id, **asdict(own)))) for own in edits
        ]
    return [replace(edit, id=row.id) for edit, row in pairs]


def edit_counts(project: StoredProject) -> Counter[tuple[int, str]]:
    """The regions in the journal, by decision and state."""
    regions = select(EditRow.decision, EditRow.state, EditRow.annotation, EditRow.region)
    own = regions.filter_by(project_id=project.row.id).distinct().subquery()
    query = select(own.c.decision, own.c.state, func.count()).group_by(own.c.decision, own.c.state)
    with project.store.sessions() as session:
        return Counter({(number, state): size for number, state, size in session.execute(query)})


def note_save(
    project: StoredProject,
    task: int,
    annotation: Annotation,
    replaced: float | None = None,
    edits: Iterable[Edit] = (),
) -> None:
    """With `replaced`, it is we who saved it, and its annotator's start stays as it was."""
    ours = {"project_id": project.row.id, "annotation": annotation.id}
    version = {
        "saved_at": annotation.saved_at,
        "is_ours": replaced is not None,
        "edits": [edit.id for edit in edits],
    }
    with suppress(IntegrityError), project.store.sessions.begin() as session:
        session.add(
            Save(**ours, **version, task=task, result=annotation.result or [], replaced=replaced)
        )
        if replaced is not None:
            start = update(StartRow).filter_by(**ours, saved_at=replaced)
            session.execute(start.values(saved_at=annotation.saved_at))


def recent_saves(project: StoredProject) -> Sequence[Save]:
    with project.store.sessions() as session:
        query = select(Save).filter_by(project_id=project.row.id)
        return session.scalars(query.order_by(Save.saved_at)).all()


def drop_saves(project: StoredProject, before: float) -> None:
    with project.store.sessions.begin() as session:
        session.execute(
            delete(Save).filter_by(project_id=project.row.id).where(Save.saved_at < before)
        )
