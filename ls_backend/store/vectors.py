"""The encoder's vectors on disk. This is a cache: deleting the file only costs time."""

from collections.abc import Mapping
from pathlib import Path

from ls_backend.store.database import sqlite_engine


class VectorFile:
    def __init__(self, path: Path) -> None:
        # Callers hold `Backend.model_lock`, or are the only thread, so one connection serves.
        self._connection = sqlite_engine(path).raw_connection()
        self._cursor = self._connection.cursor()
        self._cursor.execute("PRAGMA synchronous=NORMAL")
        self._cursor.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, value BLOB)"
        )

    def get(self, key: bytes) -> bytes | None:
        self._cursor.execute("SELECT value FROM vectors WHERE key = ?", (key,))
        rows = self._cursor.fetchall()
        return rows[0][0] if rows else None

    def update(self, entries: Mapping[bytes, bytes]) -> None:
        self._cursor.executemany("REPLACE INTO vectors VALUES (?, ?)", list(entries.items()))
        self._connection.commit()
