"""A file's text, and the words that locate a record of it in a message."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from model.errors import EventscoutError


class Record(NamedTuple):
    place: str
    """Such as "news.csv, line 3"."""
    number: int
    content: Any


def read_text(path: Path) -> str:
    """With its line ends as they are, since offsets may count them."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            content: str = file.read()
    except UnicodeDecodeError:
        content = "\0"
    except (OSError, EOFError) as error:
        cause = getattr(error, "strerror", None) or error
        raise EventscoutError(f"Cannot read {path}: {cause}.") from None
    if "\0" in content:
        raise EventscoutError(f"{path} is not UTF-8 text: save it as UTF-8.")
    return content


def with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(path: Path, *, blank: bool = False) -> Iterator[Record]:
    for number, line in enumerate(with_plain_breaks(read_text(path)).split("\n"), 1):
        if blank or line.strip():
            yield Record(f"{path}, line {number}", number, line)
