"""From 100 random texts, four rounds of 100 selected ones, against random texts of as many words.

python -m scripts.benchmarks.selection CORPUS
"""

from collections.abc import Sequence
from itertools import accumulate

from eventscout.data.corpus import Document
from eventscout.selection import select
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, parser_for, start

STEP, ROUNDS = 100, 4


def words_in(documents: Sequence[Document]) -> list[int]:
    return list(accumulate(len(document.text.split()) for document in documents))


def run(bench: Bench, seed: int) -> tuple[float, ...]:
    order = bench.shuffled(seed)
    labelled, pool = order[:STEP], order[STEP:]
    for _ in range(ROUNDS):
        texts = [document.text for document in pool]
        doubts = [reading.doubts for reading in bench.fit(labelled, pool, seed).read(texts)]
        chosen = set(select(texts, doubts, STEP, done=[document.text for document in labelled]))
        labelled += [pool[index] for index in sorted(chosen)]
        pool = [document for index, document in enumerate(pool) if index not in chosen]
    words = words_in(labelled)[-1]
    size = next(count for count, total in enumerate(words_in(order), 1) if total >= words)
    ours = bench.score(bench.fit(labelled, pool, seed)).classification.f1
    chance = bench.score(bench.fit(order[:size], order[size:], seed)).classification.f1
    return words, chance, ours, ours - chance


def main() -> None:
    bench = start(parser_for(__doc__))
    runs = [run(bench, seed) for seed in bench.seeds]
    print_table(
        ["Words", "Random F1", "Selected F1", "Gain"], [list(map(list, zip(*runs, strict=True)))]
    )


if __name__ == "__main__":
    main()
