"""Gradient descent on an encoder and a head together, both on the encoder's device."""

import logging
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from eventscout.errors import EventscoutError
from eventscout.features.encoder import Encoder
from eventscout.features.pieces import Window
from eventscout.features.table import TokenTable
from eventscout.hooks import Progress
from eventscout.settings import Tuning
from eventscout.training.heads import Head

log = logging.getLogger(__name__)

SORTED_BATCHES = 20
"""Sentences are sorted by length within runs of this many batches, so batches still vary."""


class Tuner:
    def __init__(
        self, encoder: Encoder, head: Head, table: TokenTable, tuning: Tuning, seed: int
    ) -> None:
        """The encoder must be float32, and is changed in place."""
        self.encoder, self.head, self.tuning, self._seed = encoder, head, tuning, seed
        self._offsets, self._passes = table.offsets, tuning.accumulation
        windows = encoder.windows(table.texts, table.tokens)
        self._windows = [own for own in windows if head.weights[self._rows([own])].any()]
        self._steps = math.ceil(len(self._windows) / tuning.batch_size)
        self.modules = nn.ModuleDict({"encoder": encoder.layers, "head": head}).to(encoder.device)

        # Lemma vectors come from the input embeddings, and must stay as they are.
        transformer = encoder.layers.transformer
        transformer.get_input_embeddings().requires_grad_(False)
        self._weights = [p for p in transformer.parameters() if p.requires_grad]
        rate = tuning.learning_rate * 384 / transformer.config.hidden_size
        self._rates = min(rate, 1e-3), tuning.head_rate
        groups = [{"params": self._weights}, {"params": list(head.parameters())}]
        self.optimiser = torch.optim.AdamW(groups, fused=True)
        self._precision = _precision_on(encoder.device)
        self._scaler = torch.GradScaler(
            encoder.device.type, enabled=self._precision == torch.float16
        )

    def run_epoch(self, epoch: int, progress: Progress) -> None:
        """`epoch` counts from 0, and alone decides the order and the learning rate."""
        torch.manual_seed(self._seed + epoch)
        total, warm_up = self.tuning.epochs * self._steps, self.tuning.warm_up
        self.modules.train()
        for step, batch in enumerate(self._batches(), epoch * self._steps):
            share = min((step + 1) / (warm_up * total), (1 - step / total) / (1 - warm_up), 1)
            for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * share
            while not self._gather_gradients(batch):
                self._passes *= 2
                log.warning("Out of memory: going on with %d passes a step", self._passes)
            self._scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(self._weights, 1)
            self._scaler.step(self.optimiser)
            self._scaler.update()
            progress(step + 1, total)
        self.optimiser.zero_grad()
        self.modules.eval()

    def _batches(self) -> list[list[Window]]:
        order = [self._windows[index] for index in torch.randperm(len(self._windows)).tolist()]
        size, batches = self.tuning.batch_size, []
        for start in range(0, len(order), size * SORTED_BATCHES):
            run = order[start : start + size * SORTED_BATCHES]
            run.sort(key=lambda window: len(window.parts[0].pieces))
            batches += [run[first : first + size] for first in range(0, len(run), size)]
        return [batches[index] for index in torch.randperm(len(batches)).tolist()]

    def _gather_gradients(self, batch: list[Window]) -> bool:
        """False if memory ran out, and smaller passes may do."""
        self.optimiser.zero_grad()
        size = math.ceil(len(batch) / self._passes)
        try:
            for start in range(0, len(batch), size):
                loss = self._loss(batch[start : start + size]) / self.tuning.batch_size
                torch.autograd.backward(self._scaler.scale(loss))
        except RuntimeError as error:
            if "out of memory" not in str(error) and "allocate memory" not in str(error):
                raise
            if size == 1:
                raise EventscoutError(
                    f"Even one sentence does not fit the memory of the {self.encoder.device.type} "
                    "device: free some, or use a smaller encoder."
                ) from None
            return False
        return True

    def _loss(self, windows: list[Window]) -> Tensor:
        device, is_mixed = self.encoder.device, self._precision != torch.float32
        with torch.autocast(device.type, self._precision, enabled=is_mixed):
            states = self.encoder.states(windows)
        loss: Tensor = self.head(states, self._rows(windows).to(device))
        return loss

    def _rows(self, windows: Sequence[Window]) -> Tensor:
        return torch.cat([torch.tensor(w.tokens) + self._offsets[w.text] for w in windows])


def _precision_on(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it."""
    if device.type == "cuda":
        is_wide = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_wide else torch.float16
    is_quick = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if is_quick else torch.float32
