import sys

import typer

from eventscout.errors import EventscoutError
from ls_backend.cli import agreement, expanding, on_files, on_projects, training

app = typer.Typer(
    help=(
        "Pre-label event triggers in Label Studio, and find the types that your schema is missing."
    ),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
app.add_typer(on_projects.commands)
app.add_typer(training.commands)
app.add_typer(on_files.commands)
app.add_typer(expanding.commands)
app.add_typer(agreement.commands)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (EventscoutError, OSError) as error:
        sys.exit(f"eventscout: {error}")
