"""What is known of a word before any context: its lemma, its lexicon entry, and cues to events."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import simplemma

from eventscout.data.tokens import is_unspaced, is_word
from eventscout.features.lexicon import Entry, irregular_verbs, lexicon

ENGLISH = "en"
UNKNOWN_LANGUAGE = "und"
EVERYDAY_USES = 150

_DETERMINERS = {"the", "a", "an", "its", "his", "her", "their", "this", "these", "of", "in", "s"}
_BEFORE_VERBS = {"to", "will", "would", "could", "not", "they", "he", "she", "who", "had", "has"}
_ENGLISH_ONLY = {"the", "and", "of", "to", "with", "that", "by", "for", "from", "were", "after"}


class Cues(NamedTuple):
    """Signs of an event that hold for any schema. The last two need the word before."""

    candidate: float = 0
    """Whether an unseen type may be induced here."""
    verb: float = 0
    event_noun: float = 0
    stative: float = 0
    mental: float = 0
    everyday: float = 0
    """Above 0 for words such as *make* and *see*, which are common in any English."""
    has_frame: float = 0
    past: float = 0
    progressive: float = 0
    capital: float = 0
    no_lexicon: float = 0
    verb_after_determiner: float = 0
    verb_after_auxiliary: float = 0


class Word(NamedTuple):
    lemma: str
    entry: Entry | None
    cues: Cues
    is_punctuation: bool
    is_determiner: bool
    precedes_verbs: bool


@lru_cache(maxsize=200_000)
def describe(form: str, language: str) -> Word:
    lower = form.lower()
    lemma, entry, cues = lower, None, Cues(capital=form[0].isupper())
    if language == ENGLISH:
        lemma = simplemma.lemmatize(lower, lang=language).lower()
        lemma = irregular_verbs().get(lemma, lemma)
        entry = lexicon().get(lemma)
    elif is_unspaced(form) or (form.isalpha() and len(form) > 3):
        cues = cues._replace(candidate=1, no_lexicon=1)
    if entry:
        inflected = entry.verb_share > 0 and lower != lemma
        cues = cues._replace(
            candidate=1,
            verb=entry.verb_share,
            event_noun=entry.event_noun_share,
            stative=entry.stative_share,
            mental=entry.mental_share,
            everyday=max(0, math.log(max(entry.uses, 1) / EVERYDAY_USES)),
            has_frame=bool(entry.frames),
            past=inflected and not lower.endswith(("s", "ing")),
            progressive=inflected and lower.endswith("ing"),
        )
    return Word(
        lemma, entry, cues, not is_word(form), lower in _DETERMINERS, lower in _BEFORE_VERBS
    )


def language_of(texts: Iterable[str]) -> str:
    """English if its function words are common, or if there is too little Latin text to tell."""
    words = list(islice((word for text in texts for word in text.lower().split()), 20_000))
    if len(words) < 200 and all(word.isascii() for word in words):
        return ENGLISH
    share = sum(word in _ENGLISH_ONLY for word in words) / len(words)
    return ENGLISH if share > 0.05 else UNKNOWN_LANGUAGE
