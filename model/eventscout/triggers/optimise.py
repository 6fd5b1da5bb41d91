"""Gradient descent on the SS-VQ-VAE."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import torch
from torch import Tensor

from eventscout.features.space import Vectors
from eventscout.hooks import Progress
from eventscout.triggers import terms
from eventscout.triggers.ssvqvae import SSVQVAE, Inputs
from eventscout.triggers.targets import Targets

WHOLE_STEPS = 100


class Objective:
    """α·L_c + β·L_vq + γ·L_v on minibatches, with Gaussian priors on what labels move.

    L_c runs over all labelled tokens. The other two run over labelled mentions and `unlabelled`
    rows.
    """

    def __init__(
        self,
        network: SSVQVAE,
        vectors: Vectors,
        inputs: Callable[[Tensor, Tensor], Inputs],
        targets: Targets,
        unlabelled: Tensor,
    ) -> None:
        self.network, self.targets, self._inputs = network, targets, inputs
        self._vectors, settings = vectors, network.settings
        self._taught = torch.cat([vectors[rows].half() for rows in targets.rows.split(8192)])
        self._target_batches = shuffled(len(targets), settings.batch_size)
        marked = targets[targets.marked]
        self._mentions = torch.cat([marked.rows, unlabelled])
        nothing_known = marked.allowed.new_ones(len(unlabelled), marked.allowed.shape[1])
        self._mention_allowed = torch.cat([marked.allowed, nothing_known])
        self._mention_batches = shuffled(len(self._mentions), settings.mention_batch_size)
        self._size = max(len(targets), settings.batch_size)

    def __call__(self, *, whole: bool) -> Tensor:
        """The loss on the next minibatch; unless `whole`, only its L_c on labelled tokens."""
        settings = self.network.settings
        loss = settings.alpha * (self._classification() + terms.prior(self.network) / self._size)
        return loss + self._induction() if whole and len(self._mentions) else loss

    def _classification(self) -> Tensor:
        chosen = next(self._target_batches)
        batch = self.targets[chosen]
        inputs = self._inputs(batch.rows, self._taught[chosen].float())
        loss = terms.classification(self.network, inputs, batch)
        return loss / max(len(batch), 1) * len(self.targets) / self._size

    def _induction(self) -> Tensor:
        chosen = next(self._mention_batches)
        rows, allowed = self._mentions[chosen], self._mention_allowed[chosen]
        inputs, share = self._inputs(rows, self._vectors[rows]), len(self._mentions) / self._size
        return terms.induction(self.network, inputs, allowed, share) / len(rows)


def parameter_groups(network: SSVQVAE, rate: float) -> list[dict[str, Any]]:
    settings = network.settings
    # Unit vectors and the few weights in log odds live on other scales than the seen codes.
    scales = {
        "unseen_codes": 0.03,
        "autoencoder": 0.03,
        "f_c": 0.2,
        "seen_codes": 1,
        "event_direction": 1,
        "match_weight": 0.5,
    }
    # The unseen codes and the autoencoder meet only terms of small weight, and need a small
    # epsilon.
    faint = ("unseen_codes", "autoencoder")
    return [
        {
            "params": [values],
            "lr": rate * scales.get(name.split(".")[0], 4) if settings.factorised else rate,
            "eps": 1e-10 if name.startswith(faint) else settings.epsilon,
        }
        for name, values in network.named_parameters()
    ]


def optimise(objective: Objective, progress: Progress, *, whole: bool) -> None:
    """The `whole` objective goes on from a pass over L_c alone, and so takes fewer steps."""
    settings = objective.network.settings
    groups = parameter_groups(objective.network, settings.learning_rate)
    steps = settings.fewest_steps + settings.epochs * len(objective.targets) // settings.batch_size
    steps = round(0.7 * steps) if whole else steps
    # Codes that start from k-means need few steps, however many labelled tokens there are.
    turns = cycle(range(steps // WHOLE_STEPS + 1 if settings.factorised else 1))
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.98), fused=True)
    descend(optimiser, lambda: objective(whole=whole and next(turns) == 0), steps, progress)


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
