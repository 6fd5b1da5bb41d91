"""The arguments and options that several commands share."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventscout.data.corpus import Document
from eventscout.data.formats.read import FORMATS
from eventscout.data.formats.source import TextPer
from eventscout.data.formats.writers.write import AS_TEXT, losses, write
from eventscout.data.splits import parse_shares
from eventscout.errors import EventscoutError
from ls_backend.display import say
from ls_backend.settings import load_settings

if TYPE_CHECKING:
    from ls_backend.store.projects import StoredProject
    from ls_backend.studio.client import Studio

Model = Annotated[Path, typer.Argument(help="A folder from `train` or `export --format model`.")]
File = Annotated[Path, typer.Argument(help=FORMATS)]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON instead of a table.")]
TextField = Annotated[str | None, typer.Option(help="The field that holds the text, if unclear.")]
LabelsTag = Annotated[
    str | None, typer.Option(help="The tag or layer of the event types, if unclear.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Such as cp1252 or utf-16.", show_default="UTF-8")
]
Per = Annotated[
    TextPer | None,
    typer.Option(help="What one text is, in a plain text file.", show_default="line"),
]
Labels = Annotated[
    Path | None,
    typer.Option(
        help="A schema: JSON with definitions, examples and roles; a CSV or TSV of names and "
        "definitions; or one name a line."
    ),
]
Out = Annotated[
    Path | None, typer.Option(help="The file or folder to write.", show_default="standard output")
]
Split = Annotated[
    str | None,
    typer.Option(
        help="Shares of train, dev and test, such as 80/10/10. Near-copies stay together."
    ),
]


def writer_for(
    kind: str, out: Path | None, split: str | None
) -> Callable[[Sequence[Document]], None]:
    """Checks the options before anything is read."""
    shares = parse_shares(split) if split else ()
    if out is None and (shares or kind not in AS_TEXT):
        raise EventscoutError("This writes files: say where, with --out.")

    def write_all(documents: Sequence[Document]) -> None:
        if out:
            write(kind, documents, out, shares)
        else:
            sys.stdout.buffer.writelines(part.encode() for part in AS_TEXT[kind](documents))
        for remark in losses(kind, documents):
            say(remark)

    return write_all


def open_project(studio_id: int) -> tuple["StoredProject", "Studio"]:
    """Commands on files need neither, and should not wait for their imports."""
    from ls_backend.services.projects import connected_project
    from ls_backend.store.database import open_store
    from ls_backend.studio.client import Studio

    settings = load_settings()
    studio = Studio(settings)
    studio.project(studio_id)  # Its error says more, if Label Studio has no such project.
    return connected_project(open_store(settings), studio_id), studio
