"""Gradient descent on the default SS-VQ-VAE's classifier."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from eventscout.hooks import Progress
from eventscout.triggers.network import Tokens
from eventscout.triggers.ssvqvae import SSVQVAE
from eventscout.triggers.targets import Targets

RATES = {"f_c": 0.2, "seen_codes": 1, "event_direction": 1, "match_weight": 0.5}
"""As multiples of the learning rate. The few weights in log odds take four."""


def optimise(
    network: SSVQVAE, tokens: Tokens, targets: Targets, progress: Progress, *, share: float = 1
) -> None:
    """L_c on minibatches. A network that is partly trained takes a `share` of the steps."""
    if not len(targets):
        return
    settings, size = network.settings, max(len(targets), network.settings.batch_size)
    vectors = torch.cat([tokens.vectors[rows].half() for rows in targets.rows.split(8192)])
    batches = shuffled(len(targets), settings.batch_size)

    def loss() -> Tensor:
        chosen = next(batches)
        batch = targets[chosen]
        losses = network.loss(batch.inputs(tokens, vectors[chosen].float()), batch)
        return (losses @ batch.weight * len(targets) / len(batch) + network.penalty()) / size

    groups = [
        {"params": [values], "lr": settings.learning_rate * RATES.get(name.split(".")[0], 4)}
        for name, values in network.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.98), eps=settings.epsilon, fused=True)
    steps = settings.fewest_steps + settings.epochs * len(targets) // settings.batch_size
    descend(optimiser, loss, round(share * steps), progress)


def descend(
    optimiser: torch.optim.Optimizer, loss: Callable[[], Tensor], steps: int, progress: Progress
) -> None:
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=steps)
    for step in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        optimiser.step()
        schedule.step()
        progress(step + 1, steps)


def shuffled(size: int, batch_size: int) -> Iterator[Tensor]:
    """Batches of indices of even size, without end."""
    while True:
        yield from torch.randperm(size).tensor_split(max(1, round(size / batch_size)))
