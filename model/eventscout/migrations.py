"""Older model folders, brought to the present format as they are read. No file changes."""

from typing import Any

import torch
from torch import Tensor

from eventscout.features.matching import CONTEXT_SIGNS, SIGNS
from eventscout.triggers.calibration import CEILING

Json = dict[str, Any]
_NAME_SIGNS = ("name", "name_close", "name_lemma", "name_synsets", "name_frame")


def from_format_2(old: Json, weights: dict[str, Tensor]) -> tuple[Json, dict[str, Tensor]]:
    """Format 2 knew types by name alone, scored a span by one feature, and had no roles. What it
    lacked gets no weight, so annotators see the triggers that it gave."""
    settings = old["settings"] | {"least_trigger": 0.1, "spans_per_cluster": None}
    settings["use_schema"] = settings.pop("use_names")
    lines = {
        name: dict(zip((name, "bias", CEILING), old["calibration"][name], strict=True))
        for name in ("exact", "near")
    }
    calibration = old["calibration"] | lines | {"rank": {"any_type": 1}}
    description = old | {
        "format": 3,
        "languages": [old["language"]],
        "event_schema": {"types": old["types"]},
        "settings": settings,
        "triggers": {"calibration": calibration, "corrections": old["corrections"], "phrases": []},
    }

    size, (layers, width) = len(old["types"]), weights["space.context_mean"].shape
    names = weights.pop("network.name_prior") + weights.pop("network.name_weights")
    signs = torch.zeros(size, len(SIGNS))
    signs[:, list(map(SIGNS.index, _NAME_SIGNS))] = names * settings["use_schema"]
    signs[:, SIGNS.index("bias")] = weights.pop("network.bias_prior")
    weights |= {
        "network.match_weight": torch.zeros(1),
        "matcher.weights": signs,
        "matcher.directions": torch.zeros(size, len(CONTEXT_SIGNS), layers * width),
        "matcher.topics": torch.zeros(size, 2, width),
        "matcher.least_on_topic": torch.tensor(-1.0),
        "matcher.likeness": torch.tensor(0.0),
        "least_on_topic": torch.tensor(-1.0),
        "topics": torch.zeros(size, width),
    }
    return description, {
        name if name.startswith("space.") else f"triggers.{name}": values
        for name, values in weights.items()
    }
