"""The Markdown tables that the benchmarks print and the docs hold."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean, stdev

from matplotlib.figure import Figure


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


def plot(
    path: Path,
    xs: Sequence[int],
    lines: Mapping[str, Sequence[list[float]]],
    axes: tuple[str, str],
    *,
    log: bool = False,
) -> None:
    """Each line holds, for each x, one figure a seed. The band spans the seeds."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    chart = figure.subplots()
    for name, points in lines.items():
        chart.plot(xs, [mean(point) for point in points], marker="o", markersize=3, label=name)
        chart.fill_between(xs, list(map(min, points)), list(map(max, points)), alpha=0.15)
    if log:
        chart.set_xscale("log")
        chart.set_xticks(xs, list(map(str, xs)))
        chart.minorticks_off()
    chart.set(xlabel=axes[0], ylabel=axes[1])
    chart.spines[["top", "right"]].set_visible(False)
    chart.legend(frameon=False)
    figure.savefig(path, dpi=130)
