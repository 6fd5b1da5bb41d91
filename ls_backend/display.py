"""Progress on stderr and tables on stdout."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; elsewhere, a line as each stage begins."""
    console, current = Console(stderr=True), ""
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, done: int, total: int) -> None:
            nonlocal current
            if stage != current and not console.is_terminal:
                say(f"{stage.capitalize()}...")
            current = stage
            bar.update(task, description=stage.capitalize(), completed=done, total=total)

        yield show


def tracked(items: Iterable[Item], stage: str, total: int) -> list[Item]:
    result = []
    with stages() as show:
        for item in items:
            result.append(item)
            show(stage, len(result), total)
    return result


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    numeric = [not isinstance(cell, str) for cell in rows[0]]
    columns = (
        Column(h, justify="right" if n else "left") for h, n in zip(headers, numeric, strict=True)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 300).print(table)
