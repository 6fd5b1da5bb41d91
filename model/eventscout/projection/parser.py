"""Dependency parses from spaCy, as plain tuples that can be cached."""

import importlib.util
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from eventscout.hooks import Cache, cache_key

PIPELINE = "en_core_web_sm"
HOW_TO_GET_PARSER = (
    'To align roles, install the `roles` extra (`pip install ".[roles]"` in a checkout), and '
    f"then run `python -m spacy download {PIPELINE}`."
)


class Node(NamedTuple):
    """A word of a parse. A root is its own head."""

    start: int
    end: int
    head: int
    relation: str
    tag: str


def has_parser() -> bool:
    return all(importlib.util.find_spec(name) for name in ("spacy", PIPELINE))


class Parser:
    def __init__(self, cache: Cache | None) -> None:
        self._cache, self._version = cache, version(PIPELINE)

    def parse(self, sentences: Sequence[str]) -> list[list[Node]]:
        keys = {text: cache_key(text, f"parse {self._version}") for text in sentences}
        kept: Cache = {} if self._cache is None else self._cache
        found = {text: kept.get(key) for text, key in keys.items()}
        if missing := [text for text, parse in found.items() if parse is None]:
            fresh = dict(zip(missing, map(_packed, _pipeline().pipe(missing)), strict=True))
            kept.update({keys[text]: parse for text, parse in fresh.items()})
            found |= fresh
        return [[Node(*node) for node in json.loads(found[text] or "")] for text in sentences]


@cache
def _pipeline() -> Any:
    import spacy

    return spacy.load(PIPELINE, exclude=["ner", "lemmatizer", "attribute_ruler"])


def _packed(parse: Any) -> bytes:
    nodes = [(w.idx, w.idx + len(w), w.head.i, w.dep_, w.tag_) for w in parse]
    return json.dumps(nodes, separators=(",", ":")).encode()
