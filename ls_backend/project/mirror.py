"""A copy of a project's tasks, so that a round reads only what has changed. It is a cache."""

import json
import random
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from sqlalchemy import (
    URL,
    Boolean,
    Column,
    ColumnElement,
    ExceptionContext,
    Integer,
    MetaData,
    NullPool,
    String,
    Table,
    create_engine,
    delete,
    event,
    func,
    insert,
    select,
)
from sqlalchemy.exc import DatabaseError

from eventscout.features.search import search_key
from eventscout.hooks import Progress
from ls_backend.backend import Backend
from ls_backend.project.tasks import Task, fetch_tasks, with_text
from ls_backend.store.vectors import is_damage
from ls_backend.studio.client import PAGE, where
from ls_backend.studio.config import Config
from ls_backend.studio.regions import Json

OVERLAP_SECONDS = 60
"""A write that began before our last read may have been committed after it."""
RETRIES = 2

_metadata = MetaData()
_tasks = Table(
    "tasks",
    _metadata,
    Column("id", Integer, primary_key=True),
    Column("text", String),
    Column("search_key", String),
    Column("annotated", Boolean, index=True),
    Column("rest", String),
)
_state = Table("state", _metadata, Column("value", String))


class Mirror:
    def __init__(self, folder: Path) -> None:
        """It has no write-ahead log, which would not work on a folder that machines share."""
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "tasks.sqlite"
        url = URL.create("sqlite", database=str(self._path))
        self._engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": 30})

        @event.listens_for(self._engine, "handle_error")
        def discard(context: ExceptionContext) -> None:
            if is_damage(context.original_exception):
                self._path.unlink(missing_ok=True)

        try:
            self._prepare()
        except DatabaseError:
            self._prepare()

    def _prepare(self) -> None:
        with self._engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
            _metadata.create_all(connection)

    def tasks(self, ids: Iterable[int] | None = None) -> list[Task]:
        return self._find() if ids is None else self._find(_tasks.c.id.in_(set(ids)))

    def texts(self, ids: Iterable[int]) -> dict[int, str]:
        query = select(_tasks.c.id, _tasks.c.text).where(_tasks.c.id.in_(set(ids)))
        with self._engine.connect() as connection:
            return {row.id: row.text for row in connection.execute(query)}

    def annotated(self) -> set[int]:
        with self._engine.connect() as connection:
            return set(connection.scalars(select(_tasks.c.id).where(_tasks.c.annotated)))

    def using(self, label: str) -> list[Task]:
        """At least the submitted tasks whose annotations hold this label."""
        quoted = json.dumps(label, ensure_ascii=False)
        return self._find(_tasks.c.annotated, func.instr(_tasks.c.rest, quoted) > 0)

    def holding(self, query: str) -> list[int]:
        """The tasks that hold these words, in any form."""
        holds = func.instr(_tasks.c.search_key, search_key(query)) > 0
        with self._engine.connect() as connection:
            return list(connection.scalars(select(_tasks.c.id).where(holds).order_by(_tasks.c.id)))

    def _find(self, *conditions: ColumnElement[bool]) -> list[Task]:
        query = select(_tasks.c.id, _tasks.c.text, _tasks.c.rest).where(*conditions)
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(_tasks.c.id))
            return [Task(id=row.id, text=row.text, **json.loads(row.rest)) for row in rows]

    def refresh(
        self,
        backend: Backend,
        project: Json,
        config: Config,
        progress: Progress,
        *,
        thorough: bool = False,
    ) -> None:
        """`thorough` rereads every annotation, since a bulk rename moves no date."""
        with self._engine.connect() as connection:
            state = json.loads(connection.scalar(select(_state)) or "{}")
        passes: list[list[Json]] = [[]]
        source = [
            config.field,
            config.surface,
            *map(config.options.get, ("valuetype", "textkey", "inline")),
        ]
        if state.get("source") == source:
            since = datetime.fromtimestamp(state["read_at"] - OVERLAP_SECONDS, UTC)
            passes = [
                [where("updated_at", "greater", f"{since:%Y-%m-%dT%H:%M:%S.%fZ}", "Datetime")]
            ]
            if thorough or not state["labels"].items() <= config.labels.items():
                passes.append([where("total_annotations", "greater", 0)])
        state = {"source": source, "labels": config.labels, "read_at": backend.studio.now()}
        if config.by_url:
            self._fetch_again(backend, config)
        for filters in passes:
            self._copy(backend, project, config, filters, progress)
        self._settle_ids(backend, project, config, progress)
        with self._engine.begin() as connection:
            connection.execute(delete(_state))
            connection.execute(insert(_state).values(value=json.dumps(state)))

    def _copy(
        self,
        backend: Backend,
        project: Json,
        config: Config,
        filters: list[Json],
        progress: Progress,
    ) -> None:
        tasks, done = fetch_tasks(backend, project["id"], config, *filters), 0
        while page := list(islice(tasks, PAGE)):
            self._store(page)
            done += len(page)
            progress(done, project["task_number"])

    def _fetch_again(self, backend: Backend, config: Config) -> None:
        """In a random order, until a few have failed."""
        waiting, failed = self._find(_tasks.c.text == ""), 0
        for task in random.sample(waiting, len(waiting)):
            if task.unfetched and failed < RETRIES:
                self._store([with_text(task, backend, config, task.unfetched[1])])
                failed += bool(task.unfetched)

    def _store(self, tasks: list[Task]) -> None:
        rows = [
            {
                "id": task.id,
                "text": task.text,
                "search_key": search_key(task.text) if task.is_readable else "",
                "annotated": bool(task.submitted),
                "rest": task.model_dump_json(exclude={"id", "text"}, exclude_defaults=True),
            }
            for task in tasks
        ]
        with self._engine.begin() as connection:
            connection.execute(insert(_tasks).prefix_with("OR REPLACE"), rows)

    def _settle_ids(
        self, backend: Backend, project: Json, config: Config, progress: Progress
    ) -> None:
        """Drop deleted tasks, and fetch any that a long import committed after we had read."""
        with self._engine.connect() as connection:
            ours = set(connection.scalars(select(_tasks.c.id)))
        if len(ours) == project["task_number"]:
            return
        theirs = {task["id"] for task in backend.studio.tasks(project["id"], "id")}
        with self._engine.begin() as connection:
            for gone in ours - theirs:
                connection.execute(delete(_tasks).where(_tasks.c.id == gone))
        if theirs - ours:
            self._copy(
                backend, project, config, [where("id", "greater", min(theirs - ours) - 1)], progress
            )
