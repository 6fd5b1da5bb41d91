"""Where unseen codes start, and how trained codes merge into clusters."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.arrays import Array
from eventscout.features.space import group_means

LEAST_PINNED_SHARE = 0.15
RESETTLING_PASSES = 10


def starting_groups(mentions: Tensor, triggers: Sequence[str], count: int) -> Tensor:
    """Spherical k-means that starts from the commonest triggers, and so is steady between rounds.

    A very common trigger gets further starts at random mentions, which lets its senses part.
    """
    points = normalize(mentions, dim=1)
    counts = Counter(triggers)
    numbers = {trigger: number for number, trigger in enumerate(counts)}
    trigger_of = torch.tensor([numbers[trigger] for trigger in triggers])
    means = group_means(points, trigger_of, len(numbers))
    claims = [
        (n / 8**extra, t, extra) for t, n in counts.items() for extra in range(3) if n >= 8**extra
    ]
    starts = []
    for _, trigger, extra in sorted(claims, reverse=True)[:count]:
        own = (trigger_of == numbers[trigger]).nonzero()[:, 0]
        starts.append(
            points[own[torch.randint(len(own), ())]] if extra else means[numbers[trigger]]
        )
    centres = torch.stack(starts)
    for _ in range(2):
        groups = (points @ normalize(centres, dim=1).T).argmax(1)
        centres = group_means(points, groups, len(centres))
    return groups.unique(return_inverse=True)[1]


def merge(
    centres: Tensor, sizes: Tensor, *, count: int = 1, least_affinity: float = -1
) -> list[int]:
    """Each code's group: by Ward's method on the sphere down to `count`, and then resettled.

    Sizes count by their square root, so that a common trigger does not stay alone just for being
    common. Groups whose codes have a mean cosine below `least_affinity` never merge.
    """
    weights = sizes.double().sqrt().numpy()
    unit = normalize(centres, dim=1).double().numpy()
    dots = (unit @ unit.T) * np.outer(weights, weights)
    groups = _ward(dots.copy(), weights.copy(), count, least_affinity)
    return _resettle(groups, dots, weights, least_affinity).tolist()


def _ward(dots: Array, weights: Array, count: int, least_affinity: float) -> Array:
    """`dots` and `weights` start as the codes', and become the groups'."""
    groups, alive = np.arange(len(weights)), weights > 0

    def costs(row: int) -> Array:
        cosine = dots[row] / np.sqrt(dots[row, row] * dots.diagonal()).clip(min=1e-12)
        pairs = (weights[row] * weights).clip(min=1e-12)
        cost = (1 - cosine) * pairs / (weights[row] + weights).clip(min=1e-12)
        mergeable = alive & alive[row] & (dots[row] / pairs >= least_affinity)
        mergeable[row] = False
        return np.where(mergeable, cost, np.inf)

    table = np.array([costs(row) for row in range(len(weights))])
    for _ in range(int(alive.sum()) - count):
        kept, gone = divmod(int(table.argmin()), len(table))
        if np.isinf(table[kept, gone]):
            break
        dots[kept] += dots[gone]
        dots[:, kept] += dots[:, gone]
        weights[kept] += weights[gone]
        alive[gone], groups[groups == gone] = False, kept
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = costs(kept)
    return groups


def _resettle(groups: Array, dots: Array, weights: Array, least_affinity: float) -> Array:
    """Ward never takes back an early merge. So let each code move to the group whose centre,
    without that code, is nearest. No group is emptied."""
    size, used = len(weights), weights > 0
    squares = np.bincount(groups, (dots * (groups[:, None] == groups)).sum(1), size)
    for _ in range(RESETTLING_PASSES):
        before = groups.copy()
        for code in np.argsort(-weights, kind="stable")[: used.sum()]:
            own, others = groups[code], np.arange(size) != code
            totals, shared = (np.bincount(groups, v * others, size) for v in (weights, dots[code]))
            if totals[own]:
                squares[own] -= 2 * shared[own] + dots[code, code]
                is_open = (totals > 0) & (shared >= least_affinity * weights[code] * totals)
                is_open[own] = True
                nearness = shared / np.sqrt(squares.clip(min=1e-12))
                best = groups[code] = np.where(is_open, nearness, -np.inf).argmax()
                squares[best] += 2 * shared[best] + dots[code, code]
        if (groups == before).all():
            break
    return groups


def honour_pins(
    mentions: Tensor, groups: Tensor, triggers: Sequence[str], pins: Sequence[int | None]
) -> tuple[Tensor, dict[int, int]]:
    """Part the groups wherever people have put their mentions in different clusters.

    Gives the new groups, and the cluster of each that is pinned. An unpinned mention follows the
    nearest pinned one of its group and trigger, unless those are so few as to be strays.
    """
    points, pins, peers = normalize(mentions, dim=1), list(pins), defaultdict(list)
    for index, key in enumerate(zip(groups.tolist(), triggers, strict=True)):
        peers[key].append(index)
    for own in peers.values():
        anchors = [index for index in own if pins[index]]
        if len(anchors) >= LEAST_PINNED_SHARE * len(own):
            for index, nearest in zip(
                own, (points[own] @ points[anchors].T).argmax(1), strict=True
            ):
                pins[index] = pins[index] or pins[anchors[nearest]]
    keys = [(group, pin or 0) for group, pin in zip(groups.tolist(), pins, strict=True)]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    pinned = {number: pin for (_, pin), number in numbers.items() if pin}
    return torch.tensor([numbers[key] for key in keys]), pinned
