"""Projecting triggers: how many are right, and what learning from them unreviewed does to F1.

python -m scripts.benchmarks.projection CORPUS [--sizes 200 1000]
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from eventscout.data.corpus import Document
from eventscout.projection.expansion import expand, seeds_in
from eventscout.projection.settings import Expansion
from eventscout.training.trainer import train
from scripts.benchmarks.report import print_table
from scripts.benchmarks.roles import VARIANTS
from scripts.benchmarks.setup import Bench, parser_for, start

SEED_TEXTS = 200


def _unlabelled(documents: Sequence[Document]) -> list[Document]:
    return [Document(id=document.id, text=document.text) for document in documents]


def _quality(bench: Bench, settings: Expansion, *, on_test: bool) -> list[object]:
    shares, yields = [], []
    for seed in bench.seeds:
        order = bench.shuffled(seed)
        labelled, pool = order[:SEED_TEXTS], bench.test if on_test else order[SEED_TEXTS:]
        gold = {d.id: {event.key for event in d.events or ()} for d in pool}
        projected = expand(labelled, _unlabelled(pool), bench.encoder, None, settings)
        right = [e.key in gold[d.id] for d in projected for e in d.events or ()]
        shares.append(100 * sum(right) / len(right))
        yields.append(len(right) / len(seeds_in(labelled)))
    return [shares, f"{sum(yields) / len(yields):.2f}"]


def _as_labels(projected: Sequence[Document]) -> list[Document]:
    """Without their seeds, training does not know them for projections, and takes them all."""
    return [
        d.model_copy(
            update={"events": [e.model_copy(update={"seed": None}) for e in d.events or ()]}
        )
        for d in projected
    ]


def _effect(bench: Bench, size: int) -> list[object]:
    scores, joined = defaultdict(list), 0
    for seed in bench.seeds:
        order = bench.shuffled(seed)
        labelled, pool = order[:size], _unlabelled(order[size:])
        projected = expand(labelled, pool, bench.encoder, None, Expansion())
        for way, extra in enumerate(([], _as_labels(projected), projected)):
            rest = {d.id: d for d in (*pool, *extra)}.values()
            settings = replace(bench.settings, seed=seed)
            trained = train([*labelled, *rest], bench.encoder, types=bench.types, settings=settings)
            scores[way].append(bench.score(trained.detector).classification.f1)
            joined += bool(trained.projections)
    return [size, *scores.values(), f"{joined} of {len(bench.seeds)}"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", nargs="*", type=int, default=[200, 1000])
    bench = start(parser)
    print_table(
        ["", "Right in the rest of train, %", "Per seed", "Right in test, %", "Per seed"],
        [
            [name, *_quality(bench, own, on_test=False), *_quality(bench, own, on_test=True)]
            for name, own in ((name, Expansion(**changes)) for name, changes in VARIANTS.items())
        ],
    )
    print_table(
        ["Labelled texts", "F1 alone", "With all", "With the gate", "The gate let them in"],
        [_effect(bench, size) for size in bench.options.sizes],
    )


if __name__ == "__main__":
    main()
