"""What fine-tuning gains over a quick round, and what it takes.

python -m scripts.benchmarks.finetuning CORPUS [--sizes 200 1000 all]
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from eventscout.data.corpus import Document
from eventscout.data.metrics import evaluate
from eventscout.data.schema import Schema
from eventscout.features.encoder import Encoder
from eventscout.settings import PRESETS, Tuning
from eventscout.training.contest import challenge
from eventscout.training.finetune import encoder_to_tune, finetune
from eventscout.training.round import train
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, changes_in, parser_for, start


def measure(bench: Bench, size: int, seed: int, tuning: Tuning) -> list[float]:
    order, settings = bench.shuffled(seed), replace(bench.settings, seed=seed)
    documents = [*order[:size], *(Document(text=document.text) for document in order[size:])]
    schema = Schema.of(bench.types)
    quick = train(documents, bench.encoder, schema=schema, settings=settings)
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        folder = finetune(
            documents,
            bench.options.start or encoder_to_tune(bench.encoder.name),
            schema=schema,
            settings=settings,
            tuning=tuning,
            scratch=Path(scratch, "tuning"),
            reader=bench.encoder,
        )
        seconds = time.perf_counter() - began
        encoder = Encoder(str(folder), {}, bench.options.arithmetic)
        tuned, contest = challenge(quick, encoder, documents, lambda *_: None)
    models = quick.pipeline, tuned.pipeline
    roles = (evaluate(zip(bench.test, m.with_arguments(bench.test), strict=True)) for m in models)
    triggers = [bench.score(model).classification.f1 for model in models]
    return [*triggers, *(report.roles.f1 for report in roles), seconds, contest.is_won]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", nargs="+", default=["all"])
    parser.add_argument("--start", help="the encoder to tune; by default, the worker's choice")
    parser.add_argument("--tuning", action="append", default=[], metavar="NAME=NUMBER")
    parser.add_argument("--preset", choices=PRESETS, default="default")
    bench, rows = start(parser), []
    preset = PRESETS[bench.options.preset]
    bench.settings = replace(preset.settings, **changes_in(bench.options.set))
    tuning = replace(preset.tuning, **changes_in(bench.options.tuning))
    for size in (len(bench.train) if size == "all" else int(size) for size in bench.options.sizes):
        *figures, won = zip(
            *(measure(bench, size, seed, tuning) for seed in bench.seeds), strict=True
        )
        rows.append([size, *map(list, figures), f"{sum(won):.0f} of {len(won)}"])
    print(f"On {bench.encoder.device.type}:\n")
    print_table(
        ["Labelled texts", "Trigger F1", "Tuned", "Role F1", "Tuned", "Seconds", "Adopted"], rows
    )


if __name__ == "__main__":
    main()
