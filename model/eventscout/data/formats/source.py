"""A file's text, and the words that locate a record of it in a message."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from eventscout.data.agreement import Opinion
from eventscout.errors import EventscoutError, problem_in

TextPer = Literal["line", "paragraph", "file"]


@dataclass(frozen=True)
class Options:
    """What a user can say of a file, where it is unclear."""

    text_field: str | None = None
    labels_tag: str | None = None
    encoding: str | None = None
    text_per: TextPer | None = None
    opinions: list[tuple[str, list[Opinion]]] = field(default_factory=list)
    """A reader of Label Studio's exports adds each text here, with its annotations one by one."""


class Record(NamedTuple):
    place: str
    """Such as "news.csv, line 3"."""
    number: int
    content: Any


@contextmanager
def at(place: str) -> Iterator[None]:
    """A record that is not as its layout has it is refused, with its place."""
    try:
        yield
    except ValidationError as error:
        raise EventscoutError(f"{place}: {problem_in(error)}.") from None
    except KeyError as error:
        raise EventscoutError(f"{place}: {error} is missing.") from None
    except IndexError:
        raise EventscoutError(f"{place}: a trigger lies outside its sentence.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise EventscoutError(f"{place}: {error}.") from None


def ending_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path, encoding: str | None = None, size: int = -1) -> str:
    """With its line ends as they are, since offsets may count them."""
    opener, name = gzip.open if path.suffix.lower() == ".gz" else open, encoding or "UTF-8"
    try:
        with opener(path, "rt", encoding=name, errors="surrogateescape", newline="") as file:
            content: str = file.read(size).removeprefix("\ufeff")
    except (OSError, EOFError, zlib.error, LookupError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise EventscoutError(f"Cannot read {path}: {cause}.") from None
    if stray := re.search("[\0\udc80-\udcff]", content):
        line = content.count("\n", 0, stray.start()) + 1
        raise EventscoutError(
            f"{path}, line {line}: not {name} text: save it as UTF-8, or give its --encoding, "
            "such as cp1252 or utf-16."
        )
    return content


def with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(path: Path, encoding: str | None = None, *, blank: bool = False) -> Iterator[Record]:
    for number, line in enumerate(with_plain_breaks(read_text(path, encoding)).split("\n"), 1):
        if blank or line.strip():
            yield Record(f"{path}, line {number}", number, line)
