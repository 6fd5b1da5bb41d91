"""Precision, recall and F1 of triggers and roles, and the edits left to an annotator."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from eventscout.arrays import Array
from eventscout.data.corpus import NEW_TYPE, Document, Event
from eventscout.errors import EventscoutError

FEWEST_HELD_OUT = 50
"""Below this many held-out mentions, a comparison shows nothing."""


@dataclass
class Counts:
    right: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, gold: Set[object], predicted: Set[object]) -> None:
        self.right += len(gold & predicted)
        self.predicted += len(predicted)
        self.gold += len(gold)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.right + other.right, self.predicted + other.predicted, self.gold + other.gold
        )

    @property
    def precision(self) -> float:
        return 100 * self.right / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(self.gold, 1)

    @property
    def mentions_per_prediction(self) -> float:
        """What turns a count of predictions into an estimate of the mentions."""
        return (self.gold + 3) / (self.predicted + 3)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(self.predicted + self.gold, 1)


@dataclass
class Report:
    identification: Counts = field(default_factory=Counts)
    classification: Counts = field(default_factory=Counts)
    overlap: Counts = field(default_factory=Counts)
    """The right type on overlapping words. Each span is matched once at most."""
    roles: Counts = field(default_factory=Counts)
    """The exact role and span, under a trigger whose span and type are right."""
    by_type: dict[str, Counts] = field(default_factory=dict)
    by_role: dict[str, Counts] = field(default_factory=dict)


Pair = tuple[Document, Sequence[Event]]
"""A gold text and the events predicted for it."""


def pair_up(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Pair]:
    """Each labelled gold text with its predictions, in whatever order they come."""
    by_text = {document.text: document for document in predicted}
    by_id = {(str(document.id), document.text): document for document in predicted}
    pairs: list[Pair] = []
    for document in gold:
        if document.events is not None:
            found = by_id.get((str(document.id), document.text), by_text.get(document.text))
            if found is None:
                raise EventscoutError(
                    f"The gold text {document.id} has no prediction, since no predicted line has "
                    "the same words: predict on the gold file."
                )
            pairs.append((document, found.events or []))
    if not pairs:
        raise EventscoutError("The gold file has no labelled line: give the gold file first.")
    return pairs


def scorable(gold: Document, events: Iterable[Event]) -> list[Event]:
    """The events on which the gold text has a say: seen types that it is complete for."""
    return [
        event
        for event in events
        if event.type != NEW_TYPE
        and gold.is_complete_for(event.type)
        and not any(event.overlaps(span) for span in gold.disputed)
    ]


def evaluate(pairs: Iterable[Pair]) -> Report:
    """Roles are scored only if the gold texts have some."""
    report = Report()
    by_type, by_role = defaultdict[str, Counts](Counts), defaultdict[str, Counts](Counts)
    for document, predicted in pairs:
        sides = scorable(document, document.events or ()), scorable(document, predicted)
        report.identification.add(*({(e.start, e.end) for e in side} for side in sides))
        report.classification.add(*({e.key for e in side} for side in sides))
        for name in {event.type for side in sides for event in side}:
            by_type[name].add(*({e.key for e in side if e.type == name} for side in sides))
        report.overlap.add(*by_overlap(*sides))
        unsettled = {event.key for event in sides[0] if event.disputed}
        arguments = [
            {
                (a.role, a.start, a.end, e.key)
                for e in side
                if e.key not in unsettled
                for a in e.arguments
            }
            for side in sides
        ]
        report.roles.add(*arguments)
        for role in {own[0] for side in arguments for own in side}:
            by_role[role].add(*({own for own in side if own[0] == role} for side in arguments))
    report.by_type = dict(sorted(by_type.items()))
    if report.roles.gold:
        report.by_role = dict(sorted(by_role.items()))
    else:
        report.roles = Counts()
    return report


def by_overlap(
    gold: Sequence[Event], predicted: Sequence[Event]
) -> tuple[set[object], set[object]]:
    """Both sides' keys, where a prediction takes the key of the gold span that it overlaps."""
    unmatched = sorted({event.key for event in gold}, key=lambda key: key[1])
    keys: set[object] = set()
    for start, end, name in sorted({event.key for event in predicted}, key=lambda key: key[1]):
        match = next((k for k in unmatched if k[2] == name and k[0] < end and start < k[1]), None)
        if match:
            unmatched.remove(match)
        keys.add(match or ("unmatched", start, end, name))
    return {event.key for event in gold}, keys


def is_clearly_worse(new: Sequence[Pair], old: Sequence[Pair], *, margin: float = 2) -> bool:
    """Whether F1 falls by more than `margin` in 95% of paired resamples of the same texts."""
    draws = np.random.default_rng(0).poisson(1, (500, len(new)))

    def resampled_f1(pairs: Sequence[Pair]) -> Array:
        counts = [evaluate([pair]).classification for pair in pairs]
        right, total = (draws @ [(c.right, c.predicted + c.gold) for c in counts]).T
        return 200 * right / total.clip(min=1)

    return bool((resampled_f1(old) - resampled_f1(new) > margin).mean() >= 0.95)


def intervals(counts: Sequence[Counts]) -> list[list[float]]:
    """For precision, recall and F1: where 95% of the resamples of these texts fall."""
    # One more right answer and one wrong one keep a perfect score on a few texts from seeming sure.
    rows = [
        (1, 1, 1),
        (0, 1, 1),
        *((c.right, c.predicted, c.gold) for c in counts if c.predicted or c.gold),
    ]
    right, predicted, gold = (np.random.default_rng(0).poisson(1, (500, len(rows))) @ rows).T
    shares = 100 * right / np.array([predicted, gold, (predicted + gold) / 2]).clip(min=1)
    return np.percentile(shares, (2.5, 97.5), axis=1).T.tolist()


def is_near(predicted: Event, gold: Event) -> bool:
    """Whether one edit at most, a move or a relabelling, turns the one into the other."""
    same_span = (predicted.start, predicted.end) == (gold.start, gold.end)
    return same_span or (predicted.type == gold.type and predicted.overlaps(gold))


def count_edits(gold: Sequence[Event], predicted: Sequence[Event]) -> int:
    """Spans to add, delete, move or relabel."""
    right = {event.key for event in gold} & {event.key for event in predicted}
    missing = [event for event in gold if event.key not in right]
    edits = len(missing)
    for event in predicted:
        if event.key not in right:
            mended = next((target for target in missing if is_near(event, target)), None)
            if mended:
                missing.remove(mended)
            else:
                edits += 1
    return edits
