"""Older model folders, brought to the present format as they are read. No file changes."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from eventscout.features.matching import CONTEXT_SIGNS, SIGNS
from eventscout.features.table import CUES
from eventscout.triggers.calibration import CEILING
from eventscout.triggers.network import IMPOSSIBLE

Json = dict[str, Any]
_NAME_SIGNS = ("name", "name_close", "name_lemma", "name_synsets", "name_frame")


def from_format_2(old: Json, weights: dict[str, Tensor]) -> tuple[Json, dict[str, Tensor]]:
    """Format 2 knew types by name alone, scored a span by one feature, and had no roles. What it
    lacked gets no weight, so annotators see the triggers that it gave."""
    settings = old["settings"] | {"least_trigger": 0.1, "spans_per_cluster": None}
    settings["use_schema"] = settings.pop("use_names")
    is_paper = not settings.pop("factorised")
    widths = {name: settings.pop(name) for name in ("code_width", "hidden_width", "latent_width")}
    settings["paper"] = widths | {"scale": 1} if is_paper else None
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
        "matcher.weights": signs,
        "matcher.directions": torch.zeros(size, len(CONTEXT_SIGNS), layers * width),
        "matcher.topics": torch.zeros(size, 2, width),
        "matcher.least_on_topic": torch.tensor(-1.0),
        "matcher.likeness": torch.tensor(0.0),
        "least_on_topic": torch.tensor(-1.0),
        "topics": torch.zeros(size, width),
    }
    network = {
        name: weights.pop(f"network.{name}")
        for name in [key.removeprefix("network.") for key in weights if key.startswith("network.")]
    }
    network = _papers_network(network) if is_paper else _default_network(network)
    weights |= {f"network.{name}": values for name, values in network.items()}
    return description, {
        name if name.startswith("space.") else f"triggers.{name}": values
        for name, values in weights.items()
    }


def _default_network(old: dict[str, Tensor]) -> dict[str, Tensor]:
    """Its autoencoder served only in training, and its eventness read no context at first."""
    for name in ("event_prior", "cue_prior", "cue_weights"):
        old[name] = pad(old[name], (0, len(CUES) - len(old[name])))
    cues = old.pop("event_prior")
    return {name: own for name, own in old.items() if not name.startswith("autoencoder.")} | {
        "unseen_codes": normalize(old["unseen_codes"]),
        "match_weight": torch.zeros(1),
        "event_prior.direction": torch.zeros_like(old["event_direction"]),
        "event_prior.cues": cues,
        "event_prior.biases": torch.tensor([IMPOSSIBLE, 0]),
    }


def _papers_network(old: dict[str, Tensor]) -> dict[str, Tensor]:
    used = ("f_c.", "seen_codes", "unseen_codes", "autoencoder.")
    return {n.removeprefix("autoencoder."): own for n, own in old.items() if n.startswith(used)}
