"""Scoring tasks with a round's model: the task order, and what the workbench shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from eventscout.data.corpus import NEW_TYPE, Document, Event, Mention, text_hash
from eventscout.data.metrics import is_near
from eventscout.features.batch import Prediction
from eventscout.hooks import Progress
from eventscout.pipeline import Pipeline
from eventscout.selection import select
from ls_backend.project.index import Contents
from ls_backend.project.tasks import Task
from ls_backend.rounds.findings import findings_in
from ls_backend.rounds.reading import Snapshot
from ls_backend.store.tables import IN_FORCE
from ls_backend.studio.config import Config

ORDER_LENGTH = 200
SCORED_CHARACTERS = 200_000
SEEN_SAMPLE = 3000
TRIED = 5
"""A promoted type leads the order until annotators have judged this many of its mentions."""
WELL_KNOWN = 20
"""The model doubts an annotated span only for a type with this many mentions."""


@dataclass
class Scores:
    order: list[int]
    contents: Contents


def sample_of(snapshot: Snapshot, queue: Sequence[int]) -> set[int]:
    """The tasks that a round scores before it publishes: the submitted, the last queue, and the
    first by hash, whose vectors training has just used."""
    chosen, room = set(queue), SCORED_CHARACTERS
    for task in sorted(snapshot.tasks, key=lambda task: text_hash(task.text)):
        if task.annotations:
            chosen.add(task.id)
        elif room > 0:
            chosen.add(task.id)
            room -= len(task.text)
    return chosen


def score(
    pipeline: Pipeline,
    snapshot: Snapshot,
    config: Config,
    progress: Progress,
    only: Collection[int] | None = None,
) -> Scores:
    readable, documents = [task for task in snapshot.tasks if task.is_readable], snapshot.documents
    pairs = [p for p in zip(readable, documents, strict=True) if only is None or p[0].id in only]
    tasks = [task for task, _ in pairs]
    labelled = Counter(e.type for d in documents for e in d.events or () if e.is_confirmed)
    well_known = {name for name, count in labelled.items() if count >= WELL_KNOWN}
    contents, pool, doubts, shown, seen = Contents(), [], [], [], list[Mention]()
    predictions = pipeline.analyse(task.text for task in tasks)
    for done, ((task, document), prediction) in enumerate(zip(pairs, predictions, strict=True)):
        progress(done, len(tasks))
        contents.mentions += _induced(task, document, prediction)
        if document.is_annotated:
            contents.findings += findings_in(task, document, prediction, config, well_known)
        else:
            seen += (_mention(task, e) for e in prediction.events if e.type != NEW_TYPE)
        if not task.annotations:
            pool.append(task)
            doubts.append(prediction.uncertainty)
            shown.append({event.type for event in prediction.events})
    contents.mentions += seen[:: len(seen) // SEEN_SAMPLE + 1]
    contents.facts = {
        "clusters": [cluster.model_dump(mode="json") for cluster in pipeline.clusters],
        "types": pipeline.types,
        "silent": pipeline.triggers.calibration.silent_types,
        "labelled": labelled,
        "unread": len(readable) - len(tasks),
        **_treatment(snapshot, config),
    }
    done_texts = [task.text for task in tasks if task.annotations]
    order = select([task.text for task in pool], doubts, ORDER_LENGTH, done=done_texts)
    first = [
        index
        for name in _untried_types(snapshot)
        for index in islice((i for i in (*order, *range(len(pool))) if name in shown[i]), 1)
    ]
    return Scores([pool[index].id for index in dict.fromkeys([*first, *order])], contents)


def _untried_types(snapshot: Snapshot) -> list[str]:
    """Promoted types that annotators have hardly judged. The model is sure of them, having learnt
    them from its own cluster, so doubt would never bring them up."""
    annotated = [document for document in snapshot.documents if document.is_annotated]
    judged = Counter(
        span.type
        for d in annotated
        for span in (*(d.events or ()), *d.rejected)
        if span.weight == 1
    )
    promoted = (a.name for a in snapshot.actions if a.kind == "promote" and a.state in IN_FORCE)
    return [name for name in promoted if judged[name] < TRIED]


def _mention(task: Task, event: Event) -> Mention:
    words = task.text[event.start : event.end]
    return Mention(
        task.id,
        event.start,
        event.end,
        words,
        words.lower(),
        event.type,
        event.cluster,
        event.score or 0,
    )


def _induced(task: Task, document: Document, prediction: Prediction) -> Iterator[Mention]:
    """Mentions that nobody has settled. One that a person placed is in their chosen cluster."""
    settled = [e for e in document.events or () if e.type != NEW_TYPE and e.is_confirmed]
    deleted = [rejection for rejection in document.rejected if rejection.type == NEW_TYPE]
    found = {(mention.start, mention.end): mention for mention in prediction.induced}
    for pin in document.pinned:  # It stays there even if the model sees no event in it now.
        missed = _mention(task, Event(type=NEW_TYPE, start=pin.start, end=pin.end))
        own = found.get((pin.start, pin.end), missed)
        found[pin.start, pin.end] = own._replace(cluster=pin.cluster)
    for mention in found.values():
        if not any(map(mention.span.overlaps, (*settled, *deleted))):
            yield mention._replace(document=task.id)


def _treatment(snapshot: Snapshot, config: Config) -> dict[str, object]:
    """What annotators did with each round's pre-labels, and which types they gave each cluster."""
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    relabelled: dict[int, Counter[str]] = defaultdict(Counter)
    for task in snapshot.tasks:
        for annotation in task.submitted if task.text else ():
            start = snapshot.starts[annotation.id]
            final = [region.event for region in annotation.regions(task.text, config)]
            for offered in (Event(**event) for event in start.events):
                near = next((own for own in final if is_near(offered, own)), None)
                promoted = near is not None and offered.cluster in snapshot.adopted
                kept = promoted or any(own.key == offered.key for own in final)
                outcomes[start.round or 0][
                    "accepted" if kept else "changed" if near else "deleted"
                ] += 1
                if near and offered.cluster and near.type != NEW_TYPE:
                    relabelled[offered.cluster][near.type] += 1
    return {"outcomes": outcomes, "relabelled": relabelled}
