"""Learn from open corpora whether a word in its context is an event, for the package to ship.

    python -m scripts.pretrain_eventness DATA [--encoders NAME ...]

DATA has a folder for each corpus. None of the texts is one that a benchmark scores.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from eventscout.data.corpus import Document
from eventscout.features.encoder import Encoder
from eventscout.features.space import CONCEPT_WIDTH
from eventscout.features.table import CUES
from eventscout.features.words import ends_like_an_event
from eventscout.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Settings
from eventscout.training.round import featurise
from eventscout.triggers.ssvqvae import EventPrior
from eventscout.triggers.targets import positives_in
from scripts.benchmarks.setup import RESOURCES, by_frequency, open_encoder, split_of

SPLITS = {"ecbplus": "train", "litbank": "train", "maven": "dev"}
"""These mark every event, or nearly. Each counts equally."""
TEXTS, TOKENS_EACH = 1500, 13_000
LANGUAGES = {"en": 1, "und": 0.3}
"""Each corpus is also read as if it had no lexicon, which is how other languages are read."""
AS_JARGON = 0.5
OUTSIDERS = -0.5
"""In log odds. Where no lexicon vouches for a word, a little more evidence is asked for."""


def labelled_tokens(
    documents: list[Document], encoder: Encoder, language: str
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each word's vector and cues, whether it is an event, and its weight. States are no events."""
    _, vectors = featurise(documents, encoder, [language], Settings())
    table, types = vectors.table, [t for t in by_frequency(documents) if "STATE" not in t]
    is_event, is_used = torch.zeros(len(table), dtype=torch.bool), ~table.is_punctuation
    for rows in (list(positive.rows) for positive in positives_in(documents, table, types)):
        is_event[rows] = True
        is_used[rows] &= table.is_candidate[rows] | (len(rows) == 1)
    used = is_used.nonzero()[:, 0]
    weights = torch.full((len(table),), LANGUAGES[language] * TOKENS_EACH / len(used))
    yield torch.cat([vectors[used], table.cues[used]], dim=1), is_event[used], weights[used]

    # General text has little jargon. So known words that end like it are also read as unknown.
    forms = (text[a:b] for text, own in zip(table.texts, table.tokens, strict=True) for a, b in own)
    is_alike = torch.tensor(list(map(ends_like_an_event, forms))) & table.is_candidate
    alike = used[is_alike[used] & (language == "en")]
    hidden, cues = vectors[alike], torch.zeros(len(alike), len(CUES))
    hidden[:, -2 * CONCEPT_WIDTH :] = -vectors.space.centre[-2 * CONCEPT_WIDTH :]
    cues[:, CUES["jargon"]] = 1
    yield torch.cat([hidden, cues], dim=1), is_event[alike], AS_JARGON * weights[alike]


def fit(data: Path, encoder: Encoder) -> EventPrior:
    parts: list[tuple[Tensor, Tensor, Tensor]] = []
    for name, split in SPLITS.items():
        documents = split_of(data / name, split)
        documents = random.Random(0).sample(documents, min(TEXTS, len(documents)))
        for language in ["en"] if encoder.name == DEFAULT_ENCODER else LANGUAGES:
            parts += labelled_tokens(documents, encoder, language)
    model = LogisticRegression(C=1 / 6, max_iter=100, tol=1e-3)
    model.fit(*(torch.cat(own).numpy() for own in zip(*parts, strict=True)))
    prior, weights = EventPrior(0), torch.tensor(model.coef_[0]).float()
    prior.direction, prior.cues = weights.tensor_split([-len(CUES)])
    prior.biases = torch.tensor([OUTSIDERS, 0]) + float(model.intercept_[0])
    return prior


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoders", nargs="+", default=[DEFAULT_ENCODER, MULTILINGUAL_ENCODER])
    options = parser.parse_args()
    for encoder in map(open_encoder, options.encoders):
        weights = {k: own.clone() for k, own in fit(options.data, encoder).state_dict().items()}
        save_file(weights, RESOURCES / f"eventness-{encoder.family}.safetensors")


if __name__ == "__main__":
    main()
