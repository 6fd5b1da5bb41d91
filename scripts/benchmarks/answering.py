"""The slowest answers to calls that Label Studio gives up on: at a cold start, and in a burst.

python -m scripts.benchmarks.answering CORPUS

Label Studio waits 1 s for /health and for a webhook, and 3 s for /setup.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from eventscout.data.corpus import Document
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import parser_for, start, timed
from tests.support.needs import eventually
from tests.support.stack import Stack

LABELLED, TASKS, BURST, RUNS = 500, 2000, 50, 3


def milliseconds(stack: Any, method: str, path: str, body: object = None) -> float:
    return 1000 * timed(lambda: stack.ask(method, path, json=body).raise_for_status())


def probe(stack: Any, project: int, is_over: Callable[[], object]) -> list[float]:
    """The slowest /health and the slowest /setup."""
    key, waits = stack.project_key(project), list[tuple[float, float]]()
    while not (waits and is_over()):
        waits.append(
            (milliseconds(stack, "GET", "/health"), milliseconds(stack, "POST", "/setup", key))
        )
        time.sleep(0.05)
    return [max(own) for own in zip(*waits, strict=True)]


def cold_start(stack: Any, project: int) -> list[float]:
    """While the first request for pre-labels loads the model, and a round runs."""
    before, tasks = stack.settle(project), [{"id": 10**6, "data": {"text": "Rebels attacked."}}]
    body = stack.project_key(project) | {"tasks": tasks}
    stack.restart_backend()
    stack.start_training(project)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(milliseconds, stack, "POST", "/predict", body)
        slowest = probe(
            stack, project, lambda: first.done() and stack.status(project)["round"] > before
        )
    return [*slowest, first.result()]


def burst(stack: Any, project: int) -> float:
    """The slowest of fifty webhooks that arrive at once, while a round learns."""
    stack.settle(project)
    body = {"action": "ANNOTATION_CREATED", "project": stack.studio.project(project)}
    stack.start_training(project)
    eventually(lambda: "learning" in (stack.status(project)["running"] or {}).get("stage", ""))
    with ThreadPoolExecutor(BURST) as pool:
        return max(pool.map(lambda _: milliseconds(stack, "POST", "/webhook", body), range(BURST)))


def main() -> None:
    order = start(parser_for(__doc__)).shuffled(0)
    documents = [*order[:LABELLED], *(Document(text=d.text) for d in order[LABELLED:TASKS])]
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        project = stack.connected_project("answering", documents)
        runs = [(*cold_start(stack, project), burst(stack, project)) for _ in range(RUNS)]
    print_table(
        ["/health, ms", "/setup, ms", "First /predict, ms", "Webhook in a burst, ms"],
        [[round(max(own)) for own in zip(*runs, strict=True)]],
    )


if __name__ == "__main__":
    main()
