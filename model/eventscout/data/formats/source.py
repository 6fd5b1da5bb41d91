"""A file's text, and the words that locate a record of it in a message."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from eventscout.data.agreement import Opinion
from eventscout.errors import EventscoutError


@dataclass(frozen=True)
class Options:
    """What a user can say of a file, where it is unclear."""

    text_field: str | None = None
    labels_tag: str | None = None
    opinions: list[tuple[str, list[Opinion]]] = field(default_factory=list)
    """A reader of Label Studio's exports adds each text here, with its annotations one by one."""


class Record(NamedTuple):
    place: str
    """Such as "news.csv, line 3"."""
    number: int
    content: Any


def read_text(path: Path) -> str:
    """With its line ends as they are, since offsets may count them."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            content: str = file.read()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EventscoutError(f"Cannot read {path}: {cause}.") from None
    if stray := re.search("[\0\udc80-\udcff]", content):
        line = content.count("\n", 0, stray.start()) + 1
        raise EventscoutError(f"{path}, line {line}: not UTF-8 text: save it as UTF-8.")
    return content


def with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(path: Path, *, blank: bool = False) -> Iterator[Record]:
    for number, line in enumerate(with_plain_breaks(read_text(path)).split("\n"), 1):
        if blank or line.strip():
            yield Record(f"{path}, line {number}", number, line)
