"""Opening the store, migrated to the current schema: SQLite, or PostgreSQL by URL."""

import logging
from functools import cache
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, insert, make_url, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from eventscout.errors import EventscoutError
from ls_backend.store.tables import Base, Project

log = logging.getLogger(__name__)

Store = sessionmaker[Session]


def open_store(model_dir: Path, url: str | None = None) -> Store:
    model_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    local = model_dir / "eventscout.sqlite"
    engine = _postgres_engine(url) if url else _sqlite_engine(local)
    try:
        with FileLock(model_dir / "migration.lock"), engine.begin() as connection:
            _migrate(connection)
            if url and local.exists() and not connection.scalar(select(func.count(Project.id))):
                _move_in(local, connection)
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        fix = "start it, or mend DATABASE_URL" if url else f"restore {local}, or free some space"
        raise EventscoutError(f"Cannot open the database ({cause}): {fix}.") from None
    return sessionmaker(engine, expire_on_commit=False)


def _migrate(connection: Connection) -> None:
    config = Config()
    config.set_main_option("script_location", "ls_backend.store:migrations")
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def _move_in(local: Path, target: Connection) -> None:
    """Copy the SQLite store into an empty PostgreSQL one, so that switching loses no history."""
    with _sqlite_engine(local).begin() as source:
        _migrate(source)
        for table in Base.metadata.sorted_tables:
            rows = [row._asdict() for row in source.execute(select(table))]
            if rows and table.name != "jobs":
                target.execute(insert(table), rows)
                if (key := table.autoincrement_column) is not None:
                    sequence = func.pg_get_serial_sequence(table.name, key.name)
                    target.execute(select(func.setval(sequence, func.max(key))))
    log.info("Copied %s into PostgreSQL", local)


@cache
def _postgres_engine(url: str) -> Engine:
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
        options = {"connect_timeout": 5}
        return create_engine(
            address, pool_pre_ping=True, hide_parameters=True, connect_args=options
        )
    except ImportError:
        raise EventscoutError(
            'DATABASE_URL needs the `postgres` extra: `pip install ".[postgres]"` in a checkout.'
        ) from None


@cache
def _sqlite_engine(path: Path) -> Engine:
    """In WAL mode, where readers never wait for a writer."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine
