"""Train the role head's schema-free layers on open corpora, and write them into the package.

    python -m scripts.pretrain_roles DATA [--corpora propbank_examples geneva]

DATA has a folder for each corpus. Only its training split is read.
"""

import argparse
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import save_file

from eventscout.data.corpus import Document
from eventscout.features.encoder import Encoder
from eventscout.roles.network import SCHEMA_FREE
from eventscout.roles.training import fit_roles
from eventscout.settings import DEFAULT_ENCODER, Settings
from eventscout.training.round import featurise
from scripts.benchmarks.setup import RESOURCES, benchmark_cache, split_of

ROLES_KEPT = 16
"""For each corpus. Its rarer roles become one."""


def as_one_type(name: str, documents: list[Document]) -> list[Document]:
    """The head must then tell an event's roles from its trigger alone."""
    counts = Counter(a.role for d in documents for e in d.events or () for a in e.arguments)
    kept = {role: f"{name} {role}" for role, _ in counts.most_common(ROLES_KEPT)}
    records = [document.model_dump() for document in documents]
    for event in (event for record in records for event in record["events"]):
        event["type"] = name
        for argument in event["arguments"]:
            argument["role"] = kept.get(argument["role"], name)
    return [Document.model_validate(record) for record in records]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["propbank_examples", "geneva"])
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--steps", type=int, default=12_000)
    options = parser.parse_args()
    documents = [
        document
        for name in options.corpora
        for document in as_one_type(name, split_of(options.data / name, "train"))
    ]
    encoder = Encoder(options.encoder, benchmark_cache())
    settings = Settings(role_epochs=100, most_role_steps=options.steps, role_rate=0.003)
    _, vectors = featurise(documents, encoder, None, settings)
    torch.manual_seed(0)
    labeller = fit_roles(documents, vectors, options.corpora, settings, lambda *_: None, {})
    assert labeller
    weights = labeller.network.state_dict()
    kept = {name: own.half() for name, own in weights.items() if name.split(".")[0] in SCHEMA_FREE}
    save_file(kept, RESOURCES / f"roles-{encoder.family}.safetensors")


if __name__ == "__main__":
    main()
