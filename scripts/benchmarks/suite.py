"""The quality tables, over several corpora with one set of defaults.

    python -m scripts.benchmarks.suite DATA [--tables ...] [--only CORPUS ...] [--small]

DATA has a folder for each corpus. `--small` is for trying out a change: one seed, the smaller rows,
and a slice of the training split in place of the test split.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.metrics import evaluate
from scripts.benchmarks.discovery import hidden_types
from scripts.benchmarks.effort import simulate
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, LemmaMemory, parser_for

ALL = 10**9
FIRST_DAY_ROUNDS = 6
Figures = dict[str, float]


def triggers(bench: Bench, size: int, seed: int) -> Figures:
    order = bench.shuffled(seed)
    ours = bench.score(bench.fit(order[:size], order[size:], seed))
    return {
        "Lemma memory": bench.score(LemmaMemory(order[:size])).classification.f1,
        "Eventscout": ours.classification.f1,
        "Precision": ours.classification.precision,
        "Recall": ours.classification.recall,
        "Overlap F1": ours.overlap.f1,
    }


def cold_start(bench: Bench, size: int, seed: int) -> Figures:
    """`size` is the pool's, which holds none of the examples' texts."""
    pool = bench.shuffled(seed)[-size:]
    bare, full = (bench.score(bench.fit([], pool, seed, bench.schema(seed, n))) for n in (0, 3))
    return {
        "No examples": bare.overlap.f1,
        "Three examples": full.overlap.f1,
        "Precision": full.overlap.precision,
        "Recall": full.overlap.recall,
        "Exact F1": full.classification.f1,
    }


def first_day(bench: Bench, size: int, seed: int) -> Figures:
    per_round = -(-size // FIRST_DAY_ROUNDS)
    edits = simulate(bench, seed, bench.schema(seed), size, per_round)

    def rate(name: str, part: slice = slice(None)) -> float:
        return 100 * sum(edits[name][part]) / sum(edits["No pre-labels"][part])

    return {
        "Lemma memory": rate("Lemma memory"),
        "Eventscout": rate("Eventscout"),
        "Its first round": rate("Eventscout", slice(per_round)),
        "Its last round": rate("Eventscout", slice(-per_round, None)),
        "`New type` spans": rate(NEW_TYPE),
    }


def roles(bench: Bench, size: int, seed: int) -> Figures:
    order = bench.shuffled(seed)
    pipeline = bench.fit(order[:size], order[size:][:200], seed, roles=True)
    given = evaluate(zip(bench.test, pipeline.with_arguments(bench.test), strict=True)).roles
    return {
        "F1, triggers given": given.f1,
        "Precision": given.precision,
        "Recall": given.recall,
        "F1, own triggers": bench.score(pipeline).roles.f1,
    }


class Table(NamedTuple):
    measure: Callable[[Bench, int, int], Figures]
    rows: dict[str, tuple[int, ...]]
    """The numbers of texts, by corpus. `--small` takes the first."""


TABLES = {
    "triggers": Table(
        triggers,
        {
            "casie": (20, 200),
            "phee": (50, ALL),
            "bionlp_cg": (15, ALL),
            "bionlp_pc": (15, ALL),
            "maven": (200, 50, 1000, ALL),
            "mobie_de": (50, ALL),
            "cec_zh": (50, ALL),
        },
    ),
    "cold-start": Table(
        cold_start, {"casie": (60,), "phee": (350,), "bionlp_cg": (60,), "bionlp_pc": (60,)}
    ),
    "first-day": Table(
        first_day, {"casie": (60,), "phee": (350,), "bionlp_cg": (60,), "bionlp_pc": (60,)}
    ),
    "roles": Table(
        roles,
        {
            "phee": (20, 200, ALL),
            "casie": (20, 200),
            "geneva": (200, ALL),
            "bionlp_cg": (15, ALL),
            "mobie_de": (50, ALL),
        },
    ),
    "discovery": Table(
        hidden_types,
        dict.fromkeys(("casie", "bionlp_cg", "bionlp_pc"), (30,))
        | {"geneva": (300,), "mobie_de": (100,)},
    ),
}


def run(table: str, corpus: str, size: int, seed: int, options: argparse.Namespace) -> Figures:
    return TABLES[table].measure(Bench(options.corpus / corpus, options), size, seed)


def main() -> None:
    parser = parser_for(__doc__, "a folder of corpus folders")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--only", nargs="+", metavar="CORPUS[:TEXTS]", help="as in casie phee:50")
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if options.small:
        options.tune, options.seeds = True, 1
    os.environ["OMP_NUM_THREADS"] = "1"

    def label(size: int) -> str:
        return "all" if size == ALL else str(size)

    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as workers:
        runs = {
            table: {
                (corpus, size): [
                    workers.submit(run, table, corpus, size, seed, options)
                    for seed in range(options.seeds)
                ]
                for corpus, sizes in TABLES[table].rows.items()
                for size in (sizes[:1] if options.small else sorted(sizes))
                if not options.only or {corpus, f"{corpus}:{label(size)}"} & set(options.only)
            }
            for table in options.tables
        }
        for table, rows in runs.items():
            lines, columns = [], defaultdict[str, list[float]](list)
            for (corpus, size), seeds in rows.items():
                columns = defaultdict(list)
                for future in seeds:
                    for name, value in future.result().items():
                        columns[name].append(value)
                lines.append([corpus, label(size), *columns.values()])
            print_table([table.capitalize(), "Texts", *columns], lines)


if __name__ == "__main__":
    main()
