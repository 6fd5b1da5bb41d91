"""What 500 rounds leave on the disk and in Label Studio, whose API is played from memory.

python -m scripts.benchmarks.growth CORPUS

An annotator submits the best task before each round. To save time, only every 50th round trains.
"""

import tempfile
from pathlib import Path
from unittest.mock import patch

from eventscout.data.corpus import Document
from ls_backend.services import round as rounds
from ls_backend.settings import Settings
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import by_frequency, only, parser_for, start
from tests.support.offline import Offline
from tests.support.stand_in import StandIn

LABELLED, TASKS, TYPES, TRAINING_EVERY = 50, 650, 10, 50


def main() -> None:
    bench = start(parser_for(__doc__))
    order, types = bench.shuffled(0), by_frequency(bench.train)[:TYPES]
    pool = [Document(text=document.text) for document in order[LABELLED:TASKS]]
    studio, rows = StandIn([*(only(types, d) for d in order[:LABELLED]), *pool]), []
    train, trained = rounds.train, list[object]()

    def sometimes(*arguments: object, **options: object) -> object:
        if number % TRAINING_EVERY == 1:
            trained.append(train(*arguments, **options))  # type: ignore[arg-type]
        return trained[-1]

    with tempfile.TemporaryDirectory() as folder, patch.object(rounds, "train", sometimes):
        backend = Offline(Settings(model_dir=Path(folder)), studio)
        for number in range(1, 501):
            backend.run(forced=True)
            waiting = [
                p for t, p in studio.predictions.items() if not studio.rows[t]["annotations"]
            ]
            best = min(waiting, key=lambda prediction: prediction["score"])
            studio.submit(best["task"], best["result"])
            if number in (10, 100, 250, 500):
                size = sum(path.stat().st_size for path in Path(folder).rglob("*"))
                rows.append([number, size / 1e6, len(studio.predictions), len(waiting)])
    print_table(["Rounds", "MODEL_DIR, MB", "Predictions", "Of those, on open tasks"], rows)


if __name__ == "__main__":
    main()
