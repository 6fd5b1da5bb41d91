"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ls_backend.files.read import FORMATS

Model = Annotated[Path, typer.Argument(help="A folder written by `train`.")]
File = Annotated[Path, typer.Argument(help=FORMATS)]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON instead of a table.")]
TextField = Annotated[str | None, typer.Option(help="The field that holds the text, if unclear.")]
LabelsTag = Annotated[
    str | None, typer.Option(help="The Labels tag of the event types, if unclear.")
]
Labels = Annotated[
    Path | None,
    typer.Option(
        help="A schema: JSON with definitions, examples and roles; a CSV or TSV of names and "
        "definitions; or one name a line."
    ),
]
