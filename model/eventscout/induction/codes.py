"""Vector quantisation of the mentions of no seen type."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.features.space import group_means

LEAST_PINNED_SHARE = 0.15
LLOYD_STEPS = 2


def nearest_codes(mentions: Tensor, triggers: Sequence[str], count: int) -> Tensor:
    """Each mention's code, by Lloyd's steps, which minimise L_vq exactly for each side in turn.

    Codes start at the commonest triggers, and so are steady between rounds. A very common trigger
    gets further starts along the directions in which its mentions differ most, so its senses part.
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
        number = numbers[trigger]
        starts.append(_far_side(points[trigger_of == number], extra) if extra else means[number])
    centres = torch.stack(starts)
    for _ in range(LLOYD_STEPS):
        groups = (points @ normalize(centres, dim=1).T).argmax(1)
        centres = group_means(points, groups, len(centres))
    return groups.unique(return_inverse=True)[1]


def _far_side(points: Tensor, component: int) -> Tensor:
    """The mean of the fewer points on one side of a principal component, counted from one."""
    centred = points - points.mean(0)
    places = torch.pca_lowrank(centred, q=component + 2, center=False)[0][:, component - 1]
    side = places > 0 if (places > 0).sum() <= (places < 0).sum() else places < 0
    return points[side if side.any() else ~side].mean(0)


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
