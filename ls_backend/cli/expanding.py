"""`expand`, which works on files or on a project."""

from pathlib import Path
from typing import Annotated

import typer

from eventscout.data.corpus import Document
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.source import Options
from eventscout.errors import EventscoutError
from eventscout.hooks import StageProgress
from eventscout.projection.parser import HOW_TO_GET_PARSER, Parser, has_parser
from eventscout.projection.settings import Expansion
from ls_backend.cli.options import Encoding, LabelsTag, Per, TextField, open_project
from ls_backend.display import say, stages
from ls_backend.settings import load_settings

commands = typer.Typer()


@commands.command()
def expand(
    seeds: Annotated[Path | None, typer.Argument(help="Labelled texts.")] = None,
    pool: Annotated[
        Path | None, typer.Argument(help="More texts; their events are ignored.")
    ] = None,
    project: Annotated[
        int | None, typer.Option(min=1, help="A connected project, in place of the two files.")
    ] = None,
    neighbours: Annotated[
        int, typer.Option(min=0, max=50, help="The most projections that a seed gets.")
    ] = Expansion.neighbours,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Project labels, with their roles, to similar unlabelled mentions.

    Example: `eventscout expand labelled.jsonl news.txt > projected.jsonl`
    """
    with stages() as progress:
        if seeds and pool and not project:
            labelled, unlabelled = (
                read_documents(path, Options(text_field, labels_tag, encoding, text_per))
                for path in (seeds, pool)
            )
            projected = _on_files(labelled, unlabelled, neighbours, progress)
        elif project and not seeds:
            labelled, projected = _on_project(project, neighbours, progress)
        else:
            raise EventscoutError("Give a file of seeds and a pool, or else --project.")
    if not has_parser() and any(e.arguments for d in labelled for e in d.events or ()):
        say(HOW_TO_GET_PARSER)
    for document in projected:
        print(document.to_line())
    say(f"{sum(len(d.events or ()) for d in projected)} projections, in {len(projected)} texts.")


def _on_files(
    labelled: list[Document], pool: list[Document], neighbours: int, progress: StageProgress
) -> list[Document]:
    if not any(document.events for document in labelled):
        raise EventscoutError("The first file has no labelled mention: give the seeds first.")
    from eventscout.features.encoder import Encoder
    from eventscout.features.language import encoder_for, languages_in
    from eventscout.projection import expansion
    from ls_backend.store.vectors import VECTORS, VectorFile

    settings = load_settings()
    settings.model_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    cache = VectorFile(settings.model_dir / VECTORS)
    languages = languages_in((d.text for d in (*labelled, *pool)), settings.eventscout_language)
    return expansion.expand(
        labelled,
        [Document(id=d.id, text=d.text, **d.model_extra or {}) for d in pool],
        Encoder(settings.eventscout_encoder or encoder_for(languages), cache),
        Parser(cache) if has_parser() else None,
        Expansion(neighbours=neighbours),
        progress,
        languages,
    )


def _on_project(
    project: int, neighbours: int, progress: StageProgress
) -> tuple[list[Document], list[Document]]:
    from ls_backend.services.models import Models
    from ls_backend.services.projections import project_labels
    from ls_backend.services.snapshot import look

    (stored, studio), models = open_project(project), Models(load_settings())
    snapshot = look(stored, studio, models)
    return snapshot.documents, project_labels(stored, models, snapshot, progress, neighbours)
