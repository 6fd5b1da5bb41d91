"""The model's view of mentions: for the map, the search, a new type and a dispute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from eventscout.data.corpus import Document, Mention
from eventscout.data.schema import EventType
from eventscout.errors import EventscoutError
from eventscout.features.search import distinctive_words, occurrences
from ls_backend.domain.decisions import Ruled
from ls_backend.domain.disputes import Dispute
from ls_backend.services.models import Models, Served
from ls_backend.store.projects import StoredProject

if TYPE_CHECKING:
    from eventscout.arrays import Array

MAPPED_CLUSTERS, MAPPED_TYPES, POINTS_PER_GROUP = 20, 30, 25
MOST_IN_A_TASK = 5
SAMPLE_CHARACTERS = 50_000

_maps: dict[Path, tuple[object, list[tuple[Mention, float, float]]]] = {}


@dataclass
class Sense:
    mentions: list[Mention]
    company: list[str]
    """Words that occur near this sense more than near the others."""


def place_mentions(
    project: StoredProject, models: Models, clusters: list[int]
) -> list[tuple[Mention, float, float]]:
    """A sample of each common type and each given cluster, placed in the unit square."""
    index, key = project.index(), (project.serving, project.row.revision, clusters)
    if _maps.get(project.folder, (None,))[0] != key:
        seen = sorted(index.of_cluster(None), key=lambda mention: mention.type)
        types = sorted(
            (list(own) for _, own in groupby(seen, lambda m: m.type)), key=len, reverse=True
        )
        groups = [*types[:MAPPED_TYPES], *map(index.of_cluster, clusters)]
        sample = _current(
            project, [m for own in groups for m in own[:: len(own) // POINTS_PER_GROUP + 1]]
        )
        from eventscout.geometry import flatten

        places = flatten(_vectors(project, models, sample)).tolist() if len(sample) >= 10 else []
        _maps[project.folder] = key, [(m, x, y) for m, (x, y) in zip(sample, places, strict=False)]
    return _maps[project.folder][1]


def mentions_in(project: StoredProject, tasks: Iterable[int], query: str) -> list[Mention]:
    return [
        Mention(task.id, start, end, task.text[start:end])
        for task in project.mirror.tasks(tasks)
        for start, end in occurrences(query, task.text)[:MOST_IN_A_TASK]
    ]


def find_senses(
    project: StoredProject, models: Models, tasks: Iterable[int], query: str
) -> list[Sense]:
    return senses_of(project, models, mentions_in(project, tasks, query), query)


def senses_of(
    project: StoredProject, models: Models, mentions: Sequence[Mention], query: str = ""
) -> list[Sense]:
    if not (mentions := _current(project, mentions)):
        return []
    from eventscout.geometry import senses

    texts = project.mirror.texts(mention.document for mention in mentions)
    groups = [
        [mentions[i] for i in own]
        for own in senses(_vectors(project, models, mentions, context_only=True))
    ]
    nearby = [[texts[m.document][max(0, m.start - 60) : m.end + 60] for m in own] for own in groups]
    return list(map(Sense, groups, distinctive_words(nearby, query)))


def matches_of(project: StoredProject, models: Models, new: EventType) -> tuple[list[Mention], int]:
    """In a sample of the pool, whose size is given too. Tasks that hold its name come first."""
    from eventscout.discovery import matches

    pipeline, mirror = _served(project, models).pipeline, project.mirror
    texts = mirror.pool_sample(mirror.holding(new.name), SAMPLE_CHARACTERS // 4)
    texts |= mirror.pool_sample(project.index().tasks() or project.row.queue, SAMPLE_CHARACTERS)
    with models.lock:
        found, tasks = matches(pipeline, new, list(texts.values())), list(texts)
    return [own._replace(document=tasks[own.document]) for own in found], len(tasks)


def view_of(
    project: StoredProject, models: Models, dispute: Dispute
) -> list[tuple[Ruled, float | None]]:
    """What the model has at a disputed place, with its probability if that is a trigger."""
    served, state = _served(project, models), project.state
    names = served.names(state)
    with models.lock:
        if dispute.trigger:
            name = next(
                (own for own in names if names[own] == dispute.trigger.type), dispute.trigger.type
            )
            given = Document(
                text=dispute.text, events=[dispute.trigger.model_copy(update={"type": name})]
            )
            ((event,),) = served.pipeline.with_arguments([given])
            found = [(a, state.role(a.role, ())[0], None) for a in event.arguments]
            return [
                (Ruled(start=a.start, end=a.end, name=role), p)
                for a, role, p in found
                if a.overlaps(dispute.span)
            ]
        (prediction,) = served.pipeline.analyse([dispute.text])
    there = (event for event in prediction.possible if event.overlaps(dispute.span))
    return [(Ruled(start=e.start, end=e.end, name=names[e.type]), e.score) for e in there]


def _served(project: StoredProject, models: Models) -> Served:
    if (served := models.served(project)) is None:
        raise EventscoutError("The first round has not finished yet. Try again in a moment.")
    return served


def _current(project: StoredProject, mentions: Sequence[Mention]) -> list[Mention]:
    texts = project.mirror.texts(mention.document for mention in mentions)
    return [m for m in mentions if texts.get(m.document, "")[m.start : m.end] == m.words]


def _vectors(
    project: StoredProject, models: Models, mentions: list[Mention], *, context_only: bool = False
) -> "Array":
    from eventscout.geometry import embed

    texts = project.mirror.texts(mention.document for mention in mentions)
    places = [(texts[mention.document], mention.start, mention.end) for mention in mentions]
    return embed(_served(project, models).pipeline, places, models.lock, context_only=context_only)
