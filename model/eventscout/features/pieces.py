"""Texts as the encoder reads them: windows of sub-words, with the sub-words of each token."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from eventscout.arrays import Array
from eventscout.data.tokens import Range, windows


class Part(NamedTuple):
    pieces: list[int]
    inside: Array
    """[the window's tokens, pieces]: whether the piece lies in the token."""


class Window(NamedTuple):
    text: int
    tokens: range
    parts: list[Part]
    """One, unless the window has more sub-words than the encoder can read at once."""


def cut(tokenizer: Tokenizer, texts: Sequence[str], tokens: Sequence[list[Range]]) -> list[Window]:
    result = [
        Window(n, own, []) for n, text in enumerate(texts) for own in windows(text, tokens[n])
    ]
    if not result:
        return []
    spans = [np.array(tokens[w.text][w.tokens.start : w.tokens.stop]) for w in result]
    passages = [texts[w.text][own[0, 0] : own[-1, 1]] for w, own in zip(result, spans, strict=True)]
    for window, own, whole in zip(result, spans, tokenizer.encode_batch(passages), strict=True):
        own = own - own[0, 0]
        for part in (whole, *whole.overflowing):
            start, end = np.array(part.offsets).T
            window.parts.append(
                Part(part.ids, (start < own[:, 1:]) & (end > own[:, :1]) & (end > start))
            )
    return result


def by_length(todo: Sequence[Window], pieces_per_batch: int) -> Iterator[list[Window]]:
    """Batches that need little padding."""
    order, start = sorted(todo, key=lambda window: -len(window.parts[0].pieces)), 0
    while start < len(order):
        size = max(1, pieces_per_batch // len(order[start].parts[0].pieces))
        yield order[start : start + size]
        start += size


def summed(window: Window, states: Iterator[Array]) -> Array:
    """[the window's tokens, width], from the next states, which are those of its parts.

    A matrix product would wake BLAS's own threads, which take the encoder's cores.
    """
    sums = None
    for (_, inside), own in zip(window.parts, states, strict=False):
        first, count = inside.argmax(1), inside.sum(1)
        part = own[first]
        part[count == 0] = 0
        for token in (count > 1).nonzero()[0].tolist():
            part[token] = own[inside[token]].sum(0)
        sums = part if sums is None else sums + part
    return np.asarray(sums)


def token_states(layers: torch.nn.Module, batch: Sequence[Window], padding: int) -> Tensor:
    """[the batch's tokens, width]: the sum of the states of each token's sub-words."""
    parts = [part for window in batch for part in window.parts]
    ids = np.full((len(parts), max(len(part.pieces) for part in parts)), padding)
    inside = np.zeros((len(parts), max(len(w.tokens) for w in batch), ids.shape[1]), np.float32)
    mask, targets, first, row = np.zeros_like(ids), np.full(inside.shape[:2], -1), 0, 0
    for window in batch:
        count = len(window.tokens)
        for part in window.parts:
            ids[row, : len(part.pieces)], mask[row, : len(part.pieces)] = part.pieces, 1
            inside[row, :count, : len(part.pieces)] = part.inside
            targets[row, :count] = range(first, first + count)
            row += 1
        first += count
    device = next(layers.parameters()).device
    ids_, mask_, inside_, targets_ = (
        torch.from_numpy(a).to(device) for a in (ids, mask, inside, targets)
    )
    sums = (inside_ @ layers(ids_, mask_)).float()[targets_ >= 0]
    return sums.new_zeros(first, sums.shape[1]).index_add(0, targets_[targets_ >= 0], sums)
