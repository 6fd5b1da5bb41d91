"""A train, dev and test split that keeps near-copies together, so that no test text is learnt."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from eventscout.data.corpus import Document, text_hash
from eventscout.data.tokens import is_word, tokenize
from eventscout.errors import EventscoutError

NAMES = "train", "dev", "test"
NEAR = 0.5
"""The share of their pairs of words that two near-copies have in common."""
BANDS, RIVALS = 24, 8


def parse_shares(given: str) -> list[float]:
    parts = re.split(r"[/,: ]+", given.strip())
    if (
        len(parts) != len(NAMES)
        or not all(re.fullmatch(r"\d*\.?\d+", own) for own in parts)
        or not float(parts[0])
    ):
        raise EventscoutError("Give the shares of train, dev and test, as in --split 80/10/10.")
    return [float(own) / sum(map(float, parts)) for own in parts]


def split(documents: Sequence[Document], shares: Sequence[float]) -> dict[str, list[Document]]:
    """Each group of near-copies goes, in the order of its hash, to the part that lacks most."""
    groups = sorted(
        near_copies([d.text for d in documents]),
        key=lambda own: (-len(own), min(text_hash(documents[n].text) for n in own)),
    )
    parts: list[list[int]] = [[] for _ in shares]
    for group in groups:
        lacks = [
            share * len(documents) - len(own) for share, own in zip(shares, parts, strict=True)
        ]
        parts[lacks.index(max(lacks))] += group
    return {
        name: [documents[n] for n in sorted(own)]
        for name, own, share in zip(NAMES, parts, shares, strict=True)
        if share
    }


def near_copies(texts: Sequence[str]) -> list[set[int]]:
    """MinHash, in bands of two, says which texts to compare."""
    import numpy as np  # Commands that split nothing should not wait for these.
    from scipy.cluster.hierarchy import DisjointSet

    salts = np.random.default_rng(0).integers(1, 2**63, (2, 2 * BANDS, 1), dtype=np.uint64)
    buckets: dict[tuple[int, ...], list[int]] = defaultdict(list)
    groups, shingles = DisjointSet(range(len(texts))), []
    for number, text in enumerate(texts):
        words = [
            "",
            *(own for start, end in tokenize(text) if is_word(own := text[start:end].casefold())),
            "",
        ]
        shingles.append(
            own_set := {zlib.crc32(" ".join(pair).encode()) for pair in pairwise(words)}
        )
        lows = (
            (np.array([*own_set], dtype=np.uint64) * salts[0] + salts[1])
            .min(1)
            .reshape(BANDS, 2)
            .tolist()
        )
        keys = [(band, *own) for band, own in enumerate(lows)]
        for other in {other for key in keys for other in buckets[key][-RIVALS:]}:
            if len(own_set & shingles[other]) >= NEAR * len(own_set | shingles[other]):
                groups.merge(number, other)
        for key in keys:
            buckets[key].append(number)
    return groups.subsets()
