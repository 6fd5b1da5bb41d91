"""The commands that work on files and need no Label Studio."""

import json
import sys
from collections import Counter
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.drawing import page
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.source import Options
from eventscout.data.formats.writers.text import corpus_lines
from eventscout.data.formats.writers.write import Format
from eventscout.errors import EventscoutError
from ls_backend.cli.options import (
    AsJson,
    Encoding,
    File,
    LabelsTag,
    Model,
    Out,
    Per,
    Split,
    TextField,
    writer_for,
)
from ls_backend.display import print_table, say, stages, tracked

commands = typer.Typer()


@commands.command()
def predict(
    model: Model,
    file: File,
    for_annotators: Annotated[
        bool,
        typer.Option(
            "--for-annotators",
            help="What Label Studio would show: the fewest edits, not the best F1.",
        ),
    ] = False,
    given_triggers: Annotated[
        bool,
        typer.Option("--given-triggers", help="Keep the file's events, and find their arguments."),
    ] = False,
    kind: Annotated[
        Literal["jsonl", "html"],
        typer.Option("--format", help="`html` draws the events on one page."),
    ] = "jsonl",
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Extract events with their arguments: one corpus line for each text of a file.

    Example: `eventscout predict my-model news.txt > predicted.jsonl`
    """
    documents = read_documents(file, Options(text_field, labels_tag, encoding, text_per))
    if given_triggers and not any(document.events for document in documents):
        raise EventscoutError(
            f"{file} has no event: give labelled texts, or drop --given-triggers."
        )
    from eventscout.storage import load_pipeline

    pipeline = load_pipeline(model)
    if given_triggers and not pipeline.roles:
        raise EventscoutError(f"{model} knows no roles: train it on events that have arguments.")
    predicted = (
        pipeline.with_arguments(documents, for_annotators=for_annotators)
        if given_triggers
        else pipeline.predict((d.text for d in documents), for_annotators=for_annotators)
    )
    found = map(Document.with_events, documents, tracked(predicted, "predicting", len(documents)))
    sys.stdout.buffer.writelines(
        part.encode() for part in (page if kind == "html" else corpus_lines)(found)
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
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """List the clusters in a file, best first.

    Example: `eventscout discover my-model news.txt --clusters 10`
    """
    documents = read_documents(file, Options(text_field, labels_tag, encoding, text_per))
    from eventscout import discovery
    from eventscout.data.cluster import Quote
    from eventscout.storage import load_pipeline

    with stages() as progress:
        progress("finding clusters", 0, 1)
        pipeline = load_pipeline(model)
        listing = (
            discovery.assign_marked(pipeline, documents, clusters)
            if marked
            else discovery.discover(pipeline, documents)[:clusters]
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
                "more_of": cluster.more_of,
                "triggers": triggers,
                "mentions": spans,
            }
            print(json.dumps(line, ensure_ascii=False))
        document, event = max(mentions, key=lambda mention: mention[1].score or 0)
        example = str(Quote.of(document.text, event.start, event.end, width=30))
        name = f"More of {cluster.more_of}?" if cluster.more_of else cluster.name
        rows.append((cluster.id, name, len(mentions), ", ".join(triggers), example))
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
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Choose the unlabelled lines to label next, in the label stream's order.

    Example: `eventscout select my-model news.txt --count 100 > next.jsonl`
    """
    documents = read_documents(file, Options(text_field, labels_tag, encoding, text_per))
    pool = [document for document in documents if not document.is_annotated]
    done = [document.text for document in documents if document.is_annotated]
    if done and not pool:
        say(f"Every line of {file} is labelled, so its labels are ignored.")
        pool, done = documents, []
    from eventscout import selection
    from eventscout.storage import load_pipeline

    texts = [document.text for document in pool]
    doubts = tracked(
        (r.uncertainty for r in load_pipeline(model).analyse(texts)), "scoring", len(texts)
    )
    for index in selection.select(texts, doubts, count, done=done):
        print(pool[index].to_line())


@commands.command()
def evaluate(
    gold: File,
    predicted: File,
    as_json: AsJson = False,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Score predicted triggers and roles against gold ones. `New type` spans are not scored.

    Example: `eventscout evaluate test.jsonl predicted.jsonl`
    """
    from eventscout.data import metrics as evaluation

    sides = [
        read_documents(path, Options(text_field, labels_tag, encoding, text_per))
        for path in (gold, predicted)
    ]
    report = evaluation.evaluate(evaluation.pair_up(*sides))
    totals = {
        "identification": report.identification,
        "classification": report.classification,
        "overlap": report.overlap,
    } | ({"roles": report.roles} if report.by_role else {})
    if as_json:

        def figures(counts: dict[str, evaluation.Counts]) -> dict[str, object]:
            return {
                name: asdict(c) | {"precision": c.precision, "recall": c.recall, "f1": c.f1}
                for name, c in counts.items()
            }

        parts = {"types": figures(report.by_type), "by_role": figures(report.by_role)}
        print(json.dumps(figures(totals) | parts))
        return
    named = [
        *((name.capitalize(), counts) for name, counts in totals.items()),
        *report.by_type.items(),
        *((f"Role {name}", counts) for name, counts in report.by_role.items()),
    ]
    print_table(
        ("", "P", "R", "F1", "Gold"),
        [(name, c.precision, c.recall, c.f1, c.gold) for name, c in named],
    )


@commands.command()
def convert(
    file: File,
    to: Format = "jsonl",
    out: Out = None,
    split: Split = None,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Write any file that we read as corpus lines, or in another format.

    Example: `eventscout convert export.json --to spacy --split 80/10/10 --out corpus`
    """
    writer_for(to, out, split)(
        read_documents(file, Options(text_field, labels_tag, encoding, text_per))
    )
