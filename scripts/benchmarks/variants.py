"""The rivals in the paper's tables."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.corpus import Document
from eventscout.features.space import group_means
from eventscout.pipeline import Pipeline
from eventscout.settings import Paper, Settings
from eventscout.triggers.targets import positives_in


def published(**changes: Any) -> dict[str, Any]:
    """The changes to the default settings that give the paper's model."""
    settings = vars(Settings.published()) | {"paper": Paper(**changes)}
    return {name: value for name, value in settings.items() if name != "seed"}


ABLATIONS = {
    "As published, no VQ and no VAE": published(beta=0, gamma=0),
    "As published, no VAE": published(gamma=0),
    "As published": published(),
}


def mention_vectors(pipeline: Pipeline, documents: Sequence[Document]) -> tuple[Tensor, Tensor]:
    """Each labelled mention's vector and class; -1 for `New type`."""
    tokens = pipeline.featuriser([document.text for document in documents])
    positives = positives_in(documents, tokens.table, pipeline.types)
    vectors = tokens.of_mentions([positive.rows for positive in positives])
    return vectors, torch.tensor([positive.column for positive in positives])


def constrained_k_means(
    vectors: Tensor, labels: Tensor, fixed: int, free: int, starts: int = 10
) -> Tensor:
    """Groups, where a row with a label of 0 or more never leaves that group. The best of several
    random `starts`, by the summed cosine with the centres."""
    points, known, results = normalize(vectors, dim=1), labels >= 0, []
    for _ in range(starts if free else 1):
        chosen = points[~known][torch.randperm(int((~known).sum()))[:free]]
        centres = torch.cat([group_means(points[known], labels[known], fixed), chosen])
        for _ in range(15):
            cosines = points @ normalize(centres, dim=1).T
            groups = torch.where(known, labels, cosines.argmax(1))
            centres = group_means(points, groups, len(centres))
        results.append((float(cosines.gather(1, groups[:, None]).sum()), groups))
    return max(results, key=lambda result: result[0])[1]
