"""A trained model: the components, and the order in which they read a text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Document, Event
from eventscout.data.schema import Schema
from eventscout.data.tokens import chunks
from eventscout.features.batch import Batch, Featuriser, Prediction
from eventscout.features.encoder import Encoder
from eventscout.induction.inducer import Inducer
from eventscout.projection.aligner import RoleAligner
from eventscout.roles.labeller import RoleLabeller
from eventscout.settings import Settings
from eventscout.triggers.detector import TriggerDetector


@dataclass
class Pipeline:
    """A component is called on a `Batch`, and adds to its predictions."""

    featuriser: Featuriser
    triggers: TriggerDetector
    induction: Inducer
    aligner: RoleAligner | None = None
    roles: RoleLabeller | None = None

    @property
    def encoder(self) -> Encoder:
        return self.featuriser.encoder

    @property
    def settings(self) -> Settings:
        return self.triggers.settings

    @property
    def schema(self) -> Schema:
        return self.triggers.matcher.schema

    @property
    def types(self) -> list[str]:
        return self.triggers.types

    @property
    def clusters(self) -> list[Cluster]:
        return self.induction.clusters

    def without_new_types(self) -> "Pipeline":
        return replace(self, induction=Inducer(self.induction.codebook, [], self.settings))

    def predict(
        self,
        texts: Iterable[str],
        *,
        for_annotators: bool = False,
        revisions: Iterable[Callable[[list[Event]], list[Event]]] = (),
    ) -> Iterator[list[Event]]:
        """Each text's events, with their arguments: for the best F1, or for the fewest edits.

        `revisions`, one for each text, may change its triggers before their arguments are sought.
        """
        waiting = iter(revisions)
        for chunk in chunks(texts):
            batch = Batch(self.featuriser(chunk), for_annotators)
            self.find_triggers(batch)
            for prediction, revise in zip(batch.predictions, waiting, strict=False):
                prediction.events = revise(prediction.events)
            self.find_arguments(batch)
            yield from (prediction.events for prediction in batch.predictions)

    def analyse(self, texts: Iterable[str]) -> Iterator[Prediction]:
        """The triggers that annotators would see, with all that lies behind them."""
        for chunk in chunks(texts):
            batch = Batch(self.featuriser(chunk), for_annotators=True, in_full=True)
            self.find_triggers(batch)
            yield from batch.predictions

    def with_arguments(
        self, documents: Sequence[Document], *, for_annotators: bool = False
    ) -> Iterator[list[Event]]:
        """Each text's own events, with the model's arguments in place of theirs."""
        waiting = iter(documents)
        for chunk in chunks(document.text for document in documents):
            batch = Batch(self.featuriser(chunk), for_annotators)
            for prediction, document in zip(batch.predictions, waiting, strict=False):
                prediction.events = [
                    e.model_copy(update={"arguments": ()}) for e in document.events or ()
                ]
            self.find_arguments(batch)
            yield from (prediction.events for prediction in batch.predictions)

    def find_triggers(self, batch: Batch) -> None:
        for component in (self.triggers, self.induction, self.triggers.correct):
            component(batch)
        for prediction in batch.predictions:
            prediction.events.sort(key=lambda event: event.start)

    def find_arguments(self, batch: Batch) -> None:
        for component in (self.aligner, self.roles):
            if component:
                component(batch)
