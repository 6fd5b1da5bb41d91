"""English words that can name an event, built by scripts/build_lexicon.py.

resources/CREDITS.md names its sources.
"""

import gzip
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One row of the lexicon. A share is of the word's uses in WordNet's sense-tagged texts."""

    verb_share: float
    event_noun_share: float
    stative_share: float
    mental_share: float
    speech_share: float
    uses: int
    frames: tuple[str, ...]
    concepts: dict[str, float]
    """WordNet synsets near the word's event senses, with weights."""
    irregular_forms: tuple[str, ...]


@cache
def lexicon() -> dict[str, Entry]:
    packed = files("eventscout").joinpath("resources/lexicon.tsv.gz").read_bytes()
    entries = {}
    for line in gzip.decompress(packed).decode().splitlines():
        word, verb, noun, stative, mental, speech, uses, frames, concepts, forms = line.split("\t")
        pairs = (concept.split(":") for concept in concepts.split())
        weights = {key: float(weight) for key, weight in pairs}
        entries[word] = Entry(
            float(verb),
            float(noun),
            float(stative),
            float(mental),
            float(speech),
            int(uses),
            tuple(frames.split()),
            weights,
            tuple(forms.split()),
        )
    return entries


@cache
def irregular_verbs() -> dict[str, str]:
    """The verbs behind forms such as *won*, which a lemmatiser takes for words of their own."""
    return {form: verb for verb, entry in lexicon().items() for form in entry.irregular_forms}


def relatives(word: str) -> dict[str, float]:
    """The words that share a synset or a frame with this one, each with how much of both it shares.

    Many frames dilute a word little, since its context will say which is meant.
    """
    shared: dict[str, float] = defaultdict(float)
    for sense, weight in _senses(lexicon()[word]).items():
        for other, theirs in _words_by_sense()[sense]:
            shared[other] += weight * theirs / 2
    return {
        other: min(share, 1) for other, share in shared.items() if other != word and share > 0.2
    }


def _senses(entry: Entry) -> dict[str, float]:
    length = math.hypot(*entry.concepts.values())
    frames = {frame: len(entry.frames) ** -0.25 for frame in entry.frames}
    return frames | {concept: weight / length for concept, weight in entry.concepts.items()}


@cache
def _words_by_sense() -> dict[str, list[tuple[str, float]]]:
    result = defaultdict(list)
    for word, entry in lexicon().items():
        for sense, weight in _senses(entry).items():
            result[sense].append((word, weight))
    return result
