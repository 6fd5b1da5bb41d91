"""Gradient descent on an encoder and an SS-VQ-VAE together.

The encoder runs on the best device, in mixed precision on CUDA. The network is small, and stays
on the CPU.
"""

import logging
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from eventscout.data.corpus import Document
from eventscout.errors import EventscoutError
from eventscout.features.pieces import Window
from eventscout.hooks import Progress
from eventscout.pipeline import Pipeline
from eventscout.settings import Tuning
from eventscout.triggers import terms
from eventscout.triggers.optimise import parameter_groups
from eventscout.triggers.ssvqvae import UNSEEN
from eventscout.triggers.targets import targets_in

log = logging.getLogger(__name__)

SORTED_BATCHES = 20
"""Sentences are sorted by length within runs of this many batches, so batches still vary."""


class Tuner:
    def __init__(self, pipeline: Pipeline, labelled: Sequence[Document], tuning: Tuning) -> None:
        """The pipeline's encoder must be float32, and is changed in place."""
        self.encoder, self.network, self.tuning = (
            pipeline.encoder,
            pipeline.triggers.network,
            tuning,
        )
        torch.manual_seed(pipeline.settings.seed)
        self._tokens = pipeline.triggers.tokens(pipeline.featuriser([d.text for d in labelled]))
        table, self._passes = self._tokens.vectors.table, tuning.accumulation
        self._targets = targets_in(labelled, self._tokens.vectors, pipeline.types)
        self._target_of = torch.full((len(table),), -1)
        self._target_of[self._targets.rows] = torch.arange(len(self._targets))
        self._is_event = (
            pipeline.triggers.score(self._tokens).classes[:, UNSEEN]
            >= pipeline.settings.least_eventness
        )
        windows = self.encoder.windows(table.texts, table.tokens)
        self._windows = [w for w in windows if (self._target_of[self._rows([w])] >= 0).any()]
        self._steps = math.ceil(len(self._windows) / tuning.batch_size)

        # Lemma vectors come from the input embeddings, and must stay as the network knows them.
        self.encoder.layers.transformer.get_input_embeddings().requires_grad_(False)
        self._weights = [p for p in self.encoder.layers.parameters() if p.requires_grad]
        rate = tuning.learning_rate * 384 / self.encoder.layers.transformer.config.hidden_size
        groups = parameter_groups(
            self.network, pipeline.settings.learning_rate * tuning.network_share
        )
        groups = [{"params": self._weights, "lr": min(rate, 1e-3), "weight_decay": 0.01}, *groups]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=0)
        self._rates = [group["lr"] for group in self.optimiser.param_groups]
        self.modules = nn.ModuleDict({"encoder": self.encoder.layers, "network": self.network})
        self._on_cuda = self.encoder.device.type == "cuda"
        wide = self._on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        self._half = torch.bfloat16 if wide or not self._on_cuda else torch.float16
        # GradScaler cannot serve an optimiser that also holds weights on the CPU.
        self._scale = 1024.0 if self._half == torch.float16 else 1.0

    def run_epoch(self, epoch: int, progress: Progress) -> None:
        """`epoch` counts from 0, and alone decides the order and the learning rate."""
        torch.manual_seed(self.network.settings.seed + epoch)
        total = self.tuning.epochs * self._steps
        self.encoder.layers.train()
        for step, batch in enumerate(self._batches(), epoch * self._steps):
            share = min((step + 1) / (self.tuning.warm_up * total), 1 - step / total)
            for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * share
            while not self._gather_gradients(batch):
                self._passes *= 2
                log.warning("Out of memory: going on with %d passes a step", self._passes)
            self._step()
            progress(step + 1, total)
        self.optimiser.zero_grad()
        self.encoder.layers.eval()

    def _step(self) -> None:
        """The encoder's gradients are scaled, so that float16 keeps the small ones."""
        if not nn.utils.clip_grad_norm_(self._weights, self._scale).isfinite():
            self._scale = max(1, self._scale / 2)
            return
        if self._scale > 1:
            for weight in self._weights:
                if weight.grad is not None:
                    weight.grad /= self._scale
        self.optimiser.step()

    def _batches(self) -> list[list[Window]]:
        order = [self._windows[index] for index in torch.randperm(len(self._windows)).tolist()]
        size, batches = self.tuning.batch_size, []
        for start in range(0, len(order), size * SORTED_BATCHES):
            run = sorted(order[start : start + size * SORTED_BATCHES], key=lambda w: len(w.tokens))
            batches += [run[first : first + size] for first in range(0, len(run), size)]
        return [batches[index] for index in torch.randperm(len(batches)).tolist()]

    def _gather_gradients(self, batch: list[Window]) -> bool:
        """False if memory ran out, and smaller passes may do."""
        self.optimiser.zero_grad()
        size, share = math.ceil(len(batch) / self._passes), self._steps / len(self._targets)
        try:
            for start in range(0, len(batch), size):
                loss = self._loss(batch[start : start + size]) * share
                loss.backward()
        except RuntimeError as error:
            if "out of memory" not in str(error) and "allocate memory" not in str(error):
                raise
            if size == 1:
                raise EventscoutError(
                    f"Even one sentence does not fit the memory of the {self.encoder.device.type} "
                    "device: free some, or use a smaller encoder."
                ) from None
            return False
        prior = self.network.settings.alpha * terms.prior(self.network) / len(self._targets)
        if prior.requires_grad:
            prior.backward()
        return True

    def _loss(self, windows: list[Window]) -> Tensor:
        with torch.autocast(self.encoder.device.type, self._half, enabled=self._on_cuda):
            states = self.encoder.states(windows)
        states.register_hook(lambda gradient: gradient * self._scale)
        rows = self._rows(windows)
        taught = self._target_of[rows] >= 0
        batch = self._targets[self._target_of[rows[taught]]]
        vectors = self._tokens.vectors.live(batch.rows, states[taught])
        allowed = batch.allowed | ~batch.marked[:, None]
        loss = terms.classification(self.network, self._tokens.inputs(batch.rows, vectors), batch)
        loss = self.network.settings.alpha * loss
        if (mentions := batch.marked | self._is_event[batch.rows]).any():
            inputs = self._tokens.inputs(batch.rows[mentions], vectors[mentions])
            loss = loss + terms.induction(self.network, inputs, allowed[mentions], 1)
        return loss

    def _rows(self, windows: Sequence[Window]) -> Tensor:
        offsets = self._tokens.vectors.table.offsets
        return torch.cat([torch.tensor(w.tokens) + offsets[w.text] for w in windows])
