"""What fine-tuning gains over a quick round, and what it takes.

python -m scripts.benchmarks.finetuning CORPUS [--sizes 200 1000 all]
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from eventscout.data.corpus import Document
from eventscout.data.schema import Schema
from eventscout.features.encoder import Encoder
from eventscout.settings import Tuning
from eventscout.training.finetune import Contest, finetune
from eventscout.training.round import train
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, changes_in, parser_for, start


def measure(bench: Bench, size: int, seed: int, tuning: Tuning) -> tuple[float, ...]:
    order, settings = bench.shuffled(seed), replace(bench.settings, seed=seed)
    documents = [*order[:size], *(Document(text=document.text) for document in order[size:])]
    quick = train(documents, bench.encoder, schema=Schema.of(bench.types), settings=settings)
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        folder = finetune(
            documents,
            bench.encoder.name,
            schema=Schema.of(bench.types),
            settings=settings,
            tuning=tuning,
            scratch=Path(scratch, "tuning"),
        )
        seconds = time.perf_counter() - began
        encoder = Encoder(str(folder), {}, bench.options.arithmetic)
        tuned = train(documents, encoder, schema=Schema.of(bench.types), settings=settings)
    before, after = (bench.score(own.pipeline).classification.f1 for own in (quick, tuned))
    return before, after, after - before, seconds, Contest.between(tuned, quick).is_won


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", nargs="+", default=["200", "1000", "all"])
    parser.add_argument("--tuning", action="append", default=[], metavar="NAME=NUMBER")
    bench, rows = start(parser), []
    tuning = Tuning(**changes_in(bench.options.tuning))
    for size in (len(bench.train) if size == "all" else int(size) for size in bench.options.sizes):
        *figures, won = zip(
            *(measure(bench, size, seed, tuning) for seed in bench.seeds), strict=True
        )
        rows.append([size, *map(list, figures), f"{sum(won):.0f} of {len(won)}"])
    print(f"On {bench.encoder.device.type}:\n")
    print_table(
        ["Labelled texts", "Quick F1", "Fine-tuned F1", "Gain", "Seconds", "Published"], rows
    )


if __name__ == "__main__":
    main()
