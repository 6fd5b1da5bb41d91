"""From scores on tokens to runs of tokens."""

from typing import NamedTuple

import numpy as np

from eventscout.arrays import Array
from eventscout.data.tokens import LONGEST_TRIGGER


class Runs(NamedTuple):
    starts: Array
    stops: Array
    scores: Array
    """The mean of the tokens' scores, times the fit."""
    fits: Array
    """The probability that a trigger starts and ends just here."""


def likely_runs(scores: Array, joins: Array, is_word: Array, *, floor: float) -> Runs:
    """Runs that hold a word scored `floor` or more, shortest first. They may overlap.

    `joins` holds the probability that each row continues the one before.
    """
    joined = np.append(joins, 0)
    score_sums = np.append(0, scores.cumsum(dtype=float))
    anchor_sums = np.append(0, ((scores >= floor) & is_word).cumsum())
    found = []
    starts, inside = np.arange(len(scores)), np.ones(len(scores))
    for length in range(1, LONGEST_TRIGGER + 1):
        stops = starts + length
        fit = inside * (1 - joined[starts]) * (1 - joined[stops])
        score = fit * (score_sums[stops] - score_sums[starts]) / length
        good = (anchor_sums[stops] > anchor_sums[starts]) & is_word[starts] & is_word[stops - 1]
        found.append([own[good & (score > floor / 4)] for own in (starts, stops, score, fit)])
        inside = inside * joined[stops]
        starts, inside = starts[inside > 0.01], inside[inside > 0.01]
    return Runs(*map(np.concatenate, zip(*found, strict=True)))


def best_apart(starts: Array, stops: Array, scores: Array) -> list[int]:
    """The indices of the best runs that do not overlap, in row order."""
    taken, chosen = set[int](), []
    order = np.argsort(-scores, kind="stable")
    for index, rows in zip(order.tolist(), map(range, starts[order], stops[order]), strict=True):
        if taken.isdisjoint(rows):
            taken.update(rows)
            chosen.append((rows.start, index))
    return [index for _, index in sorted(chosen)]
