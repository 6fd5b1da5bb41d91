"""Merging codes into clusters."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.arrays import Array
from eventscout.induction.autoencoder import LinearVAE

RESETTLING_PASSES = 10
SIZE_POWER, FIT_POWER = 0.3, 0.6
"""A code weighs its size to these powers, in merging and in fitting the autoencoder. At its full
size, a trigger would be left alone just for being common."""
LATENT_SHARE = 0.6
REPELLING = -1e9


def group_codes(
    profiles: Tensor,
    sizes: Tensor,
    latent_width: int,
    *,
    count: int = 1,
    least_affinity: float = -np.inf,
    apart: Sequence[tuple[int, int]] = (),
) -> list[int]:
    """Each code's group. Its latent and its profile say which to merge first, and the profiles
    alone when to stop. A `latent_width` of zero leaves the latents out."""
    profiles, used = normalize(profiles), sizes > 0
    autoencoder = LinearVAE.fit(profiles[used], sizes[used] ** FIT_POWER, latent_width)
    centred = normalize(profiles - autoencoder.mean)
    latents = normalize(autoencoder.encode(profiles)) * bool(latent_width)
    points = torch.cat([latents * LATENT_SHARE**0.5, centred * (1 - LATENT_SHARE) ** 0.5], dim=1)
    return merge(points, centred, sizes, count=count, least_affinity=least_affinity, apart=apart)


def merge(
    points: Tensor,
    profiles: Tensor,
    sizes: Tensor,
    *,
    count: int = 1,
    least_affinity: float = -np.inf,
    apart: Sequence[tuple[int, int]] = (),
) -> list[int]:
    """By Ward's method on the sphere of the `points` down to `count`, and then resettled.

    Groups whose `profiles` have a mean cosine below `least_affinity` never merge. Given any such
    limit, nor do those that hold a pair of codes which is `apart`.
    """
    weights = sizes.double().numpy() ** SIZE_POWER
    dots, affinities = (
        (unit @ unit.T).double().numpy() * np.outer(weights, weights)
        for unit in map(normalize, (points, profiles))
    )
    for one, other in apart:
        affinities[one, other] = affinities[other, one] = REPELLING
    groups = _ward(dots.copy(), affinities.copy(), weights.copy(), count, least_affinity)
    return _resettle(groups, dots, affinities, weights, least_affinity).tolist()


def _ward(dots: Array, affinities: Array, weights: Array, count: int, least: float) -> Array:
    """The arrays start as the codes', and become the groups'."""
    groups, alive = np.arange(len(weights)), weights > 0

    def costs(row: int) -> Array:
        cosine = dots[row] / np.sqrt(dots[row, row] * dots.diagonal()).clip(min=1e-12)
        pairs = (weights[row] * weights).clip(min=1e-12)
        cost = (1 - cosine) * pairs / (weights[row] + weights).clip(min=1e-12)
        mergeable = alive & alive[row] & (affinities[row] / pairs >= least)
        mergeable[row] = False
        return np.where(mergeable, cost, np.inf)

    table = np.array([costs(row) for row in range(len(weights))])
    for _ in range(int(alive.sum()) - count):
        kept, gone = divmod(int(table.argmin()), len(table))
        if np.isinf(table[kept, gone]):
            break
        for sums in (dots, affinities):
            sums[kept] += sums[gone]
            sums[:, kept] += sums[:, gone]
        weights[kept] += weights[gone]
        alive[gone], groups[groups == gone] = False, kept
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = costs(kept)
    return groups


def _resettle(groups: Array, dots: Array, affinities: Array, weights: Array, least: float) -> Array:
    """Ward never takes back an early merge. So let each code move to the group whose centre,
    without that code, is nearest. No group is emptied."""
    size, used = len(weights), weights > 0
    squares = np.bincount(groups, (dots * (groups[:, None] == groups)).sum(1), size)
    for _ in range(RESETTLING_PASSES):
        before = groups.copy()
        for code in np.argsort(-weights, kind="stable")[: used.sum()]:
            own, others = groups[code], np.arange(size) != code
            totals, shared, alike = (
                np.bincount(groups, v * others, size)
                for v in (weights, dots[code], affinities[code])
            )
            if totals[own]:
                squares[own] -= 2 * shared[own] + dots[code, code]
                is_open = (totals > 0) & (alike / (weights[code] * totals).clip(min=1e-12) >= least)
                is_open[own] = True
                nearness = shared / np.sqrt(squares.clip(min=1e-12))
                best = groups[code] = np.where(is_open, nearness, -np.inf).argmax()
                squares[best] += 2 * shared[best] + dots[code, code]
        if (groups == before).all():
            break
    return groups
