"""Tokens and windows as code-point ranges, for any script and any length of text."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

Range = tuple[int, int]

# In scripts written without spaces each character is a token, and a trigger is a run of them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1){_LETTER}(?:{_LETTER}|\p{{M}})*|(?![\s\p{{Cf}}\p{{Cc}}])\X")
_UNSPACED_TOKEN = regex.compile(f"[{_UNSPACED}]")
_LOOSE_ENDS = regex.compile(r"^[\s.,;:!?。，]+|[\s.,;:!?。，]+$")
_SENTENCE_END = regex.compile(r"[.!?][\"'”’)]*\s+[\"'“‘(]*[\p{Lu}\p{Lo}]|[。！？].|[\n\u2029]\s*\S")

LONGEST_TRIGGER = 8
SHORTEST_WINDOW = 12
LONGEST_WINDOW = 128


def tokenize(text: str) -> list[Range]:
    return [match.span() for match in _TOKEN.finditer(text)]


def is_word(token: str) -> bool:
    return token[0].isalnum()


def is_unspaced(token: str) -> bool:
    return _UNSPACED_TOKEN.match(token) is not None


def covering(text: str, tokens: list[Range], start: int, end: int) -> range:
    """The tokens of a span, without the space or punctuation that a drag catches at its ends."""
    first = bisect_right(tokens, start, key=lambda token: token[1])
    last = bisect_left(tokens, end, key=lambda token: token[0])
    words = [index for index in range(first, last) if is_word(text[slice(*tokens[index])])]
    return range(words[0], words[-1] + 1) if words else range(first, last)


def windows(text: str, tokens: list[Range]) -> list[range]:
    """Split the tokens into the runs that the encoder reads at once: sentences, as a rule."""
    cuts = [0]
    for match in _SENTENCE_END.finditer(text):
        cut = bisect_right(tokens, match.end() - 1, key=lambda token: token[1])
        if min(cut - cuts[-1], len(tokens) - cut) >= SHORTEST_WINDOW:
            cuts.append(cut)
    result = []
    for start, stop in zip(cuts, [*cuts[1:], len(tokens)], strict=True):
        parts = math.ceil((stop - start) / LONGEST_WINDOW)
        for part in range(parts):
            size = stop - start
            result.append(range(start + size * part // parts, start + size * (part + 1) // parts))
    return result


def sentences(text: str) -> list[Range]:
    """They cover the text, however short each is."""
    cuts = [0, *(match.end() - 1 for match in _SENTENCE_END.finditer(text)), len(text)]
    return list(pairwise(cuts))


def trim(text: str, start: int, end: int) -> Range:
    """The span without the spaces, or the sentence punctuation, that a drag catches at its ends."""
    span = text[start:end]
    core = _LOOSE_ENDS.sub("", span) or span.strip() or span
    return start + span.index(core), start + span.index(core) + len(core)


def chunks(texts: Iterable[str], characters: int = 120_000) -> Iterator[list[str]]:
    """Batches of about so many characters."""
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        size += len(text) + 1
        if size >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
