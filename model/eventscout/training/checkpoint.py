"""A fine-tune's state after its last whole epoch, in safetensors."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn


@dataclass
class TrainingState:
    epoch: int = 0
    best_epoch: int = 0
    best_f1: float = -1
    best: dict[str, Tensor] = field(default_factory=dict)
    """The transformer's weights at the best epoch."""


def save_checkpoint(
    path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer, state: TrainingState
) -> None:
    tensors = {f"now/{name}": value for name, value in modules.state_dict().items()}
    tensors |= {f"best/{name}": value for name, value in state.best.items()}
    for number, own in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value for name, value in own.items()}
    figures = {key: str(getattr(state, key)) for key in ("epoch", "best_epoch", "best_f1")}
    scratch = path.with_suffix(".part")
    save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, scratch, figures)
    scratch.replace(path)


def load_checkpoint(
    path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer
) -> TrainingState:
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        figures, keys = file.metadata(), file.keys()
        for key in keys:
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key)
    modules.load_state_dict(parts.pop("now"))
    best = parts.pop("best")
    moments = {int(number): own for number, own in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return TrainingState(
        int(figures["epoch"]), int(figures["best_epoch"]), float(figures["best_f1"]), best
    )
