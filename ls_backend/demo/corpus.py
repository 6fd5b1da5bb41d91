"""The demo's built-in text: news-style sentences, model-written and model-labelled."""

import re
from importlib.resources import files

from eventscout.data.corpus import Document, Event

SEEN_TYPES = ("Attack", "Death", "Arrest", "Election", "Travel")
LABELLED = 80
_MARK = re.compile(r"\[([^|]+)\|([^\]]+)\]")


def parse_marked(line: str) -> Document:
    """A sentence whose triggers are written as [attacked|Attack]."""
    events, removed = [], 0
    for mark in _MARK.finditer(line):
        start = mark.start() - removed
        events.append(Event(type=mark[2], start=start, end=start + len(mark[1])))
        removed += len(mark[0]) - len(mark[1])
    return Document(text=_MARK.sub(r"\1", line), events=events)


def fully_labelled() -> list[Document]:
    """With the eight types to discover as well."""
    source = files("ls_backend.demo").joinpath("sentences.txt").read_text(encoding="utf-8")
    return [parse_marked(line) for line in source.splitlines()]


def built_in() -> list[Document]:
    return [
        Document(
            text=d.text,
            events=[e for e in d.events or () if e.type in SEEN_TYPES] if n < LABELLED else None,
        )
        for n, d in enumerate(fully_labelled())
    ]
