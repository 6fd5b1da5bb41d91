"""Fitting the role head to the arguments that people gave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from eventscout.data.corpus import Document, Event, Source
from eventscout.features.space import Vectors
from eventscout.features.table import TokenTable
from eventscout.hooks import Progress
from eventscout.roles.labeller import RoleConfig, RoleLabeller, RoleName
from eventscout.roles.windows import REACH, Window, WindowTokens, window_of
from eventscout.settings import Settings

BATCH_SIZE = 16
WARM_UP_STEPS = 10
SLOW = {"tokens": 0.2, "role_words": 0.2, "trigger": 0.2}
"""The layers that read wide inputs take this share of the learning rate."""


class Instance(NamedTuple):
    window: Window
    spans: list[tuple[int, int, int]]
    """Each argument's place in the labeller's logits."""


def fit_roles(
    documents: Sequence[Document],
    vectors: Vectors,
    types: Sequence[str],
    settings: Settings,
    progress: Progress,
    start: Mapping[str, Tensor],
) -> RoleLabeller | None:
    """None if no argument is labelled. `documents` are the texts of `vectors`, and `start`
    holds any weights to begin from."""
    table = vectors.table
    labelled = [
        (text, e)
        for text, e in labelled_with_roles(documents)
        if e.type in types and table.rows(text, e)
    ]
    by_type: dict[str, set[RoleName]] = defaultdict(set)
    lengths = []
    for text, event in labelled:
        for argument in event.arguments:
            by_type[event.type].add((argument.role, argument.label))
            lengths.append(len(table.rows(text, argument)))
    if not lengths:
        return None
    roles = sorted({role for own in by_type.values() for role in own}, key=str)
    config = RoleConfig(
        roles=roles,
        by_type={name: sorted(map(roles.index, own)) for name, own in sorted(by_type.items())},
        longest=min(REACH, int(np.percentile(lengths, 99)) + 4),
    )
    labeller = RoleLabeller(config, vectors.space.width)
    labeller.network.load_state_dict(start, strict=False)
    instances = instances_of(labelled, labeller, table)
    optimise(
        labeller,
        WindowTokens(vectors, [own.window for own in instances]),
        instances,
        settings,
        progress,
    )
    return labeller


def instances_of(
    labelled: Iterable[tuple[int, Event]], labeller: RoleLabeller, table: TokenTable
) -> list[Instance]:
    """Of the types and roles that the labeller has."""
    config, instances = labeller.config, []
    for text, event in labelled:
        if event.type not in config.by_type or not (trigger := table.rows(text, event)):
            continue
        window, spans = window_of(table, trigger, labeller.columns[event.type]), set()
        slots = {config.roles[role]: slot for slot, role in enumerate(config.by_type[event.type])}
        for argument in event.arguments:
            rows, slot = table.rows(text, argument), slots.get((argument.role, argument.label))
            fits = (
                0 < len(rows) <= config.longest
                and rows[0] in window.rows
                and rows[-1] in window.rows
            )
            if fits and slot is not None:
                spans.add((rows.start - window.rows.start, slot, len(rows) - 1))
        instances.append(Instance(window, sorted(spans)))
    return instances


def labelled_with_roles(documents: Sequence[Document]) -> Iterator[tuple[int, Event]]:
    """Each event with its text's number. A text with no argument at all may be older than the
    project's roles, and must not teach that its events have none."""
    for text, document in enumerate(documents):
        events = [event for event in document.events or () if event.is_confirmed]
        if any(event.arguments for event in events):
            settled = (event for event in events if not event.disputed)
            yield from ((text, e) for e in settled if e.arguments or e.source != Source.VERDICT)


def optimise(
    labeller: RoleLabeller,
    tokens: WindowTokens,
    instances: Sequence[Instance],
    settings: Settings,
    progress: Progress,
    warm_up: int = WARM_UP_STEPS,
) -> None:
    """Binary cross-entropy on every span and role."""
    network = labeller.network.train()
    epochs = settings.role_epochs * len(instances) // BATCH_SIZE
    steps = min(
        settings.most_role_steps, min(settings.fewest_role_steps, 40 + 20 * len(instances)) + epochs
    )
    groups = [
        {"params": [values], "lr": settings.role_rate * SLOW.get(name.split(".")[0], 1)}
        for name, values in network.named_parameters()
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps)
    )
    for step, batch in zip(range(steps), _batches(instances), strict=False):
        logits = labeller.logits(tokens, [own.window for own in batch])
        gold = torch.tensor(
            [(n, *span) for n, own in enumerate(batch) for span in own.spans], dtype=torch.long
        )
        loss = softplus(logits).sum() - logits[tuple(gold.view(-1, 4).T)].sum()
        optimiser.zero_grad()
        torch.autograd.backward(loss / BATCH_SIZE)
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        schedule.step()
        progress(step + 1, steps)
    network.eval()


def _batches(instances: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Of windows that are roughly as long as each other, without end."""
    lengths = torch.tensor([len(own.window.rows) for own in instances])
    while True:
        parts = (
            (lengths + 12 * torch.rand(len(lengths)))
            .argsort()
            .tensor_split(max(1, round(len(lengths) / BATCH_SIZE)))
        )
        for number in torch.randperm(len(parts)).tolist():
            yield [instances[index] for index in parts[number].tolist()]
