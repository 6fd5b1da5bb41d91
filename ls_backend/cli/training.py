"""`train`: a round on files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.names import name_key
from eventscout.errors import EventscoutError
from eventscout.settings import DEFAULT_ENCODER, PRESETS, PresetName
from ls_backend.cli.display import say, stages
from ls_backend.cli.options import LabelsTag, TextField
from ls_backend.files.read import read_documents, read_names

commands = typer.Typer()


@commands.command()
def train(
    files: Annotated[
        list[Path], typer.Argument(help="Labelled texts. Unlabelled ones join the pool.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    pool: Annotated[Path | None, typer.Option(help="More texts; their events are ignored.")] = None,
    labels: Annotated[Path | None, typer.Option(help="More type names, one a line.")] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            envvar="EVENTSCOUT_ENCODER",
            help="A Hugging Face name or folder.",
            show_default=DEFAULT_ENCODER,
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    finetune: Annotated[
        bool, typer.Option("--finetune", help="Train the encoder too. It wants a GPU.")
    ] = False,
    preset: Annotated[
        PresetName, typer.Option(help="`paper` fine-tunes bert-large-cased as the paper does.")
    ] = "default",
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
) -> None:
    """Run a round on files.

    Example: `eventscout train labelled.jsonl --pool news.txt --out my-model`
    """
    options = {"text_field": text_field, "labels_tag": labels_tag}
    documents = [document for path in files for document in read_documents(path, **options)]
    known = {document.text for document in documents}
    if pool:
        documents += [
            Document(text=d.text) for d in read_documents(pool, **options) if d.text not in known
        ]
    names = read_names(labels) if labels else []
    if not any(document.text.strip() for document in documents):
        raise EventscoutError("There is no text to train on: give a file that holds some.")

    from eventscout.features.encoder import Encoder
    from eventscout.storage import check_destination, save_detector
    from eventscout.training import trainer
    from ls_backend.cli import finetuning

    check_destination(out)
    types = trainer.types_in(documents)
    used = {name_key(name) for name in (*types, NEW_TYPE)}
    types = [
        *{name_key(name): name for name in names if name_key(name) not in used}.values(),
        *types,
    ]
    chosen = PRESETS[preset]
    encoder = encoder or chosen.encoder or DEFAULT_ENCODER
    settings = replace(chosen.settings, seed=seed)
    with stages() as progress:
        trained = trainer.train(
            documents, Encoder(encoder, {}), types=types, settings=settings, progress=progress
        )
        if finetune or preset != "default":
            trained = finetuning.finetuned(trained, documents, chosen.tuning, out, progress)
    save_detector(trained.detector, out)
    finetuning.remove_leftovers(out, Path(trained.detector.encoder.name))
    labelled = sum(d.events is not None for d in documents)
    clusters = len(trained.detector.clusters)
    say(
        f"Wrote {out}: {len(types)} types and {clusters} clusters, from {labelled} labelled "
        f"texts and {len(documents) - labelled} in the pool."
    )
