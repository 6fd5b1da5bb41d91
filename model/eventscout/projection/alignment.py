"""Carrying a seed's roles across the best alignment of two predicate-argument structures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from eventscout.arrays import Array
from eventscout.data.corpus import Argument, Event, Span
from eventscout.data.tokens import window_around
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.features.words import ENGLISH
from eventscout.pipeline import chunks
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
    places: Sequence[Place], parser: Parser, encoder: Encoder, space: Space
) -> dict[Place, Structure]:
    """Only the sentences that hold the places are parsed."""
    by_text: dict[str, set[Place]] = {}
    for place in places:
        by_text.setdefault(place.text, set()).add(place)
    result = {}
    for texts in chunks(by_text):
        table = TokenTable(texts, encoder, ENGLISH)
        own = [(row, place) for row, text in enumerate(texts) for place in sorted(by_text[text])]
        bounds = [window_around(p.text, table.tokens[row], p.start) for row, p in own]
        parses = parser.parse([p.text[slice(*b)] for (_, p), b in zip(own, bounds, strict=True)])
        found, heads = [], list[range]()
        for (row, place), (offset, _), nodes in zip(own, bounds, parses, strict=True):
            tree = Tree(place.text, nodes, offset)
            rows = {
                dependent: table.rows(row, Span(start=dependent.head[0], end=dependent.head[1]))
                for dependent in tree.dependents(place.start, place.end)
            }
            found.append(([d for d in rows if rows[d]], tree.is_nominal(place.start, place.end)))
            heads += filter(None, rows.values())
        vectors = Vectors(space, table).contexts(heads).split([len(own) for own, _ in found])
        for (_, place), (dependents, is_nominal), part in zip(own, found, vectors, strict=True):
            result[place] = Structure(dependents, part.numpy(), is_nominal)
    return result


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
            at: Role(argument, int((fit + habit).argmax()), fit.max())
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
