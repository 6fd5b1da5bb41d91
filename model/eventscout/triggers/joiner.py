"""Which neighbouring tokens belong to one trigger, as in *broke out* or 袭击."""

import torch
from torch import Tensor, nn

HIDDEN_WIDTH = 48


class Joiner(nn.Module):
    """For a gap that touches a trigger: the log odds that the trigger runs across it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sides = nn.Linear(width, 2 * HIDDEN_WIDTH)
        """What a token says of the gap after it, and of the gap before it."""
        self.output = nn.Linear(HIDDEN_WIDTH, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, -4)

    def forward(self, left: Tensor, right: Tensor, same_piece: Tensor) -> Tensor:
        """[gaps], from two tokens' `sides`. Characters of one sub-word start out joined."""
        hidden = torch.relu(left[:, :HIDDEN_WIDTH] + right[:, HIDDEN_WIDTH:])
        return self.output(nn.functional.dropout(hidden, 0.2, self.training))[:, 0] + 6 * same_piece
