"""A promoted type's F1 at once and 50 tasks later, while the 500 older tasks lack it.

    python -m scripts.benchmarks.promotion CORPUS

The five best-ranked promotable clusters are promoted as a typed name promotes them, under names
that say nothing. The 50 tasks are the next in the label stream, with every type labelled.
"""

from collections import defaultdict
from collections.abc import Sequence

from eventscout.data.corpus import Document, Event
from eventscout.data.metrics import evaluate
from eventscout.induction.inducer import event_of
from eventscout.pipeline import Pipeline
from eventscout.selection import select
from ls_backend.domain.meaning import UNCONFIRMED_WEIGHT
from ls_backend.domain.selection import seeds_among
from scripts.benchmarks.discovery import promotable
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, by_frequency, only, parser_for, start


def run(bench: Bench, seed: int) -> list[list[float]]:
    seen, order = by_frequency(bench.train)[:20], bench.shuffled(seed)
    older, pool = [only(seen, document) for document in order[:500]], order[500:]
    before = bench.fit(older, pool, seed, seen)
    members: dict[int | None, list[tuple[float, Document, Event]]] = defaultdict(list)
    for document, prediction in zip(pool, before.analyse(d.text for d in pool), strict=True):
        for mention in prediction.induced:
            members[mention.cluster].append((mention.centrality, document, event_of(mention)))
    clusters = [
        [m[1:] for m in sorted(members[c.id], key=lambda m: -m[0])] for c in before.clusters
    ]
    chosen = dict(list(promotable(clusters, pool, seen).items())[:5])
    names = {name: f"#{number}" for number, name in enumerate(chosen)}
    types = [*seen, *names.values()]

    def renamed(document: Document) -> Document:
        events = [
            e.model_copy(update={"type": names.get(e.type, e.type)}) for e in document.events or ()
        ]
        return Document(text=document.text, events=events)

    seeds: dict[str, list[Event]] = defaultdict(list)
    for name, (place, _) in chosen.items():
        for document, event in seeds_among(clusters[place]):
            seeds[document.text].append(
                Event(type=names[name], start=event.start, end=event.end, weight=UNCONFIRMED_WEIGHT)
            )

    def fit(newer: Sequence[Document]) -> Pipeline:
        done = {document.text for document in newer}
        rest = [
            Document(text=d.text, events=seeds.get(d.text), complete_for=[])
            for d in pool
            if d.text not in done
        ]
        return bench.fit([*older, *newer, *rest], [], seed, types)

    def scores(pipeline: Pipeline) -> list[float]:
        predicted = list(pipeline.predict(document.text for document in bench.test))
        return [
            evaluate(
                zip((only(own, renamed(d)) for d in bench.test), predicted, strict=True)
            ).classification.f1
            for own in (seen, list(names.values()))
        ]

    at_once, texts = fit([]), [document.text for document in pool]
    following = select(texts, [prediction.uncertainty for prediction in at_once.analyse(texts)], 50)
    later = fit([only(types, renamed(pool[index])) for index in following])
    return [scores(pipeline) for pipeline in (before, at_once, later)]


def main() -> None:
    bench = start(parser_for(__doc__))
    stages = zip(*(run(bench, seed) for seed in bench.seeds), strict=True)
    names = ("Before", "Straight after", "50 tasks later")
    rows = [
        [name, *map(list, zip(*runs, strict=True))]
        for name, runs in zip(names, stages, strict=True)
    ]
    print_table(["", "Seen types' F1", "Promoted types' F1"], rows)


if __name__ == "__main__":
    main()
