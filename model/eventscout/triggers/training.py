"""Fitting a trigger detector: by cross-validation, and then on every label."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import torch
from torch.nn.functional import normalize

from eventscout.data.corpus import Document
from eventscout.data.folds import FOLDS, HELD_OUT, fold_of, inner_fold_of
from eventscout.data.metrics import Pair, scorable
from eventscout.data.schema import Schema, in_sentence
from eventscout.features.batch import Batch, Featuriser
from eventscout.features.matching import SchemaMatcher
from eventscout.features.space import Vectors, group_means
from eventscout.features.table import CUES
from eventscout.hooks import Progress
from eventscout.priors import Priors
from eventscout.settings import Settings
from eventscout.triggers.calibration import Fold, calibrate, expected_reliability
from eventscout.triggers.detector import TriggerDetector
from eventscout.triggers.joiner import Gaps, Joiner
from eventscout.triggers.memory import Memory
from eventscout.triggers.network import NONE, UNSEEN, Network, Tokens
from eventscout.triggers.optimise import optimise
from eventscout.triggers.paper import PaperSSVQVAE
from eventscout.triggers.paper_training import optimise_paper, start_paper
from eventscout.triggers.ssvqvae import SSVQVAE
from eventscout.triggers.targets import Positive, positives_in, targets_in

FINISHING_SHARE = 0.7


@dataclass
class Validation:
    detector: TriggerDetector
    """It knows nothing of the held-out fold."""
    folds: list[Fold]


class TriggerTrainer:
    def __init__(
        self,
        documents: Sequence[Document],
        vectors: Vectors,
        schema: Schema,
        featuriser: Featuriser,
        settings: Settings,
        priors: Priors,
    ) -> None:
        """`documents` are the texts of `vectors`, in order."""
        self.documents, self.featuriser = documents, featuriser
        self.settings, self.priors, self.types = settings, priors, schema.names
        self.matcher = SchemaMatcher(schema, featuriser)
        self.matcher.fit(priors.match, vectors)
        if not settings.use_schema:
            self.matcher.keep_only_biases()
        self.tokens = Tokens(vectors, self.matcher(vectors))

    def cross_validate(self, progress: Progress, *, share: float = 1) -> Validation:
        """Fold after fold, until enough mentions are scored. Other folds than the held-out one
        would flatter an encoder that was fine-tuned on them. Each learns from a `share` of the
        annotated texts that it may see."""
        detector, folds, scored = None, [], 0
        for number in sorted(range(FOLDS), key=lambda number: number != HELD_OUT):
            held = [d for d in self.documents if d.is_annotated and fold_of(d.text) == number]
            if detector and not held:
                continue
            rest = [d.text for d in self.documents if d.is_annotated and fold_of(d.text) != number]
            hidden = {*(document.text for document in held), *rest[round(share * len(rest)) :]}
            visible = [Document(text=d.text) if d.text in hidden else d for d in self.documents]
            own = self._fit(visible, progress)
            vectors = self.featuriser([document.text for document in held])
            scores = own.score(own.tokens(vectors))
            beliefs = [
                scores.classes[list(vectors.table.rows(text, event)), NONE + 1 : UNSEEN]
                .numpy()
                .max(0, initial=0)
                for text, document in enumerate(held)
                for event in document.events or ()
            ]
            folds.append(Fold(held, own.candidates(vectors, scores), beliefs))
            detector = detector or own
            scored += sum(len(scorable(d, d.events or ())) for d in held)
            if scored >= self.settings.enough_validation or self.featuriser.encoder.is_tuned:
                break
        assert detector
        # The prior alone, so that any two rounds' validation models differ only in their networks.
        prior = expected_reliability(self.priors, _mentions(self.documents))
        detector.calibration = calibrate([], prior)
        return Validation(detector, folds)

    def out_of_fold(self, folds: Sequence[Fold]) -> list[Pair]:
        """Each text's events, from a network and a calibration that both never saw its labels."""
        prior, pairs = expected_reliability(self.priors, _mentions(self.documents)), list[Pair]()
        for number in range(FOLDS):
            hidden = frozenset(
                d.text for f in folds for d in f.documents if inner_fold_of(d.text) == number
            )
            if hidden:
                calibration = calibrate(folds, prior, hidden)
                for fold in folds:
                    own = zip(fold.documents, fold.predictions(calibration), strict=True)
                    pairs += (pair for pair in own if pair[0].text in hidden)
        return pairs

    def finish(self, validation: Validation, progress: Progress) -> TriggerDetector:
        """Go on from the validation model, with every label."""
        vectors, network = self.tokens.vectors, deepcopy(validation.detector.network)
        targets = targets_in(self.documents, vectors, self.types)
        if isinstance(network, PaperSSVQVAE):
            optimise_paper(network, self.tokens, targets, progress, share=FINISHING_SHARE)
        elif isinstance(network, SSVQVAE):
            optimise(network, self.tokens, targets, progress, share=FINISHING_SHARE)
        detector = self._detector(network, positives_in(self.documents, vectors.table, self.types))
        prior = expected_reliability(self.priors, _mentions(self.documents))
        detector.calibration = calibrate(validation.folds, prior)
        detector.memory = self._remember(detector)
        return detector

    def _fit(self, documents: Sequence[Document], progress: Progress) -> TriggerDetector:
        vectors, settings = self.tokens.vectors, self.settings
        positives = positives_in(documents, vectors.table, self.types)
        targets = targets_in(documents, vectors, self.types)
        if settings.paper:
            published = start_paper(self.tokens, targets, settings.paper, settings.unseen_codes)
            optimise_paper(published, self.tokens, targets, progress)
            return self._detector(published, positives)
        network = self._start(positives)
        optimise(network, self.tokens, targets, progress)
        return self._detector(network, positives)

    @torch.no_grad()
    def _start(self, positives: Sequence[Positive]) -> SSVQVAE:
        width = self.featuriser.space.width
        network = SSVQVAE(width=width, seen=len(self.types), unseen=0, settings=self.settings)
        network.cue_prior = torch.tensor([self.priors.seen_cues.get(cue, 0.0) for cue in CUES])
        network.event_prior.cues = torch.tensor([self.priors.event_cues.get(c, 0.0) for c in CUES])
        if pretrained := self.featuriser.encoder.pretrained("eventness"):
            network.event_prior.load_state_dict(pretrained)
        # For a promoted type, its mean mention is its cluster's centre.
        seen = [own for own in positives if own.column != UNSEEN]
        columns = torch.tensor([own.column for own in seen], dtype=torch.long)
        vectors = self.tokens.vectors.of_mentions([own.rows for own in seen])
        network.seen_codes[:] = group_means(vectors, columns, len(self.types) + 1)
        return network

    def _detector(self, network: Network, positives: Sequence[Positive]) -> TriggerDetector:
        vectors = self.tokens.vectors
        joiner = Joiner(self.featuriser.space.width, self.matcher.phrases)
        joiner.fit([joiner.gaps(vectors, [own.rows for own in positives]), self._example_gaps])
        detector = TriggerDetector(self.matcher, network, joiner, self.settings)
        seen = [own for own in positives if own.column != UNSEEN]
        sentences = vectors.table.sentence_of[[own.rows.start for own in seen]]
        columns = torch.tensor([own.column - 1 for own in seen], dtype=torch.long)
        topics = group_means(vectors.topics[sentences], columns, len(self.types))
        detector.topics = normalize(topics, dim=1)
        detector.least_on_topic = self.matcher.least_with(vectors, sentences, columns)
        return detector

    @cached_property
    def _example_gaps(self) -> Gaps:
        """A bare phrase has no gap that a trigger does not cross, and would teach joining all."""
        examples = [d for own in self.matcher.schema.types for d in own.documents if in_sentence(d)]
        vectors = self.featuriser([document.text for document in examples])
        triggers = [own.rows for own in positives_in(examples, vectors.table, self.types)]
        return Joiner(self.featuriser.space.width, self.matcher.phrases).gaps(vectors, triggers)

    def _remember(self, detector: TriggerDetector) -> Memory:
        labelled = [
            d
            for d in self.documents
            if d.is_annotated or d.rejected or any(e.is_confirmed for e in d.events or ())
        ]
        batch = Batch(self.featuriser([d.text for d in labelled]), for_annotators=True)
        detector(batch)
        return Memory.of(
            labelled, [own.events for own in batch.predictions], batch.vectors, self.types
        )


def _mentions(documents: Sequence[Document]) -> int:
    """In annotated texts, where the words around them teach too."""
    return sum(len(scorable(d, d.events or ())) for d in documents if d.is_annotated)
