"""The commands that work on files and need no Label Studio."""

import json
import shutil
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ls_backend.cli.display import print_table, say, stages, tracked
from ls_backend.files.read import FORMATS, read_documents, read_names
from ls_backend.studio.config import name_key
from model.corpus import NEW_TYPE, Document
from model.errors import EventscoutError
from model.settings import DEFAULT_ENCODER, PRESETS, PresetName

commands = typer.Typer()

Model = Annotated[Path, typer.Argument(help="A folder written by `train`.")]
File = Annotated[Path, typer.Argument(help=FORMATS)]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON instead of a table.")]
TextField = Annotated[str | None, typer.Option(help="The field that holds the text, if unclear.")]
LabelsTag = Annotated[
    str | None, typer.Option(help="The Labels tag of the event types, if unclear.")
]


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

    from model.encoding.encoder import Encoder
    from model.storage import TUNED_ENCODER, check_destination, save_detector
    from model.training import trainer

    check_destination(out)
    types = trainer.types_in(documents)
    used = {name_key(name) for name in (*types, NEW_TYPE)}
    types = [
        *{name_key(name): name for name in names if name_key(name) not in used}.values(),
        *types,
    ]
    chosen = PRESETS[preset]
    encoder, settings = (
        encoder or chosen.encoder or DEFAULT_ENCODER,
        replace(chosen.settings, seed=seed),
    )
    with stages() as progress:
        fit = partial(trainer.train, documents, types=types, settings=settings, progress=progress)
        trained = fit(Encoder(encoder, {}))
        scratch = out.resolve().with_name(f".{out.resolve().name}.checkpoint")
        if finetune or preset != "default":
            from model.training import finetune as tuning

            folder = tuning.finetune(
                documents,
                encoder,
                types=types,
                settings=settings,
                tuning=chosen.tuning,
                scratch=scratch,
                progress=progress,
            )
            rival = fit(Encoder(str(folder), {}))
            contest = tuning.Contest.between(rival, trained)
            if contest.is_won or not contest.is_fair:
                trained = rival
                rival.detector.encoder.name = str(
                    shutil.copytree(folder, out / folder.name, dirs_exist_ok=True)
                )
            say(
                f"The fine-tuned encoder is {'used' if trained is rival else 'not used'}. "
                f"{contest if contest.is_fair else 'Too few mentions are held out to judge it.'}"
            )
    save_detector(trained.detector, out)
    unused = {*out.resolve().glob(f"{TUNED_ENCODER}*")} - {
        Path(trained.detector.encoder.name).resolve()
    }
    for folder in (*unused, *[scratch] * (finetune or preset != "default")):
        shutil.rmtree(folder, ignore_errors=True)
    labelled, clusters = (
        sum(d.events is not None for d in documents),
        len(trained.detector.clusters),
    )
    say(
        f"Wrote {out}: {len(types)} types and {clusters} clusters, from {labelled} labelled "
        f"texts and {len(documents) - labelled} in the pool."
    )


@commands.command()
def predict(
    model: Model, file: File, text_field: TextField = None, labels_tag: LabelsTag = None
) -> None:
    """Pre-label a file: one corpus line for each of its texts.

    Example: `eventscout predict my-model news.txt > predicted.jsonl`
    """
    documents = read_documents(file, text_field=text_field, labels_tag=labels_tag)
    from model.storage import load_detector

    predicted = load_detector(model).predict(document.text for document in documents)
    for document, events in zip(
        documents, tracked(predicted, "predicting", len(documents)), strict=True
    ):
        print(
            Document(
                id=document.id, text=document.text, events=events, **document.model_extra or {}
            ).to_line()
        )


