"""From no labels, rounds of selected texts, against random texts of as many words.

    python -m scripts.benchmarks.selection CORPUS [--types 12] [--step 60] [--rounds 4]

With `--types`, the schema is a random choice among the 60 commonest, so that most texts hold none.
"""

import random
from collections.abc import Sequence
from itertools import accumulate

from eventscout.data.corpus import Document
from eventscout.data.metrics import evaluate
from eventscout.selection import select
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, by_frequency, only, parser_for, start


def words_in(documents: Sequence[Document]) -> list[int]:
    return list(accumulate(len(document.text.split()) for document in documents))


def run(bench: Bench, seed: int) -> tuple[float, ...]:
    options, types = bench.options, bench.types
    if options.types:
        types = random.Random(seed).sample(by_frequency(bench.train)[:60], options.types)
    order = [only(types, document) for document in bench.shuffled(seed)]
    labelled, pool = list[Document](), order
    for _ in range(options.rounds):
        texts = [document.text for document in pool]
        doubts = [own.uncertainty for own in bench.fit(labelled, pool, seed, types).analyse(texts)]
        chosen = set(select(texts, doubts, options.step, done=[d.text for d in labelled]))
        labelled += [pool[index] for index in sorted(chosen)]
        pool = [document for index, document in enumerate(pool) if index not in chosen]

    def f1(labelled: Sequence[Document], pool: Sequence[Document]) -> float:
        predicted = bench.fit(labelled, pool, seed, types).predict(d.text for d in bench.test)
        gold = (only(types, document) for document in bench.test)
        return evaluate(zip(gold, predicted, strict=True)).classification.f1

    words = words_in(labelled)[-1]
    size = next(count for count, total in enumerate(words_in(order), 1) if total >= words)
    ours, chance = f1(labelled, pool), f1(order[:size], order[size:])
    return words, chance, ours, ours - chance


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--types", type=int)
    parser.add_argument("--step", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=4)
    bench = start(parser)
    runs = [run(bench, seed) for seed in bench.seeds]
    print_table(
        ["Words", "Random F1", "Selected F1", "Gain"], [list(map(list, zip(*runs, strict=True)))]
    )


if __name__ == "__main__":
    main()
