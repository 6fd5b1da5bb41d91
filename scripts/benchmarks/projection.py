"""Projecting triggers: how many are right.

python -m scripts.benchmarks.projection CORPUS
"""

from collections.abc import Sequence

from eventscout.data.corpus import Document
from eventscout.projection.expansion import expand, seeds_in
from eventscout.projection.settings import Expansion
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


def main() -> None:
    bench = start(parser_for(__doc__))
    print_table(
        ["", "Right in the rest of train, %", "Per seed", "Right in test, %", "Per seed"],
        [
            [name, *_quality(bench, own, on_test=False), *_quality(bench, own, on_test=True)]
            for name, own in ((name, Expansion(**changes)) for name, changes in VARIANTS.items())
        ],
    )


if __name__ == "__main__":
    main()