@commands.command()
def discover(
    model: Model,
    file: File,
    as_json: AsJson = False,
    marked: Annotated[
        bool,
        typer.Option("--marked", help="Cluster the file's `New type` spans, and nothing else."),
    ] = False,
    clusters: Annotated[
        int | None,
        typer.Option(min=1, help="List this many at most. With --marked, make this many."),
    ] = None,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
) -> None:
    """List the clusters in a file, best first.

    Example: `eventscout discover my-model news.txt --clusters 10`
    """
    documents = read_documents(file, text_field=text_field, labels_tag=labels_tag)
    from model.induction import discovery
    from model.induction.cluster import Quote
    from model.storage import load_detector

    with stages() as progress:
        progress("finding clusters", 0, 1)
        detector = load_detector(model)
        listing = (
            discovery.assign_marked(detector, documents, clusters)
            if marked
            else discovery.discover(detector, documents)[:clusters]
        )
    rows = []
    for cluster, mentions in listing:
        words = Counter(d.text[e.start : e.end].lower() for d, e in mentions)
        triggers = [word for word, _ in words.most_common(5)]
        if as_json:
            spans = [{"id": d.id, "start": e.start, "end": e.end} for d, e in mentions]
            line = {
                "cluster": cluster.id,
                "name": cluster.name,
                "shown": cluster.shown,
                "triggers": triggers,
                "mentions": spans,
            }
            print(json.dumps(line, ensure_ascii=False))
        document, event = max(mentions, key=lambda mention: mention[1].score or 0)
        example = str(Quote.of(document.text, event.start, event.end, width=30))
        rows.append((cluster.id, cluster.name, len(mentions), ", ".join(triggers), example))
    if not rows:
        say(
            f"The file has no `{NEW_TYPE}` span."
            if marked
            else "No cluster has a mention in this file."
        )
    elif not as_json:
        print_table(("Cluster", "Name", "Mentions", "Triggers", "Example"), rows)


@commands.command()
def select(
    model: Model,
    file: File,
    count: Annotated[int, typer.Option(min=1, help="How many lines to choose.")],
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
) -> None:
    """Choose the unlabelled lines to label next, in the label stream's order.

    Example: `eventscout select my-model news.txt --count 100 > next.jsonl`
    """
    documents = read_documents(file, text_field=text_field, labels_tag=labels_tag)
    pool = [document for document in documents if not document.is_annotated]
    done = [document.text for document in documents if document.is_annotated]
    if done and not pool:
        say(f"Every line of {file} is labelled, so its labels are ignored.")
        pool, done = documents, []
    from model import selection
    from model.storage import load_detector

    texts = [document.text for document in pool]
    doubts = tracked((r.doubts for r in load_detector(model).read(texts)), "scoring", len(texts))
    for index in selection.select(texts, doubts, count, done=done):
        print(pool[index].to_line())


@commands.command()
def evaluate(
    gold: File,
    predicted: File,
    as_json: AsJson = False,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
) -> None:
    """Score predicted spans against gold ones. `New type` spans are not scored.

    Example: `eventscout evaluate test.jsonl predicted.jsonl`
    """
    from model import evaluation

    sides = [
        read_documents(path, text_field=text_field, labels_tag=labels_tag)
        for path in (gold, predicted)
    ]
    report = evaluation.evaluate(evaluation.pair_up(*sides))
    totals = {"identification": report.identification, "classification": report.classification}
    if as_json:

        def figures(c: evaluation.Counts) -> dict[str, float]:
            return asdict(c) | {"precision": c.precision, "recall": c.recall, "f1": c.f1}

        types = {name: figures(counts) for name, counts in report.by_type.items()}
        print(
            json.dumps(
                {name: figures(counts) for name, counts in totals.items()} | {"types": types}
            )
        )
        return
    named = [
        *((name.capitalize(), counts) for name, counts in totals.items()),
        *report.by_type.items(),
    ]
    print_table(
        ("", "P", "R", "F1", "Gold"),
        [(name, c.precision, c.recall, c.f1, c.gold) for name, c in named],
    )


@commands.command()
def convert(file: File, text_field: TextField = None, labels_tag: LabelsTag = None) -> None:
    """Write any file that we read as corpus lines, one a task.

    Example: `eventscout convert export.json > corpus.jsonl`
    """
    for document in read_documents(file, text_field=text_field, labels_tag=labels_tag):
        print(document.to_line())
