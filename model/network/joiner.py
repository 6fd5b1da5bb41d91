"""Which neighbouring tokens belong to one trigger, as in *broke out* or 袭击."""

import torch
from torch import Tensor, nn

from model.encoding.space import Vectors

HIDDEN_WIDTH = 64


class Joiner(nn.Module):
    """For a gap that touches a trigger: the log odds that the trigger runs across it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * width + 1, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, -4)

    def forward(self, gaps: Tensor) -> Tensor:
        hidden = nn.functional.dropout(self.hidden(gaps).relu(), 0.2, self.training)
        # Characters that the encoder reads as one sub-word start out joined.
        return self.output(hidden)[:, 0] + 6 * gaps[:, -1]


def gaps_before(vectors: Vectors, rows: Tensor) -> Tensor:
    """[rows, 2 × width + 1]: the tokens on both sides, and whether they share their sub-word."""
    context = vectors.table.context
    shared = (context[rows - 1] == context[rows]).all(1, keepdim=True)
    return torch.cat([vectors[rows - 1], vectors[rows], shared], dim=1)
