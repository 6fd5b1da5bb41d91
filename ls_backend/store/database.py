"""Opening the store, migrated to the current schema."""

from functools import cache
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.orm import Session, sessionmaker

Store = sessionmaker[Session]


def open_store(model_dir: Path) -> Store:
    model_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = sqlite_engine(model_dir / "eventscout.sqlite")
    with FileLock(model_dir / "migration.lock"), engine.begin() as connection:
        config = migration_config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    return sessionmaker(engine, expire_on_commit=False)


def migration_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "ls_backend.store:migrations")
    return config


@cache
def sqlite_engine(path: Path) -> Engine:
    """In WAL mode, where readers never wait for a writer."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine
