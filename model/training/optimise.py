"""Gradient descent on the SS-VQ-VAE and on the joiner."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from model.encoding.space import Vectors
from model.encoding.table import CUES
from model.hooks import Progress
from model.network import losses
from model.network.joiner import Joiner
from model.network.ssvqvae import NONE, SSVQVAE, UNSEEN, Inputs
from model.training.lessons import Example, Lessons

UNMARKED_EVENT_WEIGHT = 0.3
SEEN_EVENT_WEIGHT = 0.3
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
        lessons: Lessons,
        unlabelled: Tensor,
    ) -> None:
        self.network, self.lessons, self._inputs = network, lessons, inputs
        self._vectors, settings = vectors, network.settings
        self._taught = torch.cat([vectors[rows].half() for rows in lessons.rows.split(8192)])
        self._lesson_batches = shuffled(len(lessons), settings.batch_size)
        marked = lessons[lessons.marked]
        self._mentions = torch.cat([marked.rows, unlabelled])
        nothing_known = marked.allowed.new_ones(len(unlabelled), marked.allowed.shape[1])
        self._mention_allowed = torch.cat([marked.allowed, nothing_known])
        self._mention_batches = shuffled(len(self._mentions), settings.mention_batch_size)
        self._size = max(len(lessons), settings.batch_size)

    def __call__(self, *, whole: bool) -> Tensor:
        """The loss on the next minibatch; unless `whole`, only its L_c on labelled tokens."""
        settings = self.network.settings
        loss = settings.alpha * (self._classification() + self._prior() / self._size)
        return loss + self._induction() if whole and len(self._mentions) else loss

    def _classification(self) -> Tensor:
        chosen = next(self._lesson_batches)
        batch = self.lessons[chosen]
        inputs = self._inputs(batch.rows, self._taught[chosen].float())
        # A person may mark an unseen event anywhere, whatever the lexicon says.
        inputs.cues[batch.marked & batch.allowed[:, UNSEEN], CUES["candidate"]] = 1
        classes = self.network.classes(inputs)
        if self.network.settings.factorised:
            loss = losses.cross_entropy(classes, batch.allowed) + self._eventness(inputs, batch)
        else:
            # As published, an unmarked word is "none", and D_u meets only the margin.
            batch.allowed[:, UNSEEN] = False
            loss = losses.cross_entropy(classes, batch.allowed) * batch.allowed.any(1)
        return (loss * batch.weight).sum() / max(len(batch), 1) * len(self.lessons) / self._size

    def _eventness(self, inputs: Inputs, batch: Lessons) -> Tensor:
        """Mentions of seen types show what events look like; unmarked words keep their prior."""
        logits = self.network.eventness(inputs)
        seen = batch.marked & ~batch.allowed[:, UNSEEN]
        unmarked = batch.allowed[:, NONE] & batch.allowed[:, UNSEEN]
        target = torch.where(seen, 1, (inputs.cues @ self.network.event_prior).sigmoid())
        weight = SEEN_EVENT_WEIGHT * seen + UNMARKED_EVENT_WEIGHT * unmarked
        loss = binary_cross_entropy_with_logits(logits, target, reduction="none")
        return loss * weight * inputs.cues[:, CUES["candidate"]]

    def _induction(self) -> Tensor:
        network, settings = self.network, self.network.settings
        chosen = next(self._mention_batches)
        rows, allowed = self._mentions[chosen], self._mention_allowed[chosen]
        inputs = self._inputs(rows, self._vectors[rows])
        inputs.cues[:, CUES["candidate"]] = 1
        log_y, split = network(inputs), len(network.seen_codes)
        labelled = ~allowed[:, UNSEEN]
        unseen = allowed[:, UNSEEN] & ~allowed[:, NONE]
        own_code = allowed.int().argmax(1)

        y = pad(log_y[unseen].exp(), (0, 1))  # The zero stands in when there is no unseen code.
        ruled_out = ~allowed[unseen, :UNSEEN]
        loss = settings.alpha * losses.margin(y[:, :split] * ruled_out, y[:, split:]).sum()
        loss = loss * len(self._mentions) / self._size
        if settings.beta:
            # "None" is a threshold more than a place when y is factorised, so it draws no mention.
            skip = int(settings.factorised)
            picked = torch.where(labelled, own_code, log_y[:, skip:].argmax(1) + skip)
            codes = network.scale(network.codebook[picked])
            terms = losses.quantisation(network.embed(inputs.vectors), codes)
            loss = loss + settings.beta * terms.sum()
        if settings.gamma:
            costs = network.autoencoder(inputs.vectors)
            bounds = torch.where(
                labelled,
                losses.labelled_bound(costs, own_code),
                losses.unlabelled_bound(costs, log_y),
            )
            loss = loss + settings.gamma * bounds.sum()
        return loss / len(rows)

    def _prior(self) -> Tensor:
        network, settings = self.network, self.network.settings
        if not settings.factorised:
            return torch.zeros(())
        precisions = [
            (network.seen_codes, settings.code_decay),
            (network.event_direction, 0.3),
            (network.type_bias, 1),
            (network.shared_bias, 0.2),
            (network.cue_weights, 1),
            (network.name_weights, 1),
            *((change, 30) for change in network.f_c.parameters()),
        ]
        return torch.stack([0.5 * p * values.square().sum() for values, p in precisions]).sum()


def optimise(objective: Objective, progress: Progress, *, whole: bool) -> None:
    """The `whole` objective goes on from a pass over L_c alone, and so takes fewer steps."""
    network, settings = objective.network, objective.network.settings
    rate = settings.learning_rate
    # Unit vectors and the few weights in log odds live on other scales than the seen codes.
    scales = {
        "unseen_codes": 0.03,
        "autoencoder": 0.03,
        "f_c": 0.2,
        "seen_codes": 1,
        "event_direction": 1,
    }
    # The unseen codes and the autoencoder meet only terms of small weight, and need a small
    # epsilon.
    faint = ("unseen_codes", "autoencoder")
    groups = [
        {
            "params": [values],
            "lr": rate * scales.get(name.split(".")[0], 4) if settings.factorised else rate,
            "eps": 1e-10 if name.startswith(faint) else settings.epsilon,
        }
        for name, values in network.named_parameters()
    ]
    steps = settings.fewest_steps + settings.epochs * len(objective.lessons) // settings.batch_size
    steps = round(0.7 * steps) if whole else steps
    # Codes that start from k-means need few steps, however many labelled tokens there are.
    turns = cycle(range(steps // WHOLE_STEPS + 1 if settings.factorised else 1))
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.98), fused=True)
    _descend(optimiser, lambda: objective(whole=whole and next(turns) == 0), steps, progress)


def fit_joiner(vectors: Vectors, examples: Sequence[Example]) -> Joiner:
    joiner, table = Joiner(vectors.space.width), vectors.table
    gaps = {row: 0.0 for e in examples for row in (e.rows.start, e.rows.stop)}
    gaps |= {row: 1.0 for e in examples for row in e.rows[1:]}
    gaps = {row: joined for row, joined in gaps.items() if row < len(table) and table.follows[row]}
    if any(gaps.values()):
        rows = torch.tensor(list(gaps))
        left, right, same_piece = vectors[rows - 1], vectors[rows], table.same_piece[rows]
        target, batches = torch.tensor(list(gaps.values())), shuffled(len(gaps), 128)

        def loss() -> Tensor:
            chosen = next(batches)
            logits = joiner(
                joiner.sides(left[chosen]), joiner.sides(right[chosen]), same_piece[chosen]
            )
            return binary_cross_entropy_with_logits(logits, target[chosen])

        optimiser = torch.optim.AdamW(joiner.parameters(), lr=0.01, weight_decay=0.1, fused=True)
        _descend(optimiser, loss, 40 + min(len(gaps) // 50, 160), lambda *_: None)
    return joiner.eval()


def _descend(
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
