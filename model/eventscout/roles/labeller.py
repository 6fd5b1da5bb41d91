"""The pipeline's last component, which gives each trigger its arguments."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import torch
from pydantic import BaseModel
from torch import Tensor

from eventscout.data.corpus import Argument, Event
from eventscout.features.batch import Batch
from eventscout.features.table import TokenTable
from eventscout.roles.network import IMPOSSIBLE, RoleNetwork
from eventscout.roles.windows import EXTRA_WIDTH, Window, WindowTokens, window_of

WINDOWS_AT_ONCE = 64
THRESHOLD = 0.35
"""For extraction."""
LEAST_WORTH_SHOWING = 0.35
"""For annotators, of an argument's probability times its trigger's."""

RoleName = tuple[str, str | None]
"""A role, and the label of its span in a project that has both."""


class RoleConfig(BaseModel):
    roles: list[RoleName]
    by_type: dict[str, list[int]]
    """The roles that each type can have."""
    longest: int
    """In tokens: the longest argument that can be found."""
    least_shown: float = 0.5
    """For annotators, of an argument's own probability."""


class RoleLabeller:
    def __init__(self, config: RoleConfig, width: int) -> None:
        self.config, self.columns = config, {name: n for n, name in enumerate(config.by_type)}
        self._allowed = list(config.by_type.values())
        self.network = RoleNetwork(
            width=width + EXTRA_WIDTH,
            types=len(config.by_type),
            roles=len(config.roles),
            longest=config.longest,
        ).eval()

    @classmethod
    def restore(cls, config: RoleConfig, weights: dict[str, Tensor], width: int) -> Self:
        labeller = cls(config, width)
        labeller.network.load_state_dict(weights)
        return labeller

    def saved(self) -> tuple[RoleConfig, dict[str, Tensor]]:
        return self.config, self.network.state_dict()

    @torch.no_grad()
    def __call__(self, batch: Batch) -> None:
        """Arguments that an event has already are kept, and so are their roles and words."""
        todo = [
            (window_of(batch.table, rows, self.columns[event.type]), prediction.events, index)
            for text, prediction in enumerate(batch.predictions)
            for index, event in enumerate(prediction.events)
            if event.type in self.columns and (rows := batch.table.rows(text, event))
        ]
        if not todo:
            return
        todo.sort(key=lambda own: len(own[0].rows))
        tokens = WindowTokens(batch.vectors, [window for window, _, _ in todo])
        for first in range(0, len(todo), WINDOWS_AT_ONCE):
            part = todo[first : first + WINDOWS_AT_ONCE]
            windows = [window for window, _, _ in part]
            found = self._spans(self.logits(tokens, windows).sigmoid(), windows, batch.table)
            for number, (_, events, index) in enumerate(part):
                event = events[index]
                least = max(self.config.least_shown, LEAST_WORTH_SHOWING / (event.score or 1))
                least *= batch.for_annotators
                events[index] = _with_arguments(event, [a for p, a in found[number] if p >= least])

    def logits(self, tokens: WindowTokens, windows: Sequence[Window]) -> Tensor:
        """[windows, starts, the roles of the window's type, lengths]"""
        allowed = [self._allowed[window.column] for window in windows]
        most = max(map(len, allowed))
        roles = torch.tensor([own + [-1] * (most - len(own)) for own in allowed])
        logits = self.network(tokens.inputs(windows), roles.clamp(min=0))
        return logits.masked_fill(roles[:, None, :, None] < 0, IMPOSSIBLE)

    def _spans(
        self, probabilities: Tensor, windows: Sequence[Window], table: TokenTable
    ) -> dict[int, list[tuple[float, Argument]]]:
        """For each window, the spans above the threshold, likeliest first."""
        likely, result = probabilities >= THRESHOLD, defaultdict(list)
        pairs = zip(probabilities[likely].tolist(), likely.nonzero().tolist(), strict=True)
        for probability, (number, offset, slot, length) in sorted(pairs, reverse=True):
            window = windows[number]
            _, start, end = table.locate(window.rows[offset : offset + length + 1])
            role, label = self.config.roles[self._allowed[window.column][slot]]
            result[number].append(
                (probability, Argument(role=role, label=label, start=start, end=end))
            )
        return result


def _with_arguments(event: Event, offered: Sequence[Argument]) -> Event:
    """Two spans of one role never overlap."""
    kept = list(event.arguments)
    for argument in offered:
        is_taken = any(
            argument.role == own.role or argument.overlaps(own) for own in event.arguments
        )
        if not is_taken and not any(
            argument.role == own.role and argument.overlaps(own) for own in kept
        ):
            kept.append(argument)
    return event.model_copy(
        update={"arguments": tuple(sorted(kept, key=lambda a: (a.start, a.role)))}
    )
