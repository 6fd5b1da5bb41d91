"""Carrying a seed's roles across the best alignment of two predicate-argument structures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eventscout.arrays import Array
from eventscout.data.corpus import Argument, Event, Span
from eventscout.data.tokens import chunks
from eventscout.features.batch import Featuriser
from eventscout.features.space import Vectors
from eventscout.projection.parser import Parser
from eventscout.projection.settings import Expansion
from eventscout.projection.structure import Dependent, Tree

SAME_SPAN = 0.5


class Place(NamedTuple):
    text: str
    start: int
    end: int


@dataclass
class Structure:
    dependents: list[Dependent]
    vectors: Array
    """[dependents, width]: a unit vector for each head word, in its context."""
    is_nominal: bool


class Role(NamedTuple):
    argument: Argument
    extent: int
    """Which of its dependent's extents the annotator chose."""
    fit: float
    """How well that extent matches the annotator's span."""


def structures_at(
    places: Sequence[Place], parser: Parser, featuriser: Featuriser
) -> dict[Place, Structure]:
    by_text: dict[str, set[Place]] = {}
    for place in places:
        by_text.setdefault(place.text, set()).add(place)
    result: dict[Place, Structure] = {}
    for texts in chunks(by_text):
        own = {
            p: (n, Span(start=p.start, end=p.end))
            for n, text in enumerate(texts)
            for p in sorted(by_text[text])
        }
        result |= zip(own, structures_in(featuriser(texts), [*own.values()], parser), strict=True)
    return result


def structures_in(
    vectors: Vectors, triggers: Sequence[tuple[int, Span]], parser: Parser
) -> list[Structure]:
    """`triggers` come with their texts' numbers. Only the sentences that hold them are parsed."""
    table, bounds = vectors.table, []
    for text, span in triggers:
        row = min(table.rows(text, span).start, table.rows(text).stop - 1)
        bounds.append(table.locate(table.sentences[table.sentence_of[row]]))
    parses = parser.parse([table.texts[text][start:end] for text, start, end in bounds])
    found, heads = [], list[range]()
    for (text, span), (_, offset, _), nodes in zip(triggers, bounds, parses, strict=True):
        tree = Tree(table.texts[text], nodes, offset)
        rows = {
            dependent: table.rows(text, Span(start=dependent.head[0], end=dependent.head[1]))
            for dependent in tree.dependents(span.start, span.end)
        }
        found.append(([d for d in rows if rows[d]], tree.is_nominal(span.start, span.end)))
        heads += filter(None, rows.values())
    parts = vectors.contexts(heads).split([len(own) for own, _ in found])
    return [
        Structure(own, part.numpy(), is_nominal)
        for (own, is_nominal), part in zip(found, parts, strict=False)
    ]


def roles_of(seeds: Sequence[tuple[Event, Structure]]) -> list[dict[int, Role]]:
    """For each seed, the role of each dependent that has one.

    Where a span fits several extents, as *rebels* fits all four, the other seeds decide.
    """
    matches, votes = [], np.zeros(4)
    for event, structure in seeds:
        own = {}
        for argument in event.arguments:
            fits = np.array(
                [[argument.likeness(*e) for e in d.extents] for d in structure.dependents]
            )
            if fits.size and fits.max() >= SAME_SPAN:
                best = int(fits.max(1).argmax())
                own[best] = argument, fits[best]
                votes += fits[best]
        matches.append(own)
    habit = votes / max(votes.max(), 1)
    return [
        {
            at: Role(argument, int((fit + habit).argmax()), float(fit.max()))
            for at, (argument, fit) in own.items()
        }
        for own in matches
    ]


def align(seed: Structure, other: Structure, settings: Expansion) -> dict[int, tuple[int, float]]:
    """The partial one-to-one σ that maximises Σ (A·[GR_i = GR_σ(i)] + cos(v_i, v_σ(i)) − B).

    Gives σ(i) and its term, by i. A pair with a negative term is better left out.
    """
    same = np.equal.outer(*([d.relation for d in own.dependents] for own in (seed, other)))
    terms = settings.same_relation * same + seed.vectors @ other.vectors.T - settings.pair_cost
    from scipy.optimize import linear_sum_assignment  # `predict` should not wait for its import.

    pairs = zip(*linear_sum_assignment(terms.clip(min=0), maximize=True), strict=True)
    return {int(i): (int(j), float(terms[i, j])) for i, j in pairs if terms[i, j] > 0}


def carry(
    seed: Structure, roles: dict[int, Role], other: Structure, settings: Expansion
) -> tuple[tuple[Argument, ...], float]:
    """The projected roles, and the sum of their terms."""
    if not seed.dependents or not other.dependents:
        return (), 0
    pairs = align(seed, other, settings)
    arguments = []
    for at, (target, _) in pairs.items():
        if role := roles.get(at):
            start, end = other.dependents[target].extents[role.extent]
            arguments.append(
                Argument(role=role.argument.role, label=role.argument.label, start=start, end=end)
            )
    likeness = sum(term * roles[at].fit for at, (_, term) in pairs.items() if at in roles)
    likeness -= settings.class_cost * (seed.is_nominal != other.is_nominal)
    return tuple(sorted(arguments, key=lambda argument: argument.start)), likeness
