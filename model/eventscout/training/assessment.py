"""How good a model is, what more labels would buy, and which labels look wrong: all from
predictions for texts whose labels the model never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from eventscout.data.corpus import Document, Source, Span
from eventscout.data.folds import FOLDS, HELD_OUT, fold_of
from eventscout.data.metrics import Pair, evaluate, scorable
from eventscout.data.schema import Schema
from eventscout.features.batch import Batch, Featuriser
from eventscout.features.encoder import Encoder
from eventscout.features.space import Vectors
from eventscout.hooks import Progress, StageProgress
from eventscout.priors import default_priors
from eventscout.roles.training import fit_roles, labelled_with_roles
from eventscout.settings import Settings
from eventscout.training.round import featurise, training_texts
from eventscout.triggers.calibration import Fold
from eventscout.triggers.training import TriggerTrainer

SHARES = 0.25, 0.5
POOL_CHARACTERS = 100_000
ENOUGH_ROLES = 300
USUAL_GAIN, OWN_SHARE = 0.035, 0.35
"""Twice the texts are expected to gain this share of the F1 that is lacking, and this share of what
each of the last two doublings gained."""
LEAST_BELIEF, LEAST_ODDS, MENTIONS_PER_ODDS = 0.02, (3, 30), 50
SURE, NO_EVENT, WELL_KNOWN = 0.75, 0.002, 20


class Doubt(NamedTuple):
    document: Document
    span: Span
    given: str
    """The annotators' type; empty for none."""
    suggested: str
    score: float


@dataclass
class Assessment:
    triggers: list[Pair]
    roles: list[Pair]
    """With the annotators' triggers given."""
    curve: list[tuple[int, float]]
    """The texts learnt from, and the F1 that they give."""
    doubts: list[Doubt]

    @property
    def gain(self) -> float:
        """The F1 that twice as many annotated texts are likely to add."""
        (_, first), *_, (_, last) = self.curve
        return USUAL_GAIN * (100 - last) + OWN_SHARE * max(last - first, 0) / len(SHARES)


def assess(
    documents: Sequence[Document],
    encoder: Encoder,
    *,
    schema: Schema,
    languages: Sequence[str] | None = None,
    settings: Settings | None = None,
    progress: StageProgress = lambda *_: None,
) -> Assessment:
    settings = replace(
        settings or Settings(), pool_characters=POOL_CHARACTERS, enough_validation=10**9
    )
    documents = training_texts([*documents, *schema.contrasts], settings)
    featuriser, vectors = featurise(documents, encoder, languages, settings, progress)
    report, annotated = partial(progress, "measuring"), sum(d.is_annotated for d in documents)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        trainer = TriggerTrainer(documents, vectors, schema, featuriser, settings, default_priors())
        curve = []
        for share in (*SHARES, 1):
            folds = trainer.cross_validate(report, share=share).folds
            pairs = trainer.out_of_fold(folds)
            curve.append(
                (round(share * annotated * (1 - 1 / FOLDS)), evaluate(pairs).classification.f1)
            )
        roles = _roles_out_of_fold(documents, vectors, featuriser, schema, settings, report)
    return Assessment(pairs, roles, curve, doubts_in(folds, pairs, schema.names))


def _roles_out_of_fold(
    documents: Sequence[Document],
    vectors: Vectors,
    featuriser: Featuriser,
    schema: Schema,
    settings: Settings,
    progress: Progress,
) -> list[Pair]:
    """By the role head alone, as in an exported model. Fold after fold, until enough are scored."""
    pairs, encoder = list[Pair](), featuriser.encoder
    with_roles = [documents[text] for text in dict(labelled_with_roles(documents))]
    for number in (HELD_OUT,) if encoder.is_tuned else range(FOLDS):
        held = [d for d in with_roles if d.is_annotated and fold_of(d.text) == number]
        if not held or evaluate(pairs).roles.gold >= ENOUGH_ROLES:
            continue
        visible = [Document(text=d.text) if fold_of(d.text) == number else d for d in documents]
        batch = Batch(featuriser([document.text for document in held]))
        for prediction, document in zip(batch.predictions, held, strict=True):
            prediction.events = [
                e.model_copy(update={"arguments": ()}) for e in document.events or ()
            ]
        if labeller := fit_roles(
            visible, vectors, schema.names, settings, progress, encoder.pretrained("roles")
        ):
            labeller(batch)
        pairs += zip(held, (own.events for own in batch.predictions), strict=True)
    return pairs


def doubts_in(folds: Sequence[Fold], pairs: Sequence[Pair], types: Sequence[str]) -> list[Doubt]:
    """With more labels, more are unusual by chance, so a doubt must be stronger."""
    marked = [(d, event) for fold in folds for d in fold.documents for event in d.events or ()]
    least_odds, result = np.clip(len(marked) / MENTIONS_PER_ODDS, *LEAST_ODDS), []
    beliefs = (own for fold in folds for own in fold.beliefs)
    sizes = Counter(event.type for _, event in marked)
    for (document, event), chances in zip(marked, beliefs, strict=True):
        if event.type in types and event.source == Source.ANNOTATOR:
            best, own = int(chances.argmax()), float(chances[types.index(event.type)])
            is_marked = any(
                e.type == types[best] and e.overlaps(event) for e in document.events or ()
            )
            if chances[best] > max(LEAST_BELIEF, least_odds * own) and not is_marked:
                result.append(
                    Doubt(
                        document,
                        event,
                        event.type,
                        types[best],
                        float(chances[best] / (own + 1e-4)),
                    )
                )
            elif chances.sum() < NO_EVENT and sizes[event.type] >= WELL_KNOWN:
                result.append(Doubt(document, event, event.type, "", SURE))
    for document, predicted in pairs:
        for event in scorable(document, predicted):
            if (event.score or 0) >= SURE and not any(map(event.overlaps, document.events or ())):
                result.append(Doubt(document, event, "", event.type, event.score or 0))
    return result
