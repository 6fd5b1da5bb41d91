"""Large and long inputs, with Label Studio's API played from memory.

python -m scripts.benchmarks.scale CORPUS [--parts long workers first-round] [--pool 1000000]
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eventscout.data.corpus import Document, Event
from ls_backend.services.progress import Cancelled
from ls_backend.services.survey import SHARD_CHARACTERS
from ls_backend.settings import Settings
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, parser_for, start, timed
from scripts.benchmarks.speed import LABELLED, made_up_pool
from tests.support.offline import Offline
from tests.support.stand_in import StandIn

HELPER = """
from ls_backend.services.survey import *
from ls_backend.settings import load_settings
from ls_backend.store.database import open_store
from ls_backend.store.projects import find_project
project, models = find_project(open_store(load_settings()), 1), Models(load_settings())
list(models.served(project).pipeline.analyse(["Ready."]))
print(flush=True), input()
help_with_survey(project, models, lambda: False)
print(flush=True)
"""


def backend_with(documents: list[Document], folder: Path) -> Any:
    backend = Offline(Settings(model_dir=folder), StandIn(documents))
    backend.models.encoder()
    return backend


def long(bench: Bench, folder: Path) -> None:
    """A round on 150,000 annotated characters: as sentences, and as one task."""
    parts, text, events = [], "", list[Event]()
    for own in bench.train:
        if len(text) < 150_000:
            moved = (
                {"start": e.start + len(text), "end": e.end + len(text)} for e in own.events or ()
            )
            events += (
                e.model_copy(update=to) for e, to in zip(own.events or (), moved, strict=True)
            )
            text += own.text + " "
            parts.append(own)
    pool = [Document(text=own) for own in made_up_pool(bench, 1000)]
    inputs = parts[:50], parts, [Document(text=text, events=events)]  # The first warms up.
    seconds = [
        timed(backend_with([*own, *pool], folder / str(n)).run) for n, own in enumerate(inputs)
    ]
    print_table(
        ["As sentences, s", "As one task, s", "Ratio"], [[*seconds[1:], seconds[2] / seconds[1]]]
    )


def workers(bench: Bench, folder: Path) -> None:
    """A survey of 16,000 new sentences, by processes of one thread each, as workers run it."""
    backend = backend_with(bench.train[:LABELLED], folder)
    backend.run()
    for text in made_up_pool(bench, 16_000):
        backend.studio.add_task(text)
    backend.sync()
    project, seconds = backend.project, []
    environment = os.environ | {"MODEL_DIR": str(folder), "OMP_NUM_THREADS": "1"}
    for size in (1, 2):
        (folder / "vectors.sqlite").unlink()
        project.survey().remove()
        project.survey().open(project.mirror.ranges(SHARD_CHARACTERS))
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment}
        helpers: Any = [
            subprocess.Popen([sys.executable, "-c", HELPER], bufsize=0, **pipes)
            for _ in range(size)
        ]
        for own in helpers:
            own.stdout.readline()
        began = time.perf_counter()
        for own in helpers:
            own.stdin.write(b"\n")
        for own in helpers:
            own.stdout.readline()
        seconds.append(time.perf_counter() - began)
        assert not project.survey().undone()
    print_table(["One worker, s", "Two workers, s", "Ratio"], [[*seconds, seconds[0] / seconds[1]]])


def first_round(bench: Bench, folder: Path) -> None:
    """Until the queue is filled. Memory leaves out the stand-in's own copy of the tasks."""
    backend, marks = backend_with(bench.train[:LABELLED], folder), dict[str, float]()
    for text in made_up_pool(bench, bench.options.pool):
        backend.studio.add_task(text)
    before, began = peak(), time.perf_counter()

    def progress(stage: str, *_: int) -> None:
        marks["read" if stage == "reading" else "other"] = time.perf_counter()
        if stage == "finding neighbours":
            raise Cancelled

    backend.run(progress=progress)
    assert backend.studio.predictions
    row = [
        bench.options.pool,
        marks["read"] - began,
        marks["other"] - marks["read"],
        before,
        peak(),
    ]
    print_table(["Pool", "Reading, s", "Then to a full queue, s", "GB before", "Peak GB"], [row])


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parts = {"long": long, "workers": workers, "first-round": first_round}
    parser = parser_for(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--pool", type=int, default=1_000_000)
    bench = start(parser)
    for name in bench.options.parts:
        with TemporaryDirectory() as folder:
            parts[name](bench, Path(folder))


if __name__ == "__main__":
    main()
