"""What passes down a pipeline: some texts' features, and what the components have found so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor

from eventscout.data.corpus import Event, Mention
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.hooks import Progress


@dataclass
class Featuriser:
    encoder: Encoder
    languages: tuple[str, ...]
    space: Space

    def __call__(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        return Vectors(self.space, TokenTable(texts, self.encoder, self.languages, progress))

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """Unit vectors, out of any context."""
        return self.space.words(self.encoder.word_vectors(words))


@dataclass
class Prediction:
    """What a pipeline makes of one text."""

    events: list[Event] = field(default_factory=list)
    uncorrected: list[Event] = field(default_factory=list)
    """The network's own triggers of seen types, before any remembered correction."""
    possible: list[Event] = field(default_factory=list)
    """Every span that it gives some chance of being a seen type."""
    extracted: list[Event] = field(default_factory=list)
    """Those that give the best F1."""
    induced: list[Mention] = field(default_factory=list)
    """The mentions of every cluster, shown or not."""
    uncertainty: dict[str, float] = field(default_factory=dict)
    """For each lemma, how likely it is that the model has it wrong."""


@dataclass
class Batch:
    vectors: Vectors
    for_annotators: bool = False
    """The operating point: fewest edits, in place of the best F1."""
    in_full: bool = False
    """Whether more is wanted of each prediction than its `events`."""
    unexplained: list[tuple[range, float]] = field(default_factory=list)
    """The runs of rows that look like events of no seen type, with their eventness."""

    def __post_init__(self) -> None:
        self.table = self.vectors.table
        self.predictions = [Prediction() for _ in self.table.texts]
