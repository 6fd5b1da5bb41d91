"""Twenty annotators on real Label Studio, with rounds running.

python -m scripts.benchmarks.load CORPUS [--setups postgres sqlite alone] [--minutes 10]

Each takes a task from the label stream, pauses, and submits its pre-labels.
postgres: the services of docker/compose.yaml, as plain processes.
sqlite:   Label Studio and the backend as the demo starts them.
alone:    that Label Studio with no backend, to compare with.
"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from eventscout.data.corpus import Document
from ls_backend.demo.project import find_or_create
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import by_frequency, only, parser_for, start
from tests.support.compose import ComposeStack
from tests.support.crowd import label_together
from tests.support.servers import postgres
from tests.support.stack import Stack

ANNOTATORS, LABELLED, TASKS, TYPES = 20, 200, 3000, 20
SETUPS = ("postgres", "sqlite", "alone")
HEADERS = (
    "Setup",
    "Submits",
    "Failed",
    "Tasks without a prediction",
    "“No task left”",
    "Next-task errors",
    "Calls to us over 1 s",
    "Spans a task",
    "Rounds",
    "Next task, s",
    "Submit, s",
)


@contextmanager
def running(setup: str, folder: Path) -> Iterator[Any]:
    if setup == "postgres":
        with postgres() as new_database, ComposeStack(folder, new_database()) as stack:
            stack.start("worker")
            yield stack
    else:
        with Stack(folder) as stack:
            yield stack


def measure(
    setup: str, documents: Sequence[Document], folder: Path, minutes: float, pause: float
) -> list[object]:
    with running(setup, folder) as stack:
        if setup == "alone":
            project = find_or_create(stack.studio, "load", documents)
        else:
            project = stack.connected_project("load", documents)
        clients = [stack.sign_up(f"annotator{number}@example.com") for number in range(ANNOTATORS)]
        first, end = stack.status(project)["round"] or 0, time.monotonic() + 60 * minutes
        visits = label_together(
            clients, project, lambda: time.monotonic() > end, pause=pause, most=TASKS
        )
        rounds = (stack.status(project)["round"] or 0) - first
        late = late_answers(stack.ask("GET", "/metrics").text)
    served = [visit for visit in visits if visit.task]
    return [
        setup,
        len(served),
        sum(visit.status != 201 for visit in served),
        sum(visit.prediction is None for visit in served),
        sum(visit.status == 404 for visit in visits),
        sum(visit.status >= 500 and not visit.task for visit in visits),
        late,
        fmean(len(visit.prediction["result"]) if visit.prediction else 0 for visit in served),
        rounds,
        median_and_tail([visit.wait for visit in served]),
        median_and_tail([visit.submit_wait for visit in served]),
    ]


def late_answers(metrics: str) -> int:
    """Label Studio gives up on a health check or a webhook after a second."""
    signs = {"+Inf": 1, "1.0": -1}
    return sum(
        int(sample.value) * signs.get(sample.labels.get("le", ""), 0)
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
        if sample.labels.get("route") in ("protocol.health", "protocol.setup", "protocol.webhook")
    )


def median_and_tail(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.1f} / {quantiles(seconds, n=20)[-1]:.1f}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=SETUPS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--pause", type=float, default=8, help="seconds spent on a task")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs")
    bench = start(parser)
    options, order, types = bench.options, bench.shuffled(0), by_frequency(bench.train)[:TYPES]
    labelled = [only(types, document) for document in order[:LABELLED]]
    documents = [*labelled, *(Document(text=d.text) for d in order[LABELLED:TASKS])]

    def row(setup: str, scratch: Path) -> list[object]:
        (folder := scratch / setup).mkdir(parents=True)
        return measure(setup, documents, folder, options.minutes, options.pause)

    with tempfile.TemporaryDirectory() as scratch:
        print_table(HEADERS, [row(own, options.keep or Path(scratch)) for own in options.setups])


if __name__ == "__main__":
    main()
