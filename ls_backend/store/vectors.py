"""Vectors and parses on disk. This is a cache: losing it only costs time, so it never fails."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

log = logging.getLogger(__name__)

VECTORS = "vectors.sqlite"


def is_damage(error: BaseException | None) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class VectorFile:
    """It has no write-ahead log, which would not work on a folder that machines share.

    A `hasty` one, for serving, writes nothing and does not wait for a writer.
    """

    def __init__(self, path: Path, *, hasty: bool = False) -> None:
        self._path, self._hasty, self._lock = path, hasty, threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: bytes) -> bytes | None:
        with self._forgiving():
            query = self._connect().execute("SELECT value FROM vectors WHERE key = ?", (key,))
            for (entry,) in query.fetchall():
                if isinstance(entry, bytes) and entry[:4] == _checksum(entry[4:]):
                    return entry[4:]
        return None

    def update(self, entries: Mapping[bytes, bytes]) -> None:
        if not self._hasty:
            with self._forgiving(), self._connect() as connection:
                rows = ((key, _checksum(value) + value) for key, value in entries.items())
                connection.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            wait = 0 if self._hasty else 30
            self._connection = sqlite3.connect(self._path, wait, check_same_thread=False)
            self._connection.executescript(
                "PRAGMA journal_mode=DELETE; PRAGMA synchronous=OFF;"
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, value BLOB)"
            )
        return self._connection

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                if self._connection:
                    self._connection.close()
                self._connection = None
                if is_damage(error) and not self._hasty:
                    log.warning("%s is damaged, and will be rebuilt", self._path)
                    self._path.unlink(missing_ok=True)


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)
