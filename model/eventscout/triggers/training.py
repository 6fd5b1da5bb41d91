"""Fitting a trigger detector: the seen types by cross-validation, and then the whole objective."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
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
from eventscout.triggers.detector import Tokens, TriggerDetector
from eventscout.triggers.joiner import Gaps, Joiner
from eventscout.triggers.memory import Memory
from eventscout.triggers.optimise import Objective, optimise
from eventscout.triggers.ssvqvae import SSVQVAE, UNSEEN
from eventscout.triggers.targets import Positive, positives_in, targets_in


@dataclass
class Validation:
    detector: TriggerDetector
    """It knows nothing of the held-out fold, and has no unseen codes."""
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

    def cross_validate(self, progress: Progress) -> Validation:
        """Fold after fold, until enough mentions are scored. Other folds than the held-out one
        would flatter an encoder that was fine-tuned on them."""
        detector, folds, scored = None, [], 0
        for number in sorted(range(FOLDS), key=lambda number: number != HELD_OUT):
            held = [d for d in self.documents if d.is_annotated and fold_of(d.text) == number]
            if detector and not held:
                continue
            hidden = {document.text for document in held}
            visible = [Document(text=d.text) if d.text in hidden else d for d in self.documents]
            own = self._fit_seen_types(visible, progress)
            vectors = self.featuriser([document.text for document in held])
            folds.append(Fold(held, own.candidates(vectors, own.score(own.tokens(vectors)))))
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

    def finish(
        self, validation: Validation, starts: Tensor, unlabelled: Tensor, progress: Progress
    ) -> TriggerDetector:
        """Go on from the validation model with every label, with unseen codes that begin at
        `starts`, and with the `unlabelled` rows."""
        vectors, old = self.tokens.vectors, validation.detector.network
        positives = positives_in(self.documents, vectors.table, self.types)
        network = self._network(len(starts))
        with torch.no_grad():
            grown = {
                "unseen_codes": old.embed(starts),
                "autoencoder.from_code": torch.cat([self._seen_means(positives)[0], starts]),
            }
            network.load_state_dict(old.state_dict() | grown)
        targets = targets_in(self.documents, vectors, self.types)
        if len(targets) or len(starts):
            optimise(
                Objective(network, vectors, self.tokens.inputs, targets, unlabelled),
                progress,
                whole=True,
            )
        detector = self._detector(network, positives)
        prior = expected_reliability(self.priors, _mentions(self.documents))
        detector.calibration = calibrate(validation.folds, prior)
        detector.memory = self._remember(detector)
        return detector

    def _fit_seen_types(self, documents: Sequence[Document], progress: Progress) -> TriggerDetector:
        vectors, network = self.tokens.vectors, self._network(0)
        positives = positives_in(documents, vectors.table, self.types)
        with torch.no_grad():  # For a promoted type, its mean mention is its cluster's centre.
            means, present = self._seen_means(positives)
            network.seen_codes[present] = network.f_c(means[present])
        targets = targets_in(documents, vectors, self.types)
        if len(targets):
            optimise(
                Objective(network, vectors, self.tokens.inputs, targets, targets.rows[:0]),
                progress,
                whole=False,
            )
        return self._detector(network, positives)

    def _network(self, unseen: int) -> SSVQVAE:
        width = self.featuriser.space.width
        network = SSVQVAE(width=width, seen=len(self.types), unseen=unseen, settings=self.settings)
        network.cue_prior = torch.tensor([self.priors.seen_cues.get(cue, 0.0) for cue in CUES])
        network.event_prior = torch.tensor([self.priors.event_cues.get(cue, 0.0) for cue in CUES])
        return network

    def _detector(self, network: SSVQVAE, positives: Sequence[Positive]) -> TriggerDetector:
        vectors = self.tokens.vectors
        joiner = Joiner(self.featuriser.space.width, self.matcher.phrases)
        joiner.fit([joiner.gaps(vectors, [own.rows for own in positives]), self._example_gaps])
        detector = TriggerDetector(self.matcher, network, joiner)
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

    def _seen_means(self, positives: Sequence[Positive]) -> tuple[Tensor, Tensor]:
        seen = [own for own in positives if own.column != UNSEEN]
        columns = torch.tensor([own.column for own in seen], dtype=torch.long)
        vectors = self.tokens.vectors.of_mentions([own.rows for own in seen])
        return group_means(vectors, columns, len(self.types) + 1), columns.unique()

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
