"""Vectors and parses on disk. This is a cache: losing it only costs time, so it never fails."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from eventscout.data.tokens import tokenize, windows
from eventscout.hooks import cache_key

log = logging.getLogger(__name__)

VECTORS = "vectors.sqlite"
_EVICT = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT 50)"


def is_damage(error: BaseException | None) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class VectorFile:
    """It has no write-ahead log, which would not work on a folder that machines share.

    One that is `read_only`, for serving, does not wait for a writer. Past `cap` bytes, the
    oldest entries go. While it `is_sparing`, it leaves a quarter free, and so evicts nothing.
    """

    def __init__(self, path: Path, *, read_only: bool = False, cap: int = 2**62) -> None:
        self._path, self._read_only, self._lock = path, read_only, threading.Lock()
        self._cap, self.is_sparing = cap, False
        self._connection: sqlite3.Connection | None = None

    def get(self, key: bytes) -> bytes | None:
        with self._forgiving():
            query = self._connect().execute("SELECT value FROM entries WHERE key = ?", (key,))
            for (entry,) in query.fetchall():
                if isinstance(entry, bytes) and entry[:4] == _checksum(entry[4:]):
                    return entry[4:]
        return None

    def update(self, entries: Mapping[bytes, bytes]) -> None:
        if not self._read_only:
            with self._forgiving(), self._connect() as connection:
                room = self._cap * (0.75 if self.is_sparing else 1) - sum(
                    map(len, entries.values())
                )
                while _bytes_used(connection) > room:
                    if self.is_sparing or not connection.execute(_EVICT).rowcount:
                        return
                rows = ((key, _checksum(value) + value) for key, value in entries.items())
                connection.executemany("REPLACE INTO entries VALUES (?, ?)", rows)

    def forget(self, texts: Iterable[str]) -> None:
        """All that was made from these texts, or from their sentences."""
        keys = (cache_key(part) for text in texts for part in _with_sentences(text))
        with self._forgiving(), self._connect() as connection:
            ranges = ((key, key + b"\xff" * len(key)) for key in keys)
            connection.executemany("DELETE FROM entries WHERE key BETWEEN ? AND ?", ranges)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            wait = 0 if self._read_only else 30
            self._connection = sqlite3.connect(self._path, wait, check_same_thread=False)
            self._connection.executescript(
                "PRAGMA journal_mode=DELETE; PRAGMA synchronous=OFF; PRAGMA secure_delete=ON;"
                "DROP TABLE IF EXISTS vectors;"  # Its keys cannot be traced to their texts.
                "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)"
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
                if is_damage(error) and not self._read_only:
                    log.warning("%s is damaged, and will be rebuilt", self._path)
                    self._path.unlink(missing_ok=True)


@contextmanager
def sparing(cache: object) -> Iterator[None]:
    """For one pass over a pool, which must not push out what every round reads."""
    files = [cache] if isinstance(cache, VectorFile) else []
    try:
        for own in files:
            own.is_sparing = True
        yield
    finally:
        for own in files:
            own.is_sparing = False


def _bytes_used(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _with_sentences(text: str) -> set[str]:
    tokens = tokenize(text)
    return {text, *(text[tokens[own[0]][0] : tokens[own[-1]][1]] for own in windows(text, tokens))}


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)
