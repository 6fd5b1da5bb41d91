"""The words with which a schema describes its types, and how other words compare with them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor

from eventscout.data.schema import EventType
from eventscout.data.tokens import covering, tokenize
from eventscout.features.language import language_of
from eventscout.features.lexicon import lexicon
from eventscout.features.words import ENGLISH, Word, describe

_NAME_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+")


class Terms(NamedTuple):
    """Words that describe types."""

    lemmas: list[str]
    columns: Tensor
    """The type of each."""
    weights: Tensor
    """Each one's share of its phrase."""


def terms_of(phrases_by_type: Sequence[Sequence[Sequence[str]]]) -> Terms:
    terms = [
        (lemma, column, 1 / len(phrase))
        for column, phrases in enumerate(phrases_by_type)
        for phrase in phrases
        for lemma in dict.fromkeys(phrase)
    ]
    return Terms(
        [lemma for lemma, _, _ in terms],
        torch.tensor([column for _, column, _ in terms], dtype=torch.long),
        torch.tensor([weight for _, _, weight in terms]),
    )


def same(lemmas: Sequence[str], terms: Sequence[str]) -> Tensor:
    numbers = {term: number for number, term in enumerate(terms)}
    one, other = (torch.tensor([numbers.get(w, -1) for w in own]) for own in (lemmas, terms))
    return (one[:, None] == other).float()


def spelt_alike(lemmas: Sequence[str], terms: Sequence[str]) -> Tensor:
    """[lemmas, terms]: whether one holds most of the other, as *phish* and *Phishing* do."""
    holders: dict[str, list[int]] = defaultdict(list)
    sizes = [len(_grams(term)) for term in terms]
    for column, term in enumerate(terms):
        for gram in _grams(term):
            holders[gram].append(column)
    result = np.zeros((len(lemmas), len(terms)), dtype=np.float32)
    for row, grams in enumerate(map(_grams, lemmas) if holders else ()):
        if not holders.keys().isdisjoint(grams):
            for column, count in Counter(
                n for gram in grams for n in holders.get(gram, ())
            ).items():
                result[row, column] = count / max(2, min(len(grams), sizes[column]))
    return torch.from_numpy((2 * result - 1).clip(min=0))


@lru_cache(maxsize=50_000)
def _grams(word: str) -> frozenset[str]:
    padded = f" {word}"
    return frozenset(padded[start : start + 4] for start in range(len(padded) - 3))


def name_words(name: str) -> list[str]:
    """The words of `Hostile_encounter` or `EndPosition`. Of `Life.Die`, only the subtype's."""
    subtype = regex.split(r"[.:](?=\S)", name)[-1]
    return [word.lower() for word in _NAME_WORD.findall(subtype)] or [name.lower()]


def name_lemmas(name: str, language: str) -> list[str]:
    """The name's content words. A gerund stands for its verb, as `Killing` does for *kill*."""
    lemmas = [describe(word, language).lemma for word in name_words(name)]
    if language != ENGLISH:
        return lemmas
    verbs = []
    for lemma in lemmas:
        stem = lemma.removesuffix("ing")
        forms = (stem + "e", stem, stem[:-1]) if stem != lemma else ()
        verbs.append(next((f for f in forms if f in lexicon() and lexicon()[f].verb_share), lemma))
    return [lemma for lemma in verbs if len(lemma) > 2 and lemma != "and"] or verbs


def content_words(text: str, languages: Sequence[str]) -> list[str]:
    language = language_of(text, languages) if text else ENGLISH
    words = (describe(text[start:end], language) for start, end in tokenize(text))
    return [word.lemma for word in words if _is_content(word)]


def example_triggers(event_type: EventType, languages: Sequence[str]) -> list[list[Word]]:
    result = []
    for document in event_type.documents:
        text, tokens = document.text, tokenize(document.text)
        language = language_of(text, languages)
        for event in document.events or ():
            own = covering(text, tokens, event.start, event.end)
            result.append([describe(text[slice(*tokens[index])], language) for index in own])
    return result


def heads(trigger: Sequence[Word]) -> list[str]:
    """Without the *was* of *was stolen*, which would match any sentence."""
    return [word.lemma for word in trigger if _is_content(word)] or [w.lemma for w in trigger]


def _is_content(word: Word) -> bool:
    if word.entry:
        return word.lemma not in ("be", "have", "do")
    return bool(word.cues.candidate) or len(word.lemma) > 5


def synset_index(names: Sequence[Sequence[str]]) -> dict[str, dict[int, float]]:
    result: dict[str, dict[int, float]] = defaultdict(dict)
    for column, lemmas in enumerate(names):
        synsets: dict[str, float] = defaultdict(float)
        for lemma in filter(lexicon().__contains__, lemmas):
            for synset, weight in lexicon()[lemma].concepts.items():
                synsets[synset] += weight
        for synset, weight in unit(synsets).items():
            result[synset][column] = weight
    return result


def unit(weights: dict[str, float]) -> dict[str, float]:
    norm = sum(weight**2 for weight in weights.values()) ** 0.5
    return {key: weight / norm for key, weight in weights.items()}
