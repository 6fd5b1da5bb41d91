"""What updates learn, beside the round that they start from and a cold round on the same labels.

    python -m scripts.benchmarks.updates CORPUS [--labelled 1000] [--updates 200]

An update starts from the round's weights each time, so only the last one need be run.
"""

import time
from collections import defaultdict
from statistics import mean

from eventscout.data.metrics import evaluate
from eventscout.training.update import update
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import parser_for, start


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--labelled", type=int, default=1000)
    parser.add_argument("--updates", type=int, default=200)
    bench = start(parser)
    size, more, figures = bench.options.labelled, bench.options.updates, defaultdict(list)
    for seed in bench.seeds:
        order = bench.shuffled(seed)
        recent = order[size : size + more]
        before, cold = (bench.fit(order[:n], [], seed, roles=True) for n in (size, size + more))
        began = time.perf_counter()
        updated = update(before, recent, order[:size])
        figures["Seconds for the last update"].append(time.perf_counter() - began)
        for name, model in {"round": before, "updated": updated, "cold round": cold}.items():
            figures[f"Triggers, {name}"].append(bench.score(model).classification.f1)
            if model.roles:
                found = zip(bench.test, model.with_arguments(bench.test), strict=True)
                figures[f"Roles, {name}"].append(evaluate(found).roles.f1)
    print_table(sorted(figures), [[mean(figures[name]) for name in sorted(figures)]])


if __name__ == "__main__":
    main()
