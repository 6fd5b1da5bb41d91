"""The tokens around a trigger in which its arguments are sought, as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from eventscout.features.space import Vectors
from eventscout.features.table import CUES, TokenTable

BEFORE, AFTER = 12, 6
"""How many tokens of the neighbouring sentences are read."""
REACH = 50
"""The most tokens that are read on either side of the trigger."""
VECTOR_SCALE = 6
_CUES = [
    CUES[name] for name in ("candidate", "verb", "event_noun", "past", "progressive", "capital")
]
EXTRA_WIDTH = len(_CUES) + 1


class Window(NamedTuple):
    rows: range
    trigger: range
    column: int
    """The trigger's type."""


class Inputs(NamedTuple):
    """Windows, padded to one length."""

    tokens: Tensor
    """[windows, length, width]"""
    mask: Tensor
    distances: Tensor
    """From the trigger, whose own tokens have 0."""
    elsewhere: Tensor
    """Whether the token is in another sentence."""
    columns: Tensor


def window_of(table: TokenTable, trigger: range, column: int) -> Window:
    sentence = table.sentences[table.sentence_of[trigger.start]]
    text = table.rows(int(table.text_of[trigger.start]))
    start = max(text.start, sentence.start - BEFORE, trigger.start - REACH)
    stop = min(text.stop, max(sentence.stop, trigger.stop) + AFTER, trigger.stop + REACH)
    return Window(range(start, stop), trigger, column)


class WindowTokens:
    """The vectors of some windows' tokens, each worked out once."""

    def __init__(self, vectors: Vectors, windows: Sequence[Window]) -> None:
        table = self._table = vectors.table
        is_read = torch.zeros(len(table), dtype=torch.bool)
        for window in windows:
            is_read[window.rows.start : window.rows.stop] = True
        self._place_of, parts = is_read.cumsum(0) - 1, []
        for rows in is_read.nonzero()[:, 0].split(8192):
            extra = [table.cues[rows][:, _CUES], table.is_punctuation[rows, None]]
            parts.append(torch.cat([VECTOR_SCALE * vectors[rows], *extra], dim=1).half())
        self._tokens = torch.cat(parts)

    def inputs(self, windows: Sequence[Window]) -> Inputs:
        bounds = [(w.rows.start, w.rows.stop, w.trigger.start, w.trigger.stop - 1) for w in windows]
        start, stop, first, last = torch.tensor(bounds).T[..., None]
        rows = start + torch.arange(int((stop - start).max()))
        mask, sentence_of = rows < stop, self._table.sentence_of
        rows = torch.where(mask, rows, start)
        return Inputs(
            self._tokens[self._place_of[rows]].float(),
            mask,
            (rows - last).clamp(min=0) + (rows - first).clamp(max=0),
            sentence_of[rows] != sentence_of[first],
            torch.tensor([window.column for window in windows]),
        )
