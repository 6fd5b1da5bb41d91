"""Which neighbouring tokens belong to one trigger, as in *broke out* or 袭击."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from eventscout.features.space import Vectors
from eventscout.features.table import TokenTable
from eventscout.triggers.optimise import descend, shuffled

HIDDEN_WIDTH = 48
BOUND_ODDS = 6
"""What a gap gains inside one sub-word, or inside a phrase of the schema."""


class Gaps(NamedTuple):
    """Gaps that touch a labelled trigger."""

    left: Tensor
    right: Tensor
    bound: Tensor
    joined: Tensor


class Joiner(nn.Module):
    """For a gap that touches a trigger: the log odds that the trigger runs across it."""

    def __init__(self, width: int, phrases: Sequence[tuple[str, ...]] = ()) -> None:
        super().__init__()
        self.phrases = list(phrases)
        self.sides = nn.Linear(width, 2 * HIDDEN_WIDTH)
        """What a token says of the gap after it, and of the gap before it."""
        self.output = nn.Linear(HIDDEN_WIDTH, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, -4)
        self.eval()

    def forward(self, left: Tensor, right: Tensor, bound: Tensor) -> Tensor:
        """[gaps], from two tokens' `sides`."""
        hidden = torch.relu(left[:, :HIDDEN_WIDTH] + right[:, HIDDEN_WIDTH:])
        dropped = nn.functional.dropout(hidden, 0.2, self.training)
        return self.output(dropped)[:, 0] + BOUND_ODDS * bound

    def bound(self, table: TokenTable) -> Tensor:
        """[rows]: whether the gap before each starts out joined."""
        pairs = {pair for phrase in self.phrases for pair in pairwise(phrase)}
        if not pairs:
            return table.same_piece
        lemmas = [table.lemmas[lemma] for lemma in table.lemma_of.tolist()]
        inside = [pair in pairs for pair in pairwise(["", *lemmas])]
        return table.same_piece | torch.tensor(inside, dtype=torch.bool)

    def gaps(self, vectors: Vectors, triggers: Sequence[range]) -> Gaps:
        table = vectors.table
        gaps = {row: 0.0 for own in triggers for row in (own.start, own.stop)}
        gaps |= {row: 1.0 for own in triggers for row in own[1:]}
        gaps = {row: own for row, own in gaps.items() if row < len(table) and table.follows[row]}
        rows, joined = torch.tensor(list(gaps), dtype=torch.long), torch.tensor([*gaps.values()])
        return Gaps(vectors[rows - 1], vectors[rows], self.bound(table)[rows], joined)

    def fit(self, parts: Iterable[Gaps]) -> None:
        left, right, bound, joined = map(torch.cat, zip(*parts, strict=True))
        if not joined.any() and not bound.any():
            return
        # From zero, a first batch without a phrase would turn every hidden unit against joining.
        nn.init.constant_(self.output.weight[:, ::2], 0.1)
        batches = shuffled(len(joined), 128)

        def loss() -> Tensor:
            chosen = next(batches)
            logits = self(self.sides(left[chosen]), self.sides(right[chosen]), bound[chosen])
            return nn.functional.binary_cross_entropy_with_logits(logits, joined[chosen])

        optimiser = torch.optim.AdamW(self.parameters(), lr=0.01, weight_decay=0.1, fused=True)
        self.train()
        descend(optimiser, loss, 40 + min(len(joined) // 50, 160), lambda *_: None)
        self.eval()
