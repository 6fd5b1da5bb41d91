"""WebAnno TSV 3, as INCEpTION exports it: one text a sentence."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

from eventscout.data.corpus import Document, Event
from eventscout.data.formats.label_studio.surfaces import from_utf16
from eventscout.data.formats.links import Link, argument_labels, events_of
from eventscout.data.formats.source import Options, at, lines_of
from eventscout.errors import EventscoutError

log = logging.getLogger(__name__)

SIGNATURE = "#FORMAT=WebAnno TSV"
_VALUE = re.compile(r"(.*?)(?:(?<!\\)\[(\d+)\])?")
_TARGET = re.compile(r"([\d.-]+)(?:\[(\d+)(?:_(\d+))?\])?")


class Column(NamedTuple):
    kind: str
    """SP for a span layer, CH for a chain and RL for a relation."""
    layer: str
    feature: str


@dataclass
class Sentence:
    text: str = ""
    rows: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each token's place in the file, and its cells."""


def read_webanno(path: Path, options: Options) -> list[Document]:
    columns, sentences = list[Column](), [Sentence()]
    for place, _, line in lines_of(path, options.encoding):
        if header := re.match(r"#T_(SP|CH|RL)=(.*)", line):
            layer, *features = header[2].strip().split("|")
            columns += (Column(header[1], layer, own) for own in features or [""])
        elif line.startswith("#Text="):
            sentences += [Sentence()] * bool(sentences[-1].rows)
            sentences[-1].text += "\n" * bool(sentences[-1].text) + _plain(line[6:].rstrip("\t"))
        elif not line.startswith("#"):
            if len(cells := line.split("\t")) < 3 + len(columns):
                raise EventscoutError(f"{place}: it has fewer columns than the header names.")
            sentences[-1].rows.append((place, cells))
    sentences = [own for own in sentences if own.rows]
    chosen = _type_column(path, columns, sentences, options.labels_tag)
    if chosen is None:
        return [Document(id=str(n), text=own.text) for n, own in enumerate(sentences, 1)]
    linked = [_linked(own, columns, chosen) for own in sentences]
    if lost := sum(
        own.target not in spans or own.source not in spans
        for spans, links in linked
        for own in links
    ):
        log.warning("%s: %d links leave their sentence, and are not read.", path, lost)
    linked = [
        (spans, [own for own in links if own.target in spans and own.source in spans])
        for spans, links in linked
    ]
    arguments = argument_labels(linked)
    documents = []
    for number, (sentence, (spans, links)) in enumerate(zip(sentences, linked, strict=True), 1):
        others = {own.type for key, own in spans.items() if key[0] != columns[chosen].layer}
        documents.append(
            Document(
                id=str(number),
                text=sentence.text,
                events=events_of(spans, links, arguments | others),
            )
        )
    return documents


def _type_column(
    path: Path, columns: list[Column], sentences: list[Sentence], wanted: str | None
) -> int | None:
    """A layer's feature that has values or, if none has, the layer itself."""
    named, plain = dict[str, int](), dict[str, int]()
    for number, (kind, layer, feature) in enumerate(columns):
        is_slot = feature.startswith("ROLE_") or (
            number and columns[number - 1].feature.startswith("ROLE_")
        )
        values = {
            name
            for own in sentences
            for _, cells in own.rows
            for name, _ in _values(cells[3 + number])
        }
        if kind == "SP" and values and not is_slot:
            (named if values - {"*"} else plain)[
                f"{layer.rpartition('.')[2]}.{feature}".strip(".")
            ] = number
    layers = {columns[n].layer for n in named.values()}
    plain = {
        name.partition(".")[0]: n for name, n in plain.items() if columns[n].layer not in layers
    }
    found = choices = named | plain
    if wanted:
        found = {
            name: n
            for name, n in choices.items()
            if wanted.casefold()
            in map(str.casefold, (name, name.partition(".")[0], columns[n].layer))
        }
    if len(found) != 1 and (choices or wanted):
        raise EventscoutError(
            f"{path}: say which layer holds the event types with "
            f"--labels-tag: {', '.join(choices)}."
        )
    return next(iter(found.values()), None)


def _linked(
    sentence: Sentence, columns: list[Column], chosen: int
) -> tuple[dict[Any, Event], list[Link]]:
    """A span's key is its layer, with its number if it has one and otherwise its token's."""
    spans, links, ours = dict[Any, Event](), list[Link](), columns[chosen].layer
    firsts = {own.layer: n for n, own in reversed(list(enumerate(columns))) if own.kind == "SP"}
    for place, (token, offsets, word, *cells) in sentence.rows:
        with at(place):
            origin = int(sentence.rows[0][1][1].split("-")[0])
            start, end = (
                from_utf16(sentence.text, int(own) - origin) for own in offsets.split("-")
            )
            if sentence.text[start:end] != _plain(word):
                raise ValueError("the token is not at its offsets")
            for layer, column in (firsts | {ours: chosen}).items():
                for name, number in _values(cells[column]):
                    name = layer.rpartition(".")[2] if name == "*" or layer != ours else name
                    key = layer, number or token
                    spans[key] = Event(
                        type=name, start=spans[key].start if key in spans else start, end=end
                    )
            keys = [(ours, number or token) for _, number in _values(cells[chosen])]
            links += _links(columns, cells, token, keys, ours)
    used = {own.target for own in links}
    return {key: own for key, own in spans.items() if key[0] == ours or key in used}, list(
        dict.fromkeys(links)
    )


def _links(
    columns: list[Column], cells: list[str], token: str, keys: list[tuple[str, str]], ours: str
) -> Iterator[Link]:
    """The slots of this token's spans, and the relations that end at it."""
    labels = defaultdict[str, str](str)
    for number, (kind, layer, feature) in enumerate(columns):
        if cells[number] == "_":
            continue
        if layer == ours and feature.startswith("ROLE_"):
            for key, roles, targets in zip(
                keys, _parts(cells[number], "|"), _parts(cells[number + 1], "|"), strict=True
            ):
                for role, target in zip(_parts(roles, ";"), _parts(targets, ";"), strict=True):
                    if found := _TARGET.fullmatch(target):
                        yield Link(
                            key,
                            (columns[number + 1].feature, found[2] or found[1]),
                            next(_values(role))[0].strip("*"),
                        )
        elif kind == "RL" and not feature.startswith("BT_"):
            labels[layer] = labels[layer] or cells[number]
        elif kind == "RL" and feature == f"BT_{ours}":
            names = chain(
                (name.strip("*") for name, _ in _values(labels[layer] or "_")), repeat("")
            )
            for found, name in zip(_TARGET.finditer(cells[number]), names, strict=False):
                source, target = (
                    own if own not in (None, "0") else plain
                    for own, plain in zip(found.groups()[1:], (found[1], token), strict=True)
                )
                yield Link((ours, source), (ours, target), name)


def _parts(cell: str, separator: str) -> list[str]:
    return re.split(rf"(?<!\\)[{separator}]", cell)


def _values(cell: str) -> Iterator[tuple[str, str | None]]:
    """Each with the number that it has if it is stacked, or is on several tokens."""
    for part in _parts(cell, "|") if cell not in ("_", "") else ():
        if found := _VALUE.fullmatch(part):
            yield _plain(found[1]), found[2]


def _plain(escaped: str) -> str:
    return re.sub(
        r"\\(.)", lambda own: {"t": "\t", "n": "\n", "r": "\r"}.get(own[1], own[1]), escaped
    )
