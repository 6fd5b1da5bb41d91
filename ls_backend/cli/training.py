"""`train`: a round on files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from eventscout.data.corpus import Document, types_in
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.schema import read_schema
from eventscout.data.metrics import FEWEST_HELD_OUT, evaluate
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.settings import DEFAULT_ENCODER, PRESETS, PresetName
from ls_backend.cli.options import Labels, LabelsTag, TextField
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
    schema = (read_schema(labels) if labels else Schema()).covering(types_in(documents))
    if not any(document.text.strip() for document in documents):
        raise EventscoutError("There is no text to train on: give a file that holds some.")

    from eventscout.features.encoder import Encoder
    from eventscout.features.language import encoder_for, languages_in
    from eventscout.storage import check_destination, save_pipeline
    from eventscout.training import round as training
    from eventscout.training.finetune import encoder_to_tune
    from ls_backend.cli import finetuning

    check_destination(out)
    chosen, languages = PRESETS[preset], languages_in((d.text for d in documents), language)
    named = encoder or chosen.encoder
    encoder = named or encoder_for(languages)
    if encoder == DEFAULT_ENCODER != encoder_for(languages):
        say(f"The texts are in {', '.join(languages)}, and {encoder} reads English only.")
    with stages() as progress:
        trained = training.train(
            documents,
            Encoder(encoder, {}),
            schema=schema,
            languages=languages,
            settings=replace(chosen.settings, seed=seed),
            progress=progress,
        )
        if preset == "paper" if finetune is None else finetune:
            start = named or encoder_to_tune(encoder)
            trained = finetuning.finetuned(trained, documents, start, chosen.tuning, out, progress)
    pipeline = trained.pipeline
    save_pipeline(pipeline, out)
    finetuning.remove_leftovers(out, Path(pipeline.encoder.name))
    labelled = sum(training.reviewed(d).events is not None for d in documents)
    say(
        f"Wrote {out}: {len(schema.types)} types and {len(pipeline.clusters)} clusters, from "
        f"{labelled} labelled texts and {len(documents) - labelled} in the pool. "
        f"Language: {', '.join(languages)}. Encoder: {pipeline.encoder.name}."
    )
    report = evaluate(trained.cross_validated).classification
    if report.gold >= FEWEST_HELD_OUT:
        say(f"Cross-validated trigger F1 is {report.f1:.1f}, on {report.gold:,} mentions.")
