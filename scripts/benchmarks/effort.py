"""A simulated annotator corrects pre-labels to gold over 1,000 test texts, with a round every 25.

    python -m scripts.benchmarks.effort CORPUS [--plot FILE]

An edit is one span added, deleted, moved or relabelled; deleting a `New type` span counts. The
texts still to come are the pool.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from eventscout.data.agreement import Opinion, agree
from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.metrics import count_edits
from eventscout.data.schema import Schema
from scripts.benchmarks.report import plot, print_table
from scripts.benchmarks.setup import Bench, LemmaMemory, parser_for, start, without_arguments

ROUND, WINDOW = 25, 100
SOURCES = "No pre-labels", "Lemma memory", "Eventscout"


def simulate(
    bench: Bench, seed: int, schema: Schema, texts: int, per_round: int
) -> dict[str, list[int]]:
    """For each text: the edits needed, by source of pre-labels, and its `New type` spans."""
    stream = list(map(without_arguments, bench.shuffled(seed, bench.test)[:texts]))
    done: list[Document] = []
    edits = defaultdict(list)
    for at in range(0, len(stream), per_round):
        batch = stream[at : at + per_round]
        words = [document.text for document in batch]
        ours = bench.fit(done, stream[at:], seed, schema).predict(words, for_annotators=True)
        theirs = LemmaMemory(done).predict(words)
        for document, offered, remembered in zip(batch, ours, theirs, strict=True):
            gold = document.events or []
            for name, events in zip(SOURCES, ([], remembered, offered), strict=True):
                edits[name].append(count_edits(gold, events))
            edits[NEW_TYPE].append(sum(event.type == NEW_TYPE for event in offered))
            done.append(agree(None, document.text, [Opinion(gold, offered)]))
    return edits


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--plot", type=Path)
    bench = start(parser)
    runs = [
        simulate(bench, seed, Schema.of(bench.types), bench.options.texts, ROUND)
        for seed in bench.seeds
    ]

    def rates(name: str, base: str, part: slice = slice(None)) -> list[float]:
        return [float(100 * np.sum(run[name][part]) / np.sum(run[base][part])) for run in runs]

    print_table(
        ["", "Edits per 100 mentions", "As a share of lemma memory's"],
        [[name, rates(name, "No pre-labels"), rates(name, "Lemma memory")] for name in SOURCES],
    )
    if bench.options.plot:
        ends = range(WINDOW, len(runs[0]["Eventscout"]) + 1, WINDOW)
        lines = {
            name: [rates(name, "No pre-labels", slice(end - WINDOW, end)) for end in ends]
            for name in ("Lemma memory", "Eventscout", "No pre-labels")
        }
        plot(bench.options.plot, ends, lines, ("Sentences annotated", "Edits per 100 mentions"))


if __name__ == "__main__":
    main()
