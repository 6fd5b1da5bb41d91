"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventscout.data.formats.read import FORMATS
from ls_backend.settings import load_settings

if TYPE_CHECKING:
    from ls_backend.store.projects import StoredProject
    from ls_backend.studio.client import Studio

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


def open_project(studio_id: int) -> tuple["StoredProject", "Studio"]:
    """Commands on files need neither, and should not wait for their imports."""
    from ls_backend.services.projects import connected_project
    from ls_backend.store.database import open_store
    from ls_backend.studio.client import Studio

    settings = load_settings()
    studio = Studio(settings)
    studio.project(studio_id)  # Its error says more, if Label Studio has no such project.
    return connected_project(open_store(settings), studio_id), studio
