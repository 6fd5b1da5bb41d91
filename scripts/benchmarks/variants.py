"""The rivals in the paper's tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.corpus import Document
from eventscout.features.space import group_means
from eventscout.pipeline import Pipeline
from eventscout.settings import Settings
from eventscout.triggers.targets import positives_in

PUBLISHED = {name: value for name, value in asdict(Settings.published()).items() if name != "seed"}
PUBLISHED_FOR_INDUCTION = PUBLISHED | {"alpha": 1, "beta": 0.1, "gamma": 1, "learning_rate": 0.001}
"""Under the weights that suit detection, nearly all mentions collapse onto one unseen code."""


def ablations(published: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        "As published, no VQ and no VAE": published | {"beta": 0, "gamma": 0},
        "As published, no VAE": published | {"gamma": 0},
        "As published": published,
        "Eventscout, no VQ and no VAE": {"beta": 0, "gamma": 0},
    }


def mention_vectors(pipeline: Pipeline, documents: Sequence[Document]) -> tuple[Tensor, Tensor]:
    """Each labelled mention's vector and class; -1 for `New type`."""
    tokens = pipeline.featuriser([document.text for document in documents])
    positives = positives_in(documents, tokens.table, pipeline.types)
    vectors = tokens.of_mentions([positive.rows for positive in positives])
    return vectors, torch.tensor([positive.column for positive in positives])


def constrained_k_means(
    vectors: Tensor, labels: Tensor, fixed: int, free: int
) -> tuple[Tensor, Tensor]:
    """Groups and centres, where a row with a label of 0 or more never leaves that group."""
    points, known = normalize(vectors, dim=1), labels >= 0
    starts = points[~known][torch.randperm(int((~known).sum()))[:free]]
    centres = torch.cat([group_means(points[known], labels[known], fixed), starts])
    for _ in range(15):
        groups = torch.where(known, labels, (points @ normalize(centres, dim=1).T).argmax(1))
        centres = group_means(points, groups, len(centres))
    return groups, normalize(centres, dim=1)
