"""The Markdown tables that the benchmarks print and the docs hold."""

from collections.abc import Iterable, Sequence
from statistics import mean, stdev


def spread(values: Sequence[float]) -> str:
    return f"{mean(values):.1f} ± {stdev(values):.1f}" if len(values) > 1 else f"{values[0]:.1f}"


def print_table(headers: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """A cell that is a list holds one figure a seed."""
    for row in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(map(_cell, row)), "|")
    print(flush=True)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return spread(value)
    return f"{value:.1f}" if isinstance(value, float) else str(value)
