"""What codes are compared by: their triggers, the words around those, and their sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.features.space import BLOCK, Vectors

LAST_LAYER, LEMMA, TOPIC, NEIGHBOURS = 1.2, 0.5, 0.3, 0.5
"""The weights of the parts. The lemma tells codes apart, and so counts less in joining them."""
REACH = 4
COMMON = 1e-3
"""A neighbour counts half if it is this share of all tokens."""
SAME_SENSE, FEWEST_FOR_A_SENSE = 0.5, 5


def profile_sums(vectors: Vectors, mentions: Sequence[range], groups: Tensor, count: int) -> Tensor:
    """[count, width]: the sum over each group's mentions."""
    table, (_, layer) = vectors.table, vectors.space.context_mean.shape
    lemma = table.lemma_vectors.shape[1]
    weights = torch.ones(vectors.space.width)
    weights[layer : 2 * layer], weights[2 * layer : 2 * layer + lemma] = LAST_LAYER, LEMMA
    rarities = COMMON / (COMMON + torch.bincount(table.lemma_of) / max(len(table), 1))
    words = vectors.by_lemma[:, :lemma] * rarities[:, None]
    sums = torch.zeros(count, vectors.space.width + layer + lemma)
    for start in range(0, len(mentions), BLOCK):
        own = mentions[start : start + BLOCK]
        firsts, lasts = torch.tensor([(rows[0], rows[-1]) for rows in own]).T
        parts = [
            vectors.of_mentions(own) * weights,
            vectors.topics[table.sentence_of[firsts]] * TOPIC,
            _neighbours(vectors, words, firsts, lasts) * NEIGHBOURS,
        ]
        sums.index_add_(0, groups[start : start + BLOCK], normalize(torch.cat(parts, 1)))
    return sums


def other_senses(
    vectors: Vectors, profiles: Tensor, triggers: Sequence[str], codes: Tensor
) -> list[tuple[int, int]]:
    """The pairs of codes that have one trigger in unlike senses. Its spelling and its lexicon
    entry would join them, so they are compared by its contexts and its surroundings alone."""
    sizes, by_trigger = Counter(codes.tolist()), defaultdict(list)
    for (trigger, code), count in Counter(zip(triggers, codes.tolist(), strict=True)).items():
        if count >= max(FEWEST_FOR_A_SENSE, sizes[code] / 2):
            by_trigger[trigger].append(code)
    parts = profiles[:, : vectors.table.context.shape[1]], profiles[:, vectors.space.width :]
    points = torch.cat([normalize(part) for part in parts], 1)
    pairs = (pair for own in by_trigger.values() for pair in combinations(own, 2))
    return [(a, b) for a, b in pairs if points[a] @ points[b] / len(parts) < SAME_SENSE]


def _neighbours(vectors: Vectors, words: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
    """The rarer words near a trigger, which are mostly its arguments."""
    table, steps = vectors.table, torch.arange(1, REACH + 1)
    rows = torch.cat([firsts[:, None] - steps, lasts[:, None] + steps], 1)
    inside = rows.clamp(0, len(table) - 1)
    counted = (rows == inside) & (table.sentence_of[inside] == table.sentence_of[firsts, None])
    counted &= ~table.is_punctuation[inside]
    return normalize((words[table.lemma_of[inside]] * counted[..., None]).sum(1))
