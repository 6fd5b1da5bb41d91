"""`agreement`, which works on a file or on a project."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eventscout.data.formats.read import read_opinions
from eventscout.data.formats.source import Options
from eventscout.data.reliability import agreement_in
from eventscout.errors import EventscoutError
from ls_backend.cli.options import AsJson, Encoding, LabelsTag, Per, TextField, open_project
from ls_backend.display import print_table, say
from ls_backend.phrasing import count

commands = typer.Typer()

COLUMNS = {
    "mentions": "Mentions",
    "exact_f1": "Exact F1",
    "overlap_f1": "Overlap F1",
    "role_f1": "Role F1",
}
FEW = 20


@commands.command()
def agreement(
    file: Annotated[Path | None, typer.Argument(help="An export from Label Studio.")] = None,
    project: Annotated[
        int | None, typer.Option(min=1, help="A connected project, in place of the file.")
    ] = None,
    as_json: AsJson = False,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Measure how far annotators agree: in all, for each type, and for each pair of them.

    Example: `eventscout agreement export.json`
    """
    if file and not project:
        figures = agreement_in(
            read_opinions(file, Options(text_field, labels_tag, encoding, text_per))
        )
    elif project and not file:
        from ls_backend.services.quality import agreement_now

        figures = agreement_now(*open_project(project))
    else:
        raise EventscoutError("Give a Label Studio export, or else --project.")
    if not figures["tasks"]:
        raise EventscoutError("No task has two annotations: have a second person annotate some.")
    if figures["mentions"] < FEW:
        say(f"These figures rest on only {count(figures['mentions'], 'mention')}.")
    if as_json:
        print(json.dumps(figures, ensure_ascii=False))
        return
    rows = [("All", figures), *figures["types"].items()]
    rows += ((" and ".join(own["annotators"]), own) for own in figures["pairs"])
    print_table(
        ("", *COLUMNS.values(), "Kappa", "Boundaries", "Type", "Event or not"),
        [
            (
                name,
                *("-" if own[key] is None else own[key] for key in COLUMNS),
                "-" if own["kappa"] is None else f"{own['kappa']:.2f}",
                *own["disagreements"].values(),
            )
            for name, own in rows
        ],
    )
