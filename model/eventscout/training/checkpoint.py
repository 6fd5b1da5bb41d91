"""A fine-tune's state after its last whole epoch, in safetensors."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn


def save_checkpoint(
    path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer, epochs: int
) -> None:
    tensors = {f"now/{name}": value for name, value in modules.state_dict().items()}
    for number, own in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value for name, value in own.items()}
    scratch = path.with_suffix(".part")
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    save_file(tensors, scratch, {"epochs": str(epochs)})
    scratch.replace(path)


def load_checkpoint(path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Gives the number of epochs that are done."""
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        epochs, keys = int(file.metadata()["epochs"]), file.keys()
        for key in keys:
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key)
    modules.load_state_dict(parts.pop("now"))
    moments = {int(number): own for number, own in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return epochs
