"""How far annotators agree, over every two annotations of one text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from eventscout.data.agreement import Opinion
from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.data.metrics import Counts, by_overlap
from eventscout.data.tokens import Range, covering, tokenize


@dataclass
class Agreement:
    """Of two sides, neither of which is right, so only F1 means anything in its counts."""

    comparisons: int = 0
    exact: Counts = field(default_factory=Counts)
    overlap: Counts = field(default_factory=Counts)
    roles: Counts = field(default_factory=Counts)
    """Under the triggers that both have marked."""
    disagreements: Counter[str] = field(default_factory=Counter)
    """On the boundaries, on the type, or on whether there is an event."""
    tokens: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the type that each side gives them."""

    def add(
        self, text: str, tokens: list[Range], one: Sequence[Event], other: Sequence[Event]
    ) -> None:
        self.comparisons += 1
        sides = [{event.key: event for event in side} for side in (one, other)]
        self.exact.add(sides[0].keys(), sides[1].keys())
        self.overlap.add(*by_overlap(one, other))
        for key in sides[0].keys() & sides[1].keys():
            self.roles.add(
                *({(a.role, a.start, a.end) for a in side[key].arguments} for side in sides)
            )
        self.disagreements.update(own[0] for own in _differences(*sides))
        labels = [
            {n: e.type for e in side for n in covering(text, tokens, e.start, e.end)}
            for side in (one, other)
        ]
        marked = labels[0].keys() | labels[1].keys()
        self.tokens.update((labels[0].get(n, ""), labels[1].get(n, "")) for n in marked)
        self.tokens["", ""] += len(tokens) - len(marked)

    @property
    def kappa(self) -> float | None:
        """Cohen's, over tokens. None if nobody has marked any."""
        from sklearn.metrics import cohen_kappa_score

        if len({name for pair in +self.tokens for name in pair}) < 2:
            return None
        return float(
            cohen_kappa_score(
                *zip(*self.tokens, strict=True), sample_weight=[*self.tokens.values()]
            )
        )

    def figures(self) -> dict[str, Any]:
        return {
            "comparisons": self.comparisons,
            "mentions": self.exact.gold + self.exact.predicted - self.exact.right,
            "exact_f1": self.exact.f1 if self.exact.gold + self.exact.predicted else None,
            "overlap_f1": self.overlap.f1 if self.exact.gold + self.exact.predicted else None,
            "role_f1": self.roles.f1 if self.roles.gold + self.roles.predicted else None,
            "kappa": self.kappa,
            "disagreements": {
                kind: self.disagreements[kind] for kind in ("boundaries", "type", "event")
            },
        }


def _differences(*sides: Mapping[tuple[int, int, str], Event]) -> Iterator[tuple[str, set[str]]]:
    """Each with the types that it is about. A span is matched once at most."""
    one, other = (
        [e for key, e in own.items() if key not in rest] for own, rest in (sides, sides[::-1])
    )
    for kind in ("boundaries", "type"):
        for event in list(one):
            rivals = (
                e for e in other if e.overlaps(event) and (kind == "type" or e.type == event.type)
            )
            if rival := next(rivals, None):
                one.remove(event)
                other.remove(rival)
                yield kind, {event.type, rival.type}
    yield from (("event", {event.type}) for event in (*one, *other))


def agreement_in(
    texts: Iterable[tuple[str, Sequence[Opinion]]], names: Mapping[Any, str] | None = None
) -> dict[str, Any]:
    """For all of them, for each type, and for each pair of annotators, who may have `names`.

    Two annotations are compared on the seen types that both are complete for.
    """
    whole, tasks = Agreement(), 0
    by_type, by_pair = (
        defaultdict[str, Agreement](Agreement),
        defaultdict[tuple[str, ...], Agreement](Agreement),
    )
    differences = defaultdict[str, Counter[str]](Counter)
    for text, opinions in ((text, own) for text, own in texts if len(own) > 1):
        tokens, tasks = tokenize(text), tasks + 1
        people = [
            (str((names or {}).get(own.annotator, own.annotator or "unknown")), own)
            for own in opinions
        ]
        for pair in combinations(sorted(people, key=lambda own: own[0]), 2):

            def is_compared(name: str, pair: Sequence[tuple[str, Opinion]] = pair) -> bool:
                return name != NEW_TYPE and all(
                    o.complete_for is None or name in o.complete_for for _, o in pair
                )

            one, other = ([e for e in own.events if is_compared(e.type)] for _, own in pair)
            whole.add(text, tokens, one, other)
            by_pair[pair[0][0], pair[1][0]].add(text, tokens, one, other)
            for name in {event.type for event in (*one, *other)}:
                by_type[name].add(
                    text, tokens, *([e for e in own if e.type == name] for own in (one, other))
                )
            for kind, types in _differences(*({e.key: e for e in own} for own in (one, other))):
                for name in types:
                    differences[name][kind] += 1
    for name, own in by_type.items():
        own.tokens["", ""] += whole.tokens.total() - own.tokens.total()
        own.disagreements = differences[name]
    return {
        "tasks": tasks,
        **whole.figures(),
        "types": {name: by_type[name].figures() for name in sorted(by_type)},
        "pairs": [{"annotators": pair, **by_pair[pair].figures()} for pair in sorted(by_pair)],
    }
