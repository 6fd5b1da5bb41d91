"""Roles for triggers whose type is already decided, each from the seed that aligns best."""

from collections import defaultdict
from collections.abc import Sequence

from eventscout.data.corpus import Document, Event
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space
from eventscout.features.words import ENGLISH
from eventscout.projection.alignment import Place, Structure, carry, roles_of, structures_at
from eventscout.projection.candidates import Key, key_of
from eventscout.projection.expansion import seeds_in
from eventscout.projection.parser import Parser
from eventscout.projection.settings import Expansion

SEEDS_TRIED = 20
OTHER_WORD_COST = 0.7


def role_seeds(documents: Sequence[Document]) -> list[Document]:
    """The seeds that have roles: for each type and trigger, the last few."""
    groups: dict[tuple[str, Key], list[tuple[int, Event]]] = defaultdict(list)
    for number, event in seeds_in(documents):
        if event.arguments:
            groups[event.type, key_of(documents[number].text, event, ENGLISH)].append(
                (number, event)
            )
    kept: dict[int, list[Event]] = defaultdict(list)
    for own in groups.values():
        for number, event in own[-SEEDS_TRIED:]:
            kept[number].append(event)
    return [Document(text=documents[n].text, events=events) for n, events in kept.items()]


class RoleLabeller:
    def __init__(
        self, seeds: Sequence[Document], parser: Parser, encoder: Encoder, space: Space
    ) -> None:
        self._tools, self._settings = (parser, encoder, space), Expansion()
        self._seeds: dict[str, list[tuple[Key, Place, Event]]] = defaultdict(list)
        self._structures: dict[Place, Structure] = {}
        for seed in seeds:
            for event in seed.events or ():
                place = Place(seed.text, event.start, event.end)
                self._seeds[event.type].append((key_of(seed.text, event, ENGLISH), place, event))

    def label(self, texts: Sequence[str], events: Sequence[Sequence[Event]]) -> list[list[Event]]:
        """The events of each text, with roles added to those that have none."""
        places = [
            Place(text, event.start, event.end)
            for text, own in zip(texts, events, strict=True)
            for event in own
            if event.type in self._seeds
        ]
        found = structures_at(places, *self._tools)
        return [
            [
                self._with_roles(event, text, found[Place(text, event.start, event.end)])
                if event.type in self._seeds and not event.arguments
                else event
                for event in own
            ]
            for text, own in zip(texts, events, strict=True)
        ]

    def _with_roles(self, event: Event, text: str, structure: Structure) -> Event:
        key = key_of(text, event, ENGLISH)
        seeds = sorted(self._seeds[event.type], key=lambda seed: seed[0] != key)[:SEEDS_TRIED]
        missing = [place for _, place, _ in seeds if place not in self._structures]
        self._structures |= structures_at(missing, *self._tools)
        labelled = [(seed, self._structures[place]) for _, place, seed in seeds]
        offers = []
        for (lemmas, _, _), (_, own), roles in zip(
            seeds, labelled, roles_of(labelled), strict=True
        ):
            arguments, likeness = carry(own, roles, structure, self._settings)
            offers.append((likeness - OTHER_WORD_COST * (lemmas != key), arguments))
        likeness, arguments = max(offers, key=lambda offer: offer[0])
        return event.model_copy(update={"arguments": arguments}) if likeness > 0 else event
