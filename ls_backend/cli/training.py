"""`train`: a round on files."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import eventscout
from eventscout.settings import PresetName
from ls_backend.cli.options import Encoding, Labels, LabelsTag, Per, TextField
from ls_backend.display import say, stages

commands = typer.Typer()


@commands.command()
def train(
    files: Annotated[
        list[Path], typer.Argument(help="Labelled texts. Unlabelled ones join the pool.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    pool: Annotated[Path | None, typer.Option(help="More texts; their events are ignored.")] = None,
    labels: Labels = None,
    language: Annotated[
        str | None,
        typer.Option(
            envvar="EVENTSCOUT_LANGUAGE",
            help="A code such as de, or several with commas.",
            show_default="found from the texts",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            envvar="EVENTSCOUT_ENCODER",
            help="A Hugging Face name or folder.",
            show_default="by the language",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    finetune: Annotated[
        bool | None,
        typer.Option(
            help="Train the encoder too: minutes on a CPU.", show_default="only for `paper`"
        ),
    ] = None,
    preset: Annotated[
        PresetName, typer.Option(help="`paper` is the published model, on bert-large-cased.")
    ] = "default",
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Run a round on files.

    Example: `eventscout train labelled.jsonl --pool news.txt --out my-model`
    """
    read = partial(
        eventscout.read,
        text_field=text_field,
        labels_tag=labels_tag,
        encoding=encoding,
        text_per=text_per,
    )
    documents, more = [own for path in files for own in read(path)], read(pool) if pool else []
    with stages() as progress:
        eventscout.train(
            documents,
            out,
            pool=more,
            labels=labels,
            language=language,
            encoder=encoder,
            seed=seed,
            finetune=finetune,
            preset=preset,
            progress=progress,
            say=say,
        )
