"""Twenty annotators on real Label Studio, with rounds running.

python -m scripts.benchmarks.load CORPUS [--minutes 10] [--pause 8]

Each takes a task from the label stream, pauses, and submits its pre-labels.
"""

import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from model.corpus import Document
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import by_frequency, only, parser_for, start
from tests.support.crowd import label_together
from tests.support.stack import Stack

ANNOTATORS, LABELLED, TASKS, TYPES = 20, 200, 3000, 20


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--pause", type=float, default=8, help="seconds spent on a task")
    bench = start(parser)
    order, types = bench.shuffled(0), by_frequency(bench.train)[:TYPES]
    labelled = [only(types, document) for document in order[:LABELLED]]
    documents = [*labelled, *(Document(text=d.text) for d in order[LABELLED:TASKS])]
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        project = stack.connected_project("load", documents)
        clients = [stack.sign_up(f"annotator{number}@example.com") for number in range(ANNOTATORS)]
        first, end = stack.status(project)["round"], time.monotonic() + 60 * bench.options.minutes
        visits = label_together(
            clients, project, lambda: time.monotonic() > end, pause=bench.options.pause, most=TASKS
        )
        rounds = stack.status(project)["round"] - first
    errors, visits = sum(not v.task for v in visits), [v for v in visits if v.task]
    waits = [visit.wait for visit in visits]
    failed = sum(visit.status != 201 for visit in visits)
    missed = sum(visit.prediction is None for visit in visits)
    print_table(
        [
            "Submits",
            "Failed",
            "Tasks without a prediction",
            "Next-task errors",
            "Rounds",
            "Next task, median s",
            "95th percentile",
        ],
        [[len(visits), failed, missed, errors, rounds, median(waits), quantiles(waits, n=20)[-1]]],
    )


if __name__ == "__main__":
    main()
