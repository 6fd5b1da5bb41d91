"""What is known of a word before any context: its lemma, its lexicon entry, and cues to events."""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import simplemma

from eventscout.data.tokens import is_unspaced, is_word
from eventscout.features.lexicon import Entry, irregular_verbs, lexicon

ENGLISH = "en"
EVERYDAY_USES = 150

_DETERMINERS = {"the", "a", "an", "its", "his", "her", "their", "this", "these", "of", "in", "s"}
_BEFORE_VERBS = {"to", "will", "would", "could", "not", "they", "he", "she", "who", "had", "has"}
_EVENT_ENDINGS = ("ed", "ing", "ion", "ions", "sis", "ate", "ates", "ize", "izes", "ise", "ises")
_ARTICLES = {
    ENGLISH: {"a", "an", "the"},
    "de": {"der", "die", "das", "den", "dem", "des", "eine", "einen", "einem", "einer", "eines"},
    "es": {"el", "la", "los", "las", "un", "una"},
    "fr": {"le", "la", "les", "l", "un", "une", "des"},
    "it": {"il", "lo", "la", "i", "gli", "le", "l", "un", "una"},
    "nl": {"de", "het", "een"},
    "pt": {"o", "a", "os", "as", "um", "uma"},
}


class Cues(NamedTuple):
    """Signs of an event that hold for any schema. The two `verb_after` need the word before."""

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
    jargon: float = 0
    """Whether the lexicon lacks it, though it ends as a verb or an event noun does."""


class Word(NamedTuple):
    lemma: str
    entry: Entry | None
    cues: Cues
    is_punctuation: bool
    is_determiner: bool
    precedes_verbs: bool
    is_article: bool


@lru_cache(maxsize=200_000)
def describe(form: str, language: str) -> Word:
    lower = form.lower()
    # Elsewhere a capital may tell a noun from a verb.
    lemma = _lemmatiser(language)(lower if language == ENGLISH else form).lower()
    entry, cues = None, Cues(capital=form[0].isupper())
    if language == ENGLISH:
        lemma = irregular_verbs().get(lemma, lemma)
        entry = lexicon().get(lemma)
        cues = cues._replace(jargon=not entry and ends_like_an_event(form))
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
    is_article = lower in _ARTICLES.get(language, _ARTICLES[ENGLISH])
    flags = not is_word(form), lower in _DETERMINERS, lower in _BEFORE_VERBS, is_article
    return Word(lemma, entry, cues, *flags)


def ends_like_an_event(form: str) -> bool:
    return len(form) > 6 and form.islower() and form.endswith(_EVENT_ENDINGS)


@cache
def _lemmatiser(language: str) -> Callable[[str], str]:
    """Without a dictionary, a word is its own lemma."""
    try:
        simplemma.lemmatize("a", lang=language)
    except ValueError:
        return str
    return partial(simplemma.lemmatize, lang=language)
