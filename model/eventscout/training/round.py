"""Training a whole pipeline from labelled texts, a pool and a schema."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Document, Source, text_hash
from eventscout.data.folds import is_held_out
from eventscout.data.metrics import Pair
from eventscout.data.schema import Schema
from eventscout.features.batch import Batch, Featuriser
from eventscout.features.encoder import Encoder
from eventscout.features.language import languages_in
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.hooks import StageProgress
from eventscout.induction.budget import budget, choose_shown
from eventscout.induction.inducer import Inducer
from eventscout.induction.training import Found, unseen_mentions
from eventscout.pipeline import Pipeline
from eventscout.priors import Priors, default_priors
from eventscout.projection.aligner import fit_aligner
from eventscout.roles.training import fit_roles
from eventscout.settings import Settings
from eventscout.training.induction import induce
from eventscout.triggers.detector import TokenScores
from eventscout.triggers.training import TriggerTrainer

LEAST_BESIDE_ALIGNMENT = 0.85
"""With so few seeds, annotators get only the surest of the role head's additions."""


@dataclass
class Trained:
    pipeline: Pipeline
    validation: Pipeline
    """Its triggers alone, trained without the held-out fold."""
    cross_validated: list[Pair]
    """Annotated texts, each with the triggers of a model that never saw its labels."""

    @property
    def held_out(self) -> list[Pair]:
        return [pair for pair in self.cross_validated if is_held_out(pair[0])]


def train(
    documents: Sequence[Document],
    encoder: Encoder,
    *,
    schema: Schema,
    languages: Sequence[str] | None = None,
    settings: Settings | None = None,
    priors: Priors | None = None,
    known_clusters: Sequence[Cluster] = (),
    first_free_id: int = 1,
    dismissed: Collection[int] = (),
    progress: StageProgress = lambda *_: None,
) -> Trained:
    """`documents` are labelled, partly labelled and pool texts together."""
    settings = settings or Settings()
    documents = training_texts([*documents, *schema.contrasts], settings)
    featuriser, vectors = featurise(documents, encoder, languages, settings, progress)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        trainer = TriggerTrainer(
            documents, vectors, schema, featuriser, settings, priors or default_priors()
        )
        validation = trainer.cross_validate(partial(progress, "learning the seen types"))

        triggers = trainer.finish(validation, partial(progress, "learning from every label"))

        progress("finding new types", 0, 1)
        first, scores = validation.detector, triggers.score(trainer.tokens)
        found = unseen_mentions(
            vectors.table, triggers.unexplained(vectors.table, scores), documents
        )
        clusters = induce(
            triggers,
            vectors,
            scores.classes,
            documents,
            found,
            known=known_clusters,
            first_free_id=first_free_id,
            dismissed=dismissed,
        )
        pipeline = Pipeline(featuriser, triggers, Inducer(triggers.network, clusters, settings))
        _choose_shown(pipeline, vectors, scores, documents, found, dismissed)

        pipeline.aligner = fit_aligner(documents, vectors, schema.names, encoder.cache)
        report, start = partial(progress, "learning roles"), encoder.pretrained("roles")
        pipeline.roles = fit_roles(documents, vectors, schema.names, settings, report, start)
        if pipeline.aligner and pipeline.roles:
            pipeline.roles.config.least_shown = LEAST_BESIDE_ALIGNMENT
    return Trained(
        pipeline,
        Pipeline(featuriser, first, Inducer(first.network, [], settings)),
        trainer.out_of_fold(validation.folds),
    )


def training_texts(documents: Sequence[Document], settings: Settings) -> list[Document]:
    """All that have labels, and a sample of the pool. They are ordered by hash, so that the sample
    changes little as the pool does."""
    chosen, room = [], settings.pool_characters
    for document in sorted(map(reviewed, documents), key=lambda own: text_hash(own.text)):
        if document.events is not None or document.rejected or document.pinned:
            chosen.append(document)
        elif room > 0:
            chosen.append(document)
            room -= len(document.text)
    return chosen


def featurise(
    documents: Sequence[Document],
    encoder: Encoder,
    languages: Sequence[str] | None,
    settings: Settings,
    progress: StageProgress = lambda *_: None,
) -> tuple[Featuriser, Vectors]:
    """A featuriser that is standardised on these texts, and their vectors."""
    texts = [document.text for document in documents]
    languages, space = tuple(languages or languages_in(texts)), Space(encoder, settings)
    table = TokenTable(texts, encoder, languages, partial(progress, "encoding"))
    space.fit(table)
    return Featuriser(encoder, languages, space), Vectors(space, table)


def reviewed(document: Document) -> Document:
    """A projection that nobody has reviewed teaches nothing, and leaves its text in the pool."""
    events = [event for event in document.events or () if event.source != Source.PROJECTION]
    if len(events) == len(document.events or ()):
        return document
    return document.model_copy(update={"events": events or None, "complete_for": []})


def _choose_shown(
    pipeline: Pipeline,
    vectors: Vectors,
    scores: TokenScores,
    documents: Sequence[Document],
    found: Sequence[Found],
    dismissed: Collection[int],
) -> None:
    batch = Batch(vectors, for_annotators=True, in_full=True)
    pipeline.triggers.decode(batch, scores)
    pipeline.induction(batch)
    pool = [n for n, document in enumerate(documents) if not document.is_annotated] or range(
        len(documents)
    )
    predictions, verdicts = (
        [batch.predictions[n] for n in pool],
        Counter(m.verdict for m, _ in found),
    )
    # As many as there are, not as few as the model is sure of.
    seen = sum(event.score or 0 for own in predictions for event in own.possible)
    size = sum(len(batch.table.rows(n)) for n in pool)
    spans = budget(
        seen, size, kept=verdicts["kept"], deleted=verdicts["deleted"], settings=pipeline.settings
    )
    mentions = [mention for own in predictions for mention in own.induced]
    choose_shown(pipeline.clusters, mentions, spans, pipeline.settings, dismissed)
