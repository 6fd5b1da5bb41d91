"""How well the figures that tell a lead when to stop hold up against a test split.

    python -m scripts.benchmarks.stopping CORPUS --sizes 20 40 [--planted]

With `--planted`, ten triggers among 100 annotated texts get a random wrong type, and the table says
how many of them Second look lists.
"""

import random

from eventscout.data.corpus import Document
from eventscout.data.metrics import Counts, evaluate, intervals
from eventscout.data.schema import Schema
from eventscout.training.assessment import assess
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, by_frequency, only, parser_for, start, without_arguments

TYPES, POOL = 20, 100


def forecast(bench: Bench, size: int, seed: int) -> dict[str, float]:
    order, schema = list(map(without_arguments, bench.shuffled(seed))), Schema.of(bench.types)
    pool = [Document(text=document.text) for document in order[2 * size :][:POOL]]
    assessment = assess([*order[:size], *pool], bench.encoder, schema=schema)
    now, later = (bench.fit(order[:count], pool, seed) for count in (size, 2 * size))
    report, truth = evaluate(assessment.triggers), bench.score(now)
    low, high = intervals([evaluate([pair]).classification for pair in assessment.triggers])[2]
    misses = sum(
        abs(own.predicted * report.by_type.get(name, Counts()).mentions_per_prediction - own.gold)
        for name, own in truth.by_type.items()
    )
    return {
        "Cross-validated F1": report.classification.f1,
        "Test F1": truth.classification.f1,
        "In the interval, %": 100 * (low <= truth.classification.f1 <= high),
        "Gain foretold": assessment.gain,
        "Real gain": bench.score(later).classification.f1 - truth.classification.f1,
        "Error in mentions left, %": 100 * misses / truth.classification.gold,
    }


def planted(bench: Bench, size: int, seed: int) -> dict[str, float]:
    chance, order = random.Random(seed), bench.shuffled(seed)[: size + POOL]
    types = by_frequency(order)[:TYPES]
    documents, wrong = [without_arguments(only(types, d)) for d in order[:size]], set()
    for number in chance.sample([n for n, d in enumerate(documents) if d.events], 10):
        events = list(documents[number].events or ())
        event = events.pop(chance.randrange(len(events)))
        events.append(
            event.model_copy(update={"type": chance.choice([t for t in types if t != event.type])})
        )
        documents[number] = documents[number].model_copy(update={"events": events})
        wrong.add((documents[number].text, event.start))
    pool = [Document(text=document.text) for document in order[size:]]
    doubts = assess([*documents, *pool], bench.encoder, schema=Schema.of(types)).doubts
    listed = {(own.document.text, own.span.start) for own in doubts if own.given and own.suggested}
    return {"Found of 10": len(listed & wrong), "Listed": len(listed)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100])
    parser.add_argument("--planted", action="store_true")
    bench, rows = start(parser), []
    for size in bench.options.sizes:
        runs = [
            (planted if bench.options.planted else forecast)(bench, size, seed)
            for seed in bench.seeds
        ]
        rows.append([size, *([run[key] for run in runs] for key in runs[0])])
    print_table(["Texts", *runs[0]], rows)


if __name__ == "__main__":
    main()
