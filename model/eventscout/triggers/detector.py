"""The pipeline's first component, which finds the triggers of seen types."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from eventscout.data.schema import Schema
from eventscout.features.batch import Batch, Featuriser
from eventscout.features.matching import SchemaMatcher
from eventscout.features.space import Vectors
from eventscout.features.spans import best_apart, likely_runs
from eventscout.features.table import TokenTable
from eventscout.settings import Settings
from eventscout.triggers.calibration import Calibration
from eventscout.triggers.candidates import Candidates, find_candidates
from eventscout.triggers.joiner import Joiner
from eventscout.triggers.memory import Correction, Memory, corrected
from eventscout.triggers.network import NONE, UNSEEN, Network, Tokens
from eventscout.triggers.paper import PaperSSVQVAE
from eventscout.triggers.ssvqvae import SSVQVAE

LEAST_POSSIBLE = 0.05
LEAST_DOUBT = 0.01
"""Low, since the triggers that a model has not met yet get only a little probability."""


class TriggerConfig(BaseModel):
    calibration: Calibration
    corrections: list[Correction]
    phrases: list[tuple[str, ...]]


class TokenScores(NamedTuple):
    classes: Tensor
    """[rows, classes]: probabilities."""
    joins: Tensor
    """[rows]: the probability of continuing the row before."""


class TriggerDetector(nn.Module):
    topics: Tensor
    """[types, one layer's width]: what the sentences of each type's mentions are about."""
    least_on_topic: Tensor
    """The matcher's, as the labels have amended it."""

    def __init__(
        self, matcher: SchemaMatcher, network: Network, joiner: Joiner, settings: Settings
    ) -> None:
        super().__init__()
        self.matcher, self.network, self.joiner = matcher, network, joiner
        self.types, self.settings = matcher.schema.names, settings
        self.register_buffer("topics", torch.zeros_like(matcher.topics[:, 0]))
        self.register_buffer("least_on_topic", matcher.least_on_topic.clone())
        self.calibration, self.memory = Calibration(), Memory.empty()

    @classmethod
    def restore(
        cls,
        config: TriggerConfig,
        weights: dict[str, Tensor],
        schema: Schema,
        featuriser: Featuriser,
        settings: Settings,
    ) -> "TriggerDetector":
        width, unseen = featuriser.space.width, len(weights["network.unseen_codes"])
        sizes = {"width": width, "seen": len(schema.types), "unseen": unseen}
        network = (
            PaperSSVQVAE(**sizes, settings=settings.paper)
            if settings.paper
            else SSVQVAE(**sizes, settings=settings)
        )
        joiner = Joiner(width, config.phrases)
        detector = cls(SchemaMatcher(schema, featuriser), network, joiner, settings)
        detector.calibration = config.calibration
        detector.memory = Memory(config.corrections, weights.pop("memory"))
        detector.load_state_dict(weights)
        return detector

    def saved(self) -> tuple[TriggerConfig, dict[str, Tensor]]:
        config = TriggerConfig(
            calibration=self.calibration,
            corrections=self.memory.corrections,
            phrases=self.joiner.phrases,
        )
        return config, self.state_dict() | {"memory": self.memory.contexts}

    def forward(self, batch: Batch) -> None:
        self.decode(batch, self.score(self.tokens(batch.vectors)))

    def decode(self, batch: Batch, scores: TokenScores) -> None:
        predictions, candidates = batch.predictions, self.candidates(batch.vectors, scores)
        for text, event in self.calibration.events(candidates, for_annotators=batch.for_annotators):
            predictions[text].events.append(event)
            predictions[text].uncorrected.append(event)
        batch.unexplained = self.unexplained(batch.table, scores)
        if batch.in_full:
            for index, exact, near in self.calibration.choices(candidates):
                prediction = predictions[candidates.places[index][0]]
                if near >= LEAST_POSSIBLE:
                    prediction.possible.append(candidates.event(index, near))
                if exact >= self.calibration.threshold:
                    prediction.extracted.append(candidates.event(index, exact))
            for text, lemma, doubt in _uncertainty(batch.table, scores.classes):
                known = predictions[text].uncertainty
                known[lemma] = max(doubt, known.get(lemma, 0))

    def correct(self, batch: Batch) -> None:
        """Repeat people's corrections. They overrule `New type` spans too, so this runs later."""
        for text, span, correction in self.memory.recall(batch.vectors, self.settings.like_context):
            prediction = batch.predictions[text]
            prediction.events = corrected(prediction.events, span, correction)

    def tokens(self, vectors: Vectors) -> Tokens:
        return Tokens(vectors, self.matcher(vectors))

    @torch.no_grad()
    def score(self, tokens: Tokens) -> TokenScores:
        joiner, table = self.joiner, tokens.vectors.table
        classes, sides = self.network.score(tokens, joiner.sides.weight)
        sides += joiner.sides.bias
        joins = joiner(sides.roll(1, 0), sides, joiner.bound(table)).sigmoid()
        return TokenScores(classes, joins * table.follows)

    def candidates(self, vectors: Vectors, scores: TokenScores) -> Candidates:
        seen, joins = scores.classes[:, NONE + 1 : UNSEEN].numpy(), scores.joins.numpy()
        return find_candidates(
            vectors,
            seen,
            joins,
            self.topics,
            self.least_on_topic,
            self.matcher,
            self.settings.least_trigger,
        )

    def unexplained(self, table: TokenTable, scores: TokenScores) -> list[tuple[range, float]]:
        """The runs that look like events, and of no seen type."""
        least, is_word = self.settings.least_eventness, ~table.is_punctuation.numpy()
        runs = likely_runs(
            scores.classes[:, UNSEEN].numpy(), scores.joins.numpy(), is_word, floor=least
        )
        starts, stops, eventness = (own[runs.scores >= least] for own in runs[:3])
        return [
            (range(starts[n], stops[n]), float(eventness[n]))
            for n in best_apart(starts, stops, eventness)
        ]


def _uncertainty(table: TokenTable, classes: Tensor) -> Iterator[tuple[int, str, float]]:
    no_seen_type = classes[:, NONE] + classes[:, UNSEEN]
    best = torch.cat([no_seen_type[:, None], classes[:, NONE + 1 : UNSEEN]], dim=1).amax(1)
    rows = np.flatnonzero((best < 1 - LEAST_DOUBT) & ~table.is_punctuation)
    lemmas = (table.lemmas[lemma] for lemma in table.lemma_of[rows].tolist())
    return zip(table.text_of[rows].tolist(), lemmas, (1 - best[rows]).tolist(), strict=True)
