"""The mentions behind the map and the search, and the model's view of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from eventscout.data.corpus import Mention
from eventscout.errors import EventscoutError
from eventscout.features.search import distinctive_words, occurrences
from ls_backend.services.models import Models
from ls_backend.store.projects import StoredProject

if TYPE_CHECKING:
    from eventscout.arrays import Array

MAPPED_CLUSTERS, MAPPED_TYPES, POINTS_PER_GROUP = 20, 30, 25
MOST_IN_A_TASK = 5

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
    mentions = mentions_in(project, tasks, query)
    if not mentions:
        return []
    from eventscout.geometry import senses

    texts = project.mirror.texts(mention.document for mention in mentions)
    groups = [
        [mentions[i] for i in own]
        for own in senses(_vectors(project, models, mentions, context_only=True))
    ]
    nearby = [[texts[m.document][max(0, m.start - 60) : m.end + 60] for m in own] for own in groups]
    return list(map(Sense, groups, distinctive_words(nearby, query)))


def _current(project: StoredProject, mentions: list[Mention]) -> list[Mention]:
    texts = project.mirror.texts(mention.document for mention in mentions)
    return [m for m in mentions if texts.get(m.document, "")[m.start : m.end] == m.words]


def _vectors(
    project: StoredProject, models: Models, mentions: list[Mention], *, context_only: bool = False
) -> "Array":
    served = models.served(project)
    if served is None:
        raise EventscoutError("The first round has not finished yet. Try again in a moment.")
    from eventscout.geometry import embed

    texts = project.mirror.texts(mention.document for mention in mentions)
    places = [(texts[mention.document], mention.start, mention.end) for mention in mentions]
    return embed(served.pipeline, places, models.lock, context_only=context_only)
