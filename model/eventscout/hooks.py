"""What a caller hands to the learning: somewhere to keep work, and somewhere to report it."""

from collections.abc import Callable, Mapping
from typing import Protocol

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""
StageProgress = Callable[[str, int, int], None]
"""The same, after the name of the stage."""


class Cache(Protocol):
    """Where vectors and parses wait between uses. A dict is one."""

    def get(self, key: bytes, /) -> bytes | None: ...

    def update(self, entries: Mapping[bytes, bytes], /) -> None: ...
