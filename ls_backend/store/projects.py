"""One project's row, its files and its locks."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from weakref import WeakKeyDictionary

from filelock import FileLock
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import DECISION, RollBack
from ls_backend.domain.state import ProjectState
from ls_backend.store.database import Store
from ls_backend.store.index import SURVEY, MentionIndex
from ls_backend.store.mirror import Mirror
from ls_backend.store.shards import Shards
from ls_backend.store.tables import DecisionRow, Project

_states: WeakKeyDictionary[Store, dict[Path, tuple[int, ProjectState]]] = WeakKeyDictionary()


class StoredProject:
    def __init__(self, store: Store, row: Project) -> None:
        self.store, self.row, self.studio_id = store, row, row.studio_id
        self.folder = store.model_dir / "projects" / f"{row.studio_id}.{row.created}"
        self.lock = FileLock(self.folder / "lock")
        """Held by whoever refreshes the mirror, or changes the config or an annotation."""
        self.queue_lock = FileLock(self.folder / "queue.lock")
        """Held by whoever adds predictions, so that no task gets two."""
        self.decision_lock = FileLock(self.folder / "decisions.lock")
        """Held briefly by whoever records a decision, or anything that must not cross one."""
        self.review = MentionIndex(self.folder / "review")
        """The labelled mentions, the disputes and the agreement, as of the last sync."""
        self.assessment = MentionIndex(self.folder / "assessment")
        """The cross-validated figures, and the labels that they cast doubt on."""

    def reload(self) -> None:
        """Take up what another process has stored, such as a newer round."""
        with self.store.sessions() as session:
            row = session.get(Project, self.row.id)
        if row is None or row.created != self.row.created:
            raise EventscoutError(f"Project {self.studio_id} has been deleted.")
        self.row = row

    def update(self, **values: object) -> None:
        if values := {key: own for key, own in values.items() if getattr(self.row, key) != own}:
            with self.store.sessions.begin() as session:
                session.execute(update(Project).filter_by(id=self.row.id).values(values))
            for key, value in values.items():
                setattr(self.row, key, value)

    def update_tuning(self, **values: object) -> None:
        with self.decision_lock:
            self.reload()
            self.update(tuning=self.row.tuning | values)

    @property
    def state(self) -> ProjectState:
        """At least as new as the row. Each process folds it once for each revision."""
        known = _states.setdefault(self.store, {})
        revision, state = known.get(self.folder, (-1, ProjectState()))
        if revision != self.row.revision:
            query = select(DecisionRow.body).filter_by(project_id=self.row.id)
            with self.store.sessions() as session:
                bodies = session.scalars(query.order_by(DecisionRow.number))
                state = ProjectState(map(DECISION.validate_python, bodies))
            known[self.folder] = self.row.revision, state
        return state

    def decide(self, change: Callable[[ProjectState], ProjectState]) -> ProjectState:
        """The one writer of decisions. Nobody else can decide while `change` looks at the state."""
        with self.decision_lock:
            self.reload()
            before = self.state
            after = change(before)
            pairs = zip_longest(after.decisions, before.decisions)
            if changed := [new for new, old in pairs if new is not old]:
                with self.store.sessions.begin() as session:
                    for own in changed:
                        body = own.model_dump(mode="json", exclude_defaults=True) | {
                            "kind": own.kind
                        }
                        session.merge(
                            DecisionRow(project_id=self.row.id, number=own.number, body=body)
                        )
                    session.execute(
                        update(Project)
                        .filter_by(id=self.row.id)
                        .values(revision=secrets.randbits(31))
                    )
                self.reload()
                _states[self.store][self.folder] = self.row.revision, after
        return after

    @property
    def serving(self) -> int | None:
        """The round that gives the pre-labels."""
        return self.state.serving(self.row.published)

    @property
    def hold(self) -> RollBack | None:
        return self.state.hold(self.row.published)

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(self.folder)

    def index(self, number: int | None = None) -> MentionIndex:
        """By default, that of the round which is serving."""
        return MentionIndex(
            self.folder / "rounds" / str(self.serving or 0 if number is None else number)
        )

    def survey(self, number: int | None = None) -> Shards:
        return Shards(self.index(number).folder / SURVEY)

    def kept_rounds(self) -> list[int]:
        """Those that still have their files, newest first."""
        names = (folder.name for folder in self.folder.glob("rounds/*"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)


def stored_projects(store: Store, **which: object) -> list[StoredProject]:
    """Oldest first."""
    with store.sessions() as session:
        rows = session.scalars(select(Project).filter_by(**which).order_by(Project.created))
        return [StoredProject(store, row) for row in rows]


def find_project(store: Store, studio_id: int, created: int | None = None) -> StoredProject | None:
    """Without `created`, the project that has this id now."""
    which = {"deleted": False} if created is None else {"created": created}
    return next(reversed(stored_projects(store, studio_id=studio_id, **which)), None)


def add_project(store: Store, studio_id: int, created: int) -> StoredProject:
    """Or find it, if it is there."""
    if find_project(store, studio_id, created) is None:
        with suppress(IntegrityError), store.sessions.begin() as session:
            session.add(Project(studio_id=studio_id, created=created))
    return stored_projects(store, studio_id=studio_id, created=created)[0]
