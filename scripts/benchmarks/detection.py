"""Micro-F1 of exact span and type after n random texts, with the rest as pool and all names known.

python -m scripts.benchmarks.detection CORPUS [--sizes 0 50 200 1000 all] [--without-frames]
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eventscout.data.metrics import Pair, evaluate, scorable
from scripts.benchmarks.report import plot, print_table
from scripts.benchmarks.setup import LemmaMemory, parser_for, start


def calibration_error(pairs: Sequence[Pair]) -> float:
    """In points, over ten bins: the gap between pre-labels' scores and the share that is right."""
    outcomes = [
        (event.score or 0, any(event.key == own.key for own in gold.events or ()))
        for gold, events in pairs
        for event in scorable(gold, events)
    ]
    scores, right = np.array(outcomes).reshape(-1, 2).T
    gaps = np.bincount((scores * 9.999).astype(int), weights=scores - right)
    return float(100 * np.abs(gaps).sum() / max(len(scores), 1))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", nargs="+", default=["0", "50", "200", "1000", "all"])
    parser.add_argument(
        "--without-frames", action="store_true", help="add a row without FrameNet's frames"
    )
    parser.add_argument("--plot", type=Path)
    bench = start(parser)
    sizes = [len(bench.train) if size == "all" else int(size) for size in bench.options.sizes]
    rows: dict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in sizes])
    for column, size in enumerate(sizes):
        for seed in bench.seeds:
            order = bench.shuffled(seed)
            labelled, pool = order[:size], order[size:]
            predicted = bench.fit(labelled, pool, seed).predict(d.text for d in bench.test)
            pairs = list(zip(bench.test, predicted, strict=True))
            rows["Lemma memory"][column].append(
                bench.score(LemmaMemory(labelled)).classification.f1
            )
            rows["Eventscout"][column].append(evaluate(pairs).classification.f1)
            if bench.options.without_frames:
                plain = bench.fit(labelled, pool, seed, frame_weight=0)
                rows["Eventscout without frames"][column].append(
                    bench.score(plain).classification.f1
                )
            rows["Calibration error"][column].append(calibration_error(pairs))
    print_table(["Labelled texts", *sizes], [[name, *cells] for name, cells in rows.items()])
    if bench.options.plot:
        first = int(sizes[0] == 0)
        lines = {name: cells[first:] for name, cells in rows.items() if name != "Calibration error"}
        plot(bench.options.plot, sizes[first:], lines, ("Labelled sentences", "F1"), log=True)


if __name__ == "__main__":
    main()
