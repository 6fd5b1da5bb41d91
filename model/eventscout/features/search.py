"""Finding a word or phrase in any of its forms."""

from collections import Counter
from collections.abc import Sequence

from eventscout.data.tokens import Range, tokenize
from eventscout.features.words import ENGLISH, describe


def lemmas_of(text: str) -> list[str]:
    """In other languages than English, most words are their own lemma."""
    return [describe(text[start:end], ENGLISH).lemma for start, end in tokenize(text)]


def search_key(text: str) -> str:
    """A text holds a query if its key holds the query's."""
    return f" {' '.join(lemmas_of(text))} "


def occurrences(query: str, text: str) -> list[Range]:
    wanted, lemmas, tokens = lemmas_of(query), lemmas_of(text), tokenize(text)
    starts = [at for at in range(len(lemmas)) if wanted and lemmas[at : at + len(wanted)] == wanted]
    return [(tokens[at][0], tokens[at + len(wanted) - 1][1]) for at in starts]


def distinctive_words(
    groups: Sequence[Sequence[str]], query: str, count: int = 5
) -> list[list[str]]:
    """For each group of snippets, the content words that set it apart from the others."""
    own = [
        Counter(
            lemma
            for text in texts
            for lemma in set(lemmas_of(text)[1:-1])
            if describe(lemma, ENGLISH).entry
        )
        for texts in groups
    ]
    everywhere, skip = sum(own, Counter()), set(lemmas_of(query))
    return [
        sorted(
            (w for w, n in counts.items() if n > 1 and w not in skip),
            key=lambda w: (-(counts[w] ** 2) / everywhere[w], w),
        )[:count]
        for counts in own
    ]
