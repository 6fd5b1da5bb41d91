"""Which texts to label next: a greedy cover of the lemmas in doubt, for the fewest words."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from eventscout.data.corpus import text_hash
from eventscout.data.tokens import tokenize

CHANCE_EVERY = 10
"""Every tenth text is drawn by lot, so that one where the model sees nothing still comes up."""
NEAR_COPY = 0.5
"""The share of their word pairs that two texts have in common, from which one is a copy."""
COVERED = 0.5
"""What is left of a lemma's worth each time that a chosen text holds it."""
SPREAD = 0.4
"""A lemma is worth its total doubt in the pool, to this power."""
OPENING_COST = 80
"""Opening a task costs as much as reading this many characters."""


def select(
    texts: Sequence[str],
    doubts: Sequence[Mapping[str, float]],
    count: int,
    *,
    done: Iterable[str] = (),
) -> list[int]:
    """The indices of the best `count` texts, in order. Near-copies of each other, or of texts that
    are `done`, come only when nothing else is left."""
    worth: dict[str, float] = defaultdict(float)
    for own in doubts:
        for lemma, doubt in own.items():
            worth[lemma] += doubt
    worth = {lemma: total**SPREAD for lemma, total in worth.items()}

    def gain(index: int) -> float:
        total = sum(doubt * worth[lemma] for lemma, doubt in doubts[index].items())
        return total / (len(texts[index]) + OPENING_COST)

    def by_gain() -> Iterator[int]:
        # Gains only fall, so a text that still leads after its gain is renewed is the best.
        heap = [(-gain(index), index) for index in range(len(texts))]
        heapq.heapify(heap)
        while heap:
            _, index = heapq.heappop(heap)
            renewed = (-gain(index), index)
            if heap and renewed > heap[0]:
                heapq.heappush(heap, renewed)
            else:
                yield index

    useful, seen = by_gain(), _Copies(done)
    lots = iter(
        sorted(range(len(texts)), key=lambda index: text_hash(f"{len(texts)} {texts[index]}"))
    )
    chosen: list[int] = []
    passed: dict[int, None] = {}
    # The lot's place moves with the size of the pool, so it reaches the front of a short queue too.
    while len(chosen) < count and len(passed) < len(texts):
        source = lots if (len(chosen) + len(texts)) % CHANCE_EVERY == 0 else useful
        index = next(i for i in source if i not in passed)
        passed[index] = None
        if seen.add_if_new(texts[index]):
            chosen.append(index)
            for lemma in doubts[index]:
                worth[lemma] *= COVERED
    first = set(chosen)
    return (chosen + [index for index in passed if index not in first])[:count]


class _Copies:
    """Texts, indexed by their pairs of neighbouring tokens."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        for text in texts:
            self._add(_pairs(text))

    def add_if_new(self, text: str) -> bool:
        pairs, shared = _pairs(text), defaultdict[int, int](int)
        for pair in pairs:
            for holder in self._holders.get(pair, ()):
                shared[holder] += 1
        if any(n >= NEAR_COPY * (len(pairs) + self._sizes[i] - n) for i, n in shared.items()):
            return False
        self._add(pairs)
        return True

    def _add(self, pairs: set[tuple[str, str]]) -> None:
        for pair in pairs:
            self._holders[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *(text[start:end].lower() for start, end in tokenize(text)), ""]))
