"""CoNLL: a token and its tag on each line, and a blank line after each text."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ls_backend.files.source import Record, lines_of
from model.corpus import Document, Event
from model.errors import EventscoutError
from model.text.tokens import is_unspaced

_LINE = re.compile(
    r"\s*(?P<token>\S+)[ \t](?:-X- _ (?=\S)|.*[ \t])?(?:O|(?P<part>[BIESLU])-(?P<type>\S.*?))\s*"
)


def read_conll(path: Path) -> list[Document]:
    """The format keeps no spacing, so a text is its tokens with a space between."""
    lines = lines_of(path, blank=True)
    groups = groupby(
        lines, lambda line: bool(line.content.strip()) and "-DOCSTART-" not in line.content
    )
    texts = (list(own) for is_text, own in groups if is_text)
    return [_document(str(number), own) for number, own in enumerate(texts, 1)]


def _document(name: str, lines: Sequence[Record]) -> Document:
    text, events, open_type = "", list[Event](), None
    for place, _, line in lines:
        if (match := _LINE.fullmatch(line)) is None:
            raise EventscoutError(
                f"{place}: expected a token and then a tag such as O or B-Attack."
            )
        token, part, kind = match["token"], match["part"], match["type"]
        text += " " * (bool(text) and not (is_unspaced(text[-1]) and is_unspaced(token)))
        start, text = len(text), text + token
        if kind:
            if part in "IEL" and kind == open_type:
                start = events.pop().start
            events.append(Event(type=kind, start=start, end=len(text)))
        open_type = kind if part in ("B", "I") else None
    return Document(id=name, text=text, events=events)
