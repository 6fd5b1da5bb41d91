"""What a caller hands to the learning: somewhere to keep work, and somewhere to report it."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Protocol

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""
StageProgress = Callable[[str, int, int], None]
"""The same, after the name of the stage."""


def cache_key(text: str, kind: str = "") -> bytes:
    """Every key of one text starts with the key that it has without a kind."""
    parts = (text, kind) if kind else (text,)
    return b"".join(hashlib.blake2b(part.encode(), digest_size=12).digest() for part in parts)


class Cache(Protocol):
    """Where vectors and parses wait between uses. A dict is one."""

    def get(self, key: bytes, /) -> bytes | None: ...

    def update(self, entries: Mapping[bytes, bytes], /) -> None: ...
