"""The paper's detection table: identification and classification, for its variants and ours.

    python -m scripts.benchmarks.ablation CORPUS [--size 1000]

There is no pool here, as in the paper's supervised setting.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch

from eventscout.data.corpus import Document, Event
from eventscout.data.metrics import Report, evaluate
from eventscout.pipeline import Pipeline
from eventscout.triggers.memory import Memory
from eventscout.triggers.targets import positives_in
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, parser_for, start
from scripts.benchmarks.variants import ABLATIONS, constrained_k_means


def k_means_report(bench: Bench, pipeline: Pipeline, labelled: Sequence[Document]) -> Report:
    """The test's candidates join the labelled centres: one a type, and one for "none"."""
    texts = [document.text for document in (*labelled, *bench.test)]
    vectors = pipeline.featuriser(texts)
    table = vectors.table
    labels = torch.where(torch.from_numpy(table.text_of) < len(labelled), 0, -1)
    for positive in positives_in(labelled, table, pipeline.types):
        labels[list(positive.rows)] = positive.column
    rows = (table.is_candidate | (labels > 0)).nonzero()[:, 0]
    groups = constrained_k_means(vectors[rows], labels[rows], 1 + len(pipeline.types), 0)
    events: list[list[Event]] = [[] for _ in texts]
    for row, group in zip(rows.tolist(), groups.tolist(), strict=True):
        if group:
            text, first, last = table.locate(range(row, row + 1))
            events[text].append(Event(type=pipeline.types[group - 1], start=first, end=last))
    return evaluate(zip(bench.test, events[len(labelled) :], strict=True))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--size", type=int, default=1000)
    bench = start(parser)
    variants = ABLATIONS | {"Eventscout, no schema": {"use_schema": False}}
    reports: dict[str, list[Report]] = defaultdict(list)
    for seed in bench.seeds:
        labelled = bench.shuffled(seed)[: bench.options.size]
        pipeline = bench.fit(labelled, [], seed)
        reports["Constrained k-means"].append(k_means_report(bench, pipeline, labelled))
        for name, changes in variants.items():
            reports[name].append(bench.score(bench.fit(labelled, [], seed, **changes)))
        reports["Eventscout"].append(bench.score(pipeline))
        pipeline.triggers.memory = Memory.empty()
        reports["Eventscout, no memory"].append(bench.score(pipeline))
    columns = [
        (task, figure)
        for task in ("identification", "classification")
        for figure in ("precision", "recall", "f1")
    ]
    print_table(
        ["", "Identification P", "R", "F1", "Classification P", "R", "F1"],
        [
            [name, *([getattr(getattr(r, task), figure) for r in own] for task, figure in columns)]
            for name, own in reports.items()
        ],
    )


if __name__ == "__main__":
    main()
