"""A project's rounds and the clusters that they found."""

import shutil
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import func, select, update

from eventscout.data.cluster import Cluster
from ls_backend.store.projects import StoredProject
from ls_backend.store.tables import ClusterRow, Project, Round
from ls_backend.store.vectors import VECTORS

ROUNDS_KEPT = 10
CLUSTER_MEMORY_ROUNDS = 50


def rounds_of(project: StoredProject, numbers: Collection[int]) -> Sequence[Round]:
    """Newest first."""
    query = select(Round).filter_by(project_id=project.row.id).where(Round.number.in_(numbers))
    with project.store.sessions() as session:
        return session.scalars(query.order_by(Round.number.desc())).all()


def find_round(project: StoredProject, number: int | None) -> Round | None:
    return next(iter(rounds_of(project, [number or 0])), None)


def round_numbers(project: StoredProject, *, published_only: bool = False) -> Sequence[int]:
    """Newest first."""
    query = select(Round.number).filter_by(project_id=project.row.id).order_by(Round.number.desc())
    with project.store.sessions() as session:
        return session.scalars(
            query.where(Round.withheld.is_(None)) if published_only else query
        ).all()


def last_round(project: StoredProject) -> int:
    with project.store.sessions() as session:
        return (
            session.scalar(select(func.max(Round.number)).filter_by(project_id=project.row.id)) or 0
        )


def add_round(
    project: StoredProject, new: Round, queue: list[int], clusters: Iterable[Cluster]
) -> None:
    """It is published, with its clusters, unless it is withheld."""
    new.project_id = key = project.row.id
    changes = {"queue": queue} | ({} if new.withheld else {"published": new.number})
    with project.store.sessions.begin() as session:
        session.add(new)
        session.execute(update(Project).filter_by(id=key).values(changes))
        for own in () if new.withheld else clusters:
            description = own.model_dump(mode="json")
            session.merge(
                ClusterRow(
                    project_id=key, id=own.id, last_round=new.number, description=description
                )
            )
    project.reload()


def known_clusters(project: StoredProject) -> list[Cluster]:
    """Those of recent rounds, as each was last seen."""
    recent = ClusterRow.last_round > (project.row.published or 0) - CLUSTER_MEMORY_ROUNDS
    query = select(ClusterRow.description).filter_by(project_id=project.row.id).where(recent)
    with project.store.sessions() as session:
        return [Cluster(**description) for description in session.scalars(query) if description]


def free_cluster_id(project: StoredProject) -> int:
    with project.store.sessions() as session:
        found = session.scalar(select(func.max(ClusterRow.id)).filter_by(project_id=project.row.id))
    return 1 + max([found or 0, *(n for own in project.state.decisions for n in own.clusters)])


def prune_rounds(project: StoredProject) -> None:
    """Keep the last rounds, and the first of each of the last tens, to roll back to."""
    numbers = project.kept_rounds()
    tens = list({number // 10: number for number in numbers}.values())
    for number in set(numbers) - {project.serving, *numbers[:ROUNDS_KEPT], *tens[:ROUNDS_KEPT]}:
        if not (index := project.index(number)).is_under_review():
            shutil.rmtree(index.folder)
    # A fine-tuned encoder stays while a kept round needs it, but only the newest's vectors do.
    with project.decision_lock:
        project.reload()
        needed = {own.figures.get("encoder") for own in rounds_of(project, project.kept_rounds())}
        for folder in project.folder.glob("encoders/*"):
            if folder.name != project.row.tuning.get("encoder"):
                (folder / VECTORS).unlink(missing_ok=True)
                if folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)


def learnt_until(project: StoredProject) -> float:
    """When the newest round began to read. What came before is for it, and its gate, to judge."""
    row = find_round(project, last_round(project))
    return row.figures.get("read_at", 0) if row else 0
