"""From scores on tokens to runs of tokens."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from eventscout.features.table import TokenTable

LONGEST_TRIGGER = 8


class Run(NamedTuple):
    rows: range
    score: float
    """The mean of the tokens' scores, times `fit`."""
    fit: float
    """The probability that the trigger starts and ends just here."""


def best_runs(scores: Tensor, joins: Tensor, table: TokenTable, *, floor: float) -> list[Run]:
    """The best runs that do not overlap, in row order. Each holds a token scored `floor` or more.

    `joins` holds the probability that each row continues the one before.
    """
    size = len(scores)
    anchors = (scores >= floor) & ~table.is_punctuation
    joined = np.append(joins.numpy(), 0)
    score_sums = np.cumsum([0, *scores.tolist()])
    anchor_sums = np.cumsum([0, *anchors.tolist()])
    is_word = ~table.is_punctuation.numpy()

    found: list[Run] = []
    starts, inside = np.arange(size), np.ones(size)
    for length in range(1, LONGEST_TRIGGER + 1):
        stops = starts + length
        fit = inside * (1 - joined[starts]) * (1 - joined[stops])
        score = fit * (score_sums[stops] - score_sums[starts]) / length
        good = (anchor_sums[stops] > anchor_sums[starts]) & is_word[starts] & is_word[stops - 1]
        for at in np.flatnonzero(good & (score > floor / 4)):
            found.append(Run(range(starts[at], stops[at]), float(score[at]), float(fit[at])))
        inside = inside * joined[stops]
        starts, inside = starts[inside > 0.01], inside[inside > 0.01]

    taken, chosen = np.zeros(size, dtype=bool), []
    for run in sorted(found, key=lambda run: -run.score):
        if not taken[run.rows.start : run.rows.stop].any():
            taken[run.rows.start : run.rows.stop] = True
            chosen.append(run)
    return sorted(chosen, key=lambda run: run.rows.start)
