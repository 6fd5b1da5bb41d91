"""A pipeline component for types with few seeds: each trigger gets the roles of the seed that
aligns best. It keeps the seeds' structures, and none of their text."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import torch
from pydantic import BaseModel
from torch import Tensor

from eventscout.data.corpus import Argument, Document, Event
from eventscout.features.batch import Batch
from eventscout.features.space import Vectors
from eventscout.features.words import ENGLISH
from eventscout.hooks import Cache
from eventscout.projection.alignment import (
    SAME_SPAN,
    Role,
    Structure,
    carry,
    roles_of,
    structures_in,
)
from eventscout.projection.expansion import seeds_in
from eventscout.projection.parser import HOW_TO_GET_PARSER, Parser, has_parser
from eventscout.projection.settings import Expansion
from eventscout.projection.structure import Dependent

log = logging.getLogger(__name__)

MOST_SEEDS = 60
"""A type with more is left to the role head."""
SEEDS_TRIED = 20
SEEDS_TESTED = 80
LEAST_PRECISION = 0.65
"""Of seeds' roles on one another. Below it, roles do not follow syntax, and the head wins."""
OTHER_WORD_COST = 0.7


class AlignedSeed(BaseModel):
    type: str
    trigger: str
    dependents: list[Dependent]
    is_nominal: bool
    roles: dict[int, Role]


class RoleAligner:
    def __init__(self, seeds: Sequence[AlignedSeed], vectors: Tensor, cache: Cache | None) -> None:
        """`vectors` has a row for each dependent of each seed."""
        self.seeds, self.vectors, self._parser = list(seeds), vectors, Parser(cache)
        self._by_type: dict[str, list[tuple[AlignedSeed, Structure]]] = defaultdict(list)
        parts = vectors.float().split([len(seed.dependents) for seed in seeds])
        for seed, own in zip(seeds, parts, strict=True):
            self._by_type[seed.type].append(
                (seed, Structure(seed.dependents, own.numpy(), seed.is_nominal))
            )

    @classmethod
    def restore(
        cls, seeds: list[AlignedSeed], weights: dict[str, Tensor], cache: Cache | None
    ) -> Self | None:
        if not has_parser():
            log.warning("This model finds more roles with a parser. %s", HOW_TO_GET_PARSER)
            return None
        return cls(seeds, weights["vectors"], cache)

    def saved(self) -> tuple[list[AlignedSeed], dict[str, Tensor]]:
        return self.seeds, {"vectors": self.vectors}

    def __call__(self, batch: Batch) -> None:
        todo = [
            (text, index, event)
            for text, prediction in enumerate(batch.predictions)
            for index, event in enumerate(prediction.events)
            if event.type in self._by_type
            and not event.arguments
            and batch.table.languages[text] == ENGLISH
        ]
        structures = structures_in(
            batch.vectors, [(text, event) for text, _, event in todo], self._parser
        )
        for (text, index, event), structure in zip(todo, structures, strict=True):
            arguments = self.arguments(event.type, _trigger(batch.vectors, text, event), structure)
            batch.predictions[text].events[index] = event.model_copy(
                update={"arguments": arguments}
            )

    def arguments(
        self, name: str, trigger: str, structure: Structure, without: AlignedSeed | None = None
    ) -> tuple[Argument, ...]:
        seeds = [own for own in self._by_type[name] if own[0] is not without]
        offers = [(0.0, tuple[Argument, ...]())]
        for seed, theirs in sorted(seeds, key=lambda own: own[0].trigger != trigger)[:SEEDS_TRIED]:
            arguments, likeness = carry(theirs, seed.roles, structure, Expansion())
            offers.append((likeness - OTHER_WORD_COST * (seed.trigger != trigger), arguments))
        return max(offers, key=lambda offer: offer[0])[1]


def fit_aligner(
    documents: Sequence[Document], vectors: Vectors, types: Sequence[str], cache: Cache | None
) -> RoleAligner | None:
    """None without a parser, or if the seeds get one another's roles wrong."""
    by_type: dict[str, list[tuple[int, Event]]] = defaultdict(list)
    for text, event in seeds_in(documents):
        if event.arguments and event.type in types and vectors.table.languages[text] == ENGLISH:
            by_type[event.type].append((text, event))
    groups = [own for own in by_type.values() if len(own) <= MOST_SEEDS]
    if not groups or not has_parser():
        return None
    seeds = [seed for own in groups for seed in own]
    structures = structures_in(vectors, seeds, Parser(cache))
    roles = roles_of([(event, own) for (_, event), own in zip(seeds, structures, strict=True)])
    aligned = [
        AlignedSeed(
            type=event.type,
            trigger=_trigger(vectors, text, event),
            dependents=structure.dependents,
            is_nominal=structure.is_nominal,
            roles=own,
        )
        for (text, event), structure, own in zip(seeds, structures, roles, strict=True)
    ]
    rows = torch.cat([torch.from_numpy(own.vectors) for own in structures]).half()
    aligner = RoleAligner(aligned, rows, cache)

    # With next to nothing to test on, alignment is the better guess.
    right, offered = 4 * LEAST_PRECISION + 1, 5
    tests = list(zip(seeds, aligned, structures, strict=True))
    for (_, gold), seed, structure in tests[:: len(tests) // SEEDS_TESTED + 1]:
        for argument in aligner.arguments(seed.type, seed.trigger, structure, seed):
            right += any(
                g.role == argument.role and g.likeness(argument.start, argument.end) >= SAME_SPAN
                for g in gold.arguments
            )
            offered += 1
    log.debug("Alignment gets %.2f of %d roles right", right / offered, offered)
    return aligner if right >= LEAST_PRECISION * offered else None


def _trigger(vectors: Vectors, text: int, event: Event) -> str:
    rows = vectors.table.rows(text, event)
    return vectors.table.trigger(rows) if rows else ""
