"""A round's index of every cluster's mentions, in a file beside its model."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import (
    URL,
    Column,
    Float,
    Index,
    Integer,
    MetaData,
    NullPool,
    String,
    Table,
    create_engine,
    insert,
    select,
)


class Mention(NamedTuple):
    task: int
    start: int
    end: int
    words: str
    trigger: str
    cluster: int | None
    score: float
    centrality: float


_metadata = MetaData()
_mentions = Table(
    "mentions",
    _metadata,
    *(Column(name, Integer) for name in ("task", "start", "end")),
    *(Column(name, String) for name in ("words", "trigger")),
    Column("cluster", Integer),
    *(Column(name, Float) for name in ("score", "centrality")),
    Index("by_cluster", "cluster", "centrality"),
)


class MentionIndex:
    def __init__(self, round_folder: Path) -> None:
        self._path = round_folder / "mentions.sqlite"
        self._engine = create_engine(
            URL.create("sqlite", database=str(self._path)), poolclass=NullPool
        )

    def write(self, mentions: Iterable[Mention]) -> None:
        _metadata.create_all(self._engine)
        with self._engine.begin() as connection:
            if rows := [mention._asdict() for mention in mentions]:
                connection.execute(insert(_mentions), rows)

    def of_cluster(self, cluster: int) -> list[Mention]:
        """The most central first."""
        if not self._path.exists():
            return []
        query = select(_mentions).filter_by(cluster=cluster).order_by(_mentions.c.centrality.desc())
        with self._engine.connect() as connection:
            return [Mention(*row) for row in connection.execute(query)]
