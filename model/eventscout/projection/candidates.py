"""Narrowing a pool to the uses of the seeds' words, without an encoder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from eventscout.data.corpus import NEW_TYPE, Document, Mention, Span, text_hash
from eventscout.data.tokens import Range, covering, tokenize
from eventscout.features.language import language_of
from eventscout.features.words import describe

LEAST_CANDIDATES, CANDIDATES_PER_PROJECTION, KIN_CANDIDATES = 100, 10, 20
"""Only so many uses of a trigger, or of a word akin to one, are ever encoded."""
MOST_EVIDENCE = 300


class Lemmas:
    """A trigger's key is its lemmas, with spaces between."""

    def __init__(self, keys: Sequence[str], languages: Sequence[str]) -> None:
        self._languages, self._by_first = languages, defaultdict[str, list[list[str]]](list)
        for lemmas in sorted(map(str.split, keys), key=len, reverse=True):
            self._by_first[lemmas[0]].append(lemmas)

    def find(self, number: int, text: str) -> Iterator[Mention]:
        """The longest trigger that starts at each word."""
        tokens, language = tokenize(text), language_of(text, self._languages)
        lemmas = [describe(text[start:end], language).lemma for start, end in tokens]
        for at, lemma in enumerate(lemmas):
            for key in self._by_first.get(lemma, ()):
                if lemmas[at : at + len(key)] == key:
                    start, end = tokens[at][0], tokens[at + len(key) - 1][1]
                    yield Mention(number, start, end, trigger=" ".join(key))
                    break


@lru_cache(maxsize=1)
def _read(text: str, languages: tuple[str, ...]) -> tuple[list[Range], str]:
    """A long text has many mentions."""
    return tokenize(text), language_of(text, languages)


def key_of(text: str, span: Span, languages: Sequence[str]) -> str:
    tokens, language = _read(text, tuple(languages))
    own = covering(text, tokens, span.start, span.end)
    return " ".join(describe(text[slice(*tokens[index])], language).lemma for index in own)


def says_no(document: Document, span: Span, name: str) -> bool:
    """Whether people have said that the span is not of this type."""
    if any(span.overlaps(r) and r.type in (name, NEW_TYPE) for r in document.rejected):
        return True
    given = {event.type for event in document.events or () if span.overlaps(event)}
    if name in given or any(map(span.overlaps, document.disputed)):
        return False
    return bool(given - {NEW_TYPE}) or document.is_complete_for(name)


def is_open(document: Document, span: Span, name: str) -> bool:
    """Whether a projection may land here: nobody has labelled it, or turned it down."""
    confirmed = (event for event in document.events or () if event.is_confirmed)
    return not (any(map(span.overlaps, confirmed)) or says_no(document, span, name))


Uses = dict[str, list[Mention]]


def gather(
    documents: Sequence[Document], pool_start: int, demand: Counter[str], languages: Sequence[str]
) -> tuple[Uses, Uses]:
    """The uses of each trigger: in texts where people have had a say, and in the pool.

    `demand` is the number of projections wanted of each, and 0 for a word that is only akin.
    """
    lemmas, met = Lemmas(list(demand), languages), set()
    labelled: Uses = {key: [] for key in demand}
    candidates: Uses = {key: [] for key in demand}
    room = {
        key: max(LEAST_CANDIDATES, CANDIDATES_PER_PROJECTION * count) if count else KIN_CANDIDATES
        for key, count in demand.items()
    }
    order = sorted((n >= pool_start, text_hash(d.text), n) for n, d in enumerate(documents))
    for is_pool, digest, number in order:
        document = documents[number]
        mentions = list(lemmas.find(number, document.text))
        if document.events is not None or document.rejected:
            for mention in mentions:
                if document.rejected or len(labelled[mention.trigger]) < MOST_EVIDENCE:
                    labelled[mention.trigger].append(mention)
        # A copy of another text would use up a seed's neighbours and teach nothing.
        if is_pool and digest not in met:
            for mention in mentions:
                if len(candidates[mention.trigger]) < room[mention.trigger]:
                    candidates[mention.trigger].append(mention)
        met.add(digest)
    return labelled, candidates
