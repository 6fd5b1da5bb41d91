"""Which languages a corpus is in, and the encoder that can read them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from eventscout.data.corpus import text_hash
from eventscout.errors import EventscoutError
from eventscout.features.words import ENGLISH
from eventscout.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER

ENGLISH_ODDS = 10
"""A headline gives the identifier little to go on, so English is taken to be this much likelier."""
LEAST_SHARE = 0.05
"""Of the characters. Below it, a language is a stray quotation or a mistake of the identifier's."""
TEXTS_READ, CHARACTERS_READ = 1000, 500
_NO_LANGUAGE = "zxx"
_CHINESE = ("zh", "wuu", "yue")


def languages_in(
    texts: Iterable[str], given: str | None = None, *, least_share: float = LEAST_SHARE
) -> tuple[str, ...]:
    """ISO 639 codes, commonest first. `given` overrides them, as in "de" or "de,en"."""
    if given:
        return parse_languages(given)
    sizes = Counter[str]()
    for text in sorted(set(texts), key=text_hash)[:TEXTS_READ]:
        chances = _chances(text)
        sizes[max(chances, key=chances.__getitem__)] += len(text)
    del sizes[_NO_LANGUAGE]
    least = least_share * sizes.total()
    # Many languages may each be rare, and together a large part.
    foreign = next((code for code, _ in sizes.most_common() if code != ENGLISH), None)
    if sizes.total() - sizes[ENGLISH] <= least:
        return (ENGLISH,)
    return tuple(code for code, size in sizes.most_common() if size > least or code == foreign)


def language_of(text: str, languages: Sequence[str]) -> str:
    """The likeliest of a corpus's languages."""
    return languages[0] if len(languages) == 1 else max(languages, key=_chances(text).__getitem__)


def parse_languages(given: str) -> tuple[str, ...]:
    """A region is dropped, as from "pt-BR"."""
    codes = [part.strip().lower().replace("_", "-").split("-")[0] for part in given.split(",")]
    if unknown := [code for code in codes if code not in _identifier().labels]:
        raise EventscoutError(
            f"{unknown[0]!r} is no language code that Eventscout knows: give one such as en, de "
            "or zh, or several with commas."
        )
    return tuple(dict.fromkeys(codes))


def encoder_for(languages: Sequence[str]) -> str:
    return DEFAULT_ENCODER if tuple(languages) == (ENGLISH,) else MULTILINGUAL_ENCODER


def _chances(text: str) -> dict[str, float]:
    chances = dict(_identifier().rank(text[:CHARACTERS_READ]))
    chinese = sum(chances[code] for code in _CHINESE)
    return chances | {ENGLISH: chances[ENGLISH] * ENGLISH_ODDS, "zh": chinese}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
