"""The commands that run the backend, or act on a Label Studio project."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from eventscout.data.formats.read import read_documents
from eventscout.data.formats.schema import read_schema
from eventscout.data.formats.source import Options
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from ls_backend.cli.options import (
    Encoding,
    File,
    Labels,
    LabelsTag,
    Out,
    Per,
    Split,
    TextField,
    open_project,
    writer_for,
)
from ls_backend.display import say, stages
from ls_backend.logs import start_logging
from ls_backend.settings import DEFAULT_PORT, load_settings

commands = typer.Typer()

Project = Annotated[int, typer.Argument(min=1, help="The number in the project's address.")]


@commands.command()
def demo(
    data: Annotated[Path | None, typer.Option(help="Your own texts, labelled or not.")] = None,
    labels: Labels = None,
    folder: Annotated[
        Path | None,
        typer.Option(help="Where the demo keeps its work.", show_default="MODEL_DIR/demo"),
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="Label Studio's port.")] = 8080,
    backend_port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Start Label Studio and the backend on this machine, with a project ready to label.

    Ctrl-C stops both, and a second run resumes.

    Example: `eventscout demo --data news.txt --labels schema.json`
    """
    from ls_backend.demo.corpus import built_in
    from ls_backend.demo.run import run_demo

    documents = (
        read_documents(data, Options(text_field, labels_tag, encoding, text_per))
        if data
        else built_in()
    )
    folder = (folder or load_settings().model_dir / "demo").resolve()
    schema = read_schema(labels) if labels else Schema()
    run_demo(
        documents, schema, data.name if data else "Eventscout demo", folder, port, backend_port
    )


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    model: Annotated[
        Path | None, typer.Option(help="Serve only this model folder, at POST /extract.")
    ] = None,
) -> None:
    """Run the backend for every connected project, or serve one model.

    Example: `LABEL_STUDIO_URL=http://localhost:8080 LABEL_STUDIO_API_KEY=... eventscout serve`
    """
    settings = load_settings()
    start_logging(settings)
    if model:
        from ls_backend.server.lone_model import serve_model

        serve_model(settings, model, host, port)
    else:
        from ls_backend.server import app

        app.serve(settings, host, port)


@commands.command()
def worker(
    only: Annotated[
        Literal["round", "finetune"] | None,
        typer.Option("--queue", help="Take one kind of job only.", show_default="both"),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check the database and Redis, as a health check.")
    ] = False,
) -> None:
    """Run rounds from Redis, on any machine that shares the database and the model folder.

    Example: `REDIS_URL=redis://localhost:6379 eventscout worker --queue finetune`
    """
    from ls_backend.store.database import open_store
    from ls_backend.store.jobs import KINDS
    from ls_backend.studio.client import Studio
    from ls_backend.workers.child import keep_child_running

    settings = load_settings()
    if settings.redis_url is None:
        raise EventscoutError("Set REDIS_URL. Without it, `eventscout serve` runs rounds itself.")
    start_logging(settings)
    open_store(settings)  # A wrong setting fails here, in one line.
    Studio(settings).token()
    if check:
        from ls_backend.workers.on_redis import Line

        if all(obstacles := [Line(settings, kind).offer([]) for kind in KINDS]):
            raise EventscoutError(obstacles[0])
        return
    kinds = [only] if only else KINDS
    logging.getLogger(__name__).info("Waiting for jobs: %s", ", ".join(kinds))
    for thread in [keep_child_running(settings, kind) for kind in kinds]:
        thread.join()


@commands.command()
def connect(
    project: Project,
    labels: Labels = None,
    labels_tag: LabelsTag = None,
    roles: Annotated[
        bool, typer.Option("--roles", help="Add labels for arguments, such as Agent and Place.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
) -> None:
    """Wire a project to the running backend. Running it again changes nothing.

    Example: `eventscout connect 1 --labels schema.json`
    """
    from ls_backend.services.wiring import Wiring

    schema = read_schema(labels) if labels else None
    wiring = Wiring(load_settings(), project, labels_tag, roles=roles, schema=schema)
    if unread := wiring.unread():
        print(unread)
    broken = [link for link in wiring.links() if link.change]
    if not roles and not wiring.has_roles():
        print(f"To label roles as well, run `eventscout connect {project} --roles`.")
    if not broken:
        print(f"Project {project} is connected: nothing to change.")
        return
    print(f"Changes to project {project}:", *(f"- {link.change}" for link in broken), sep="\n")
    if dry_run or not (yes or not sys.stdin.isatty() or typer.confirm("Make them?", default=True)):
        return
    wiring.mend(broken)
    print(f"Connected. `eventscout doctor {project}` shows how its rounds go.")
    print(f"The workbench is at {wiring.workbench_url}")


@commands.command()
def doctor(project: Project) -> None:
    """Check every link between a project and the backend, in both directions.

    Example: `eventscout doctor 1`
    """
    from ls_backend.services.doctor import examine

    faults = 0
    for sound, finding in examine(load_settings(), project):
        print("ok  " if sound else "FAIL", finding, flush=True)
        faults += not sound
    if faults:
        raise EventscoutError(f"{faults} of the checks failed.")


@commands.command()
def undo(project: Project, name: Annotated[str, typer.Argument(help="A promoted type.")]) -> None:
    """Undo a promotion: restore the spans that it relabelled, and remove its label if unused.

    Example: `eventscout undo 1 Disaster`
    """
    from ls_backend.services.deciding import undo_promotion

    say("Waiting for any running round to end...")
    print(undo_promotion(*open_project(project), name))


@commands.command("import")
def import_file(
    project: Project,
    file: File,
    text_field: TextField = None,
    labels_tag: LabelsTag = None,
    encoding: Encoding = None,
    text_per: Per = None,
) -> None:
    """Load a file into a project. Labelled texts come in annotated, and missing labels are added.

    Example: `eventscout import 1 news.csv`
    """
    from ls_backend.services.importing import import_documents
    from ls_backend.studio.client import Studio

    documents = read_documents(file, Options(text_field, labels_tag, encoding, text_per))
    with stages() as progress:
        for line in import_documents(
            Studio(load_settings()), project, documents, partial(progress, "importing")
        ):
            print(line, flush=True)


@commands.command()
def export(
    project: Project,
    kind: Annotated[
        Literal["jsonl", "conll", "csv", "spacy", "hf", "brat", "schema", "guidelines", "model"],
        typer.Option("--format"),
    ] = "jsonl",
    out: Out = None,
    split: Split = None,
    new_type: Annotated[
        bool, typer.Option("--new-type", help="Include unnamed `New type` spans.")
    ] = False,
    with_examples: Annotated[
        bool,
        typer.Option("--with-examples", help="Keep passages of tasks in the model, as examples."),
    ] = False,
) -> None:
    """Write a project's reviewed corpus, its model, its schema, or guidelines for annotators.

    Example: `eventscout export 1 --format model --out my-model`
    """
    from ls_backend.services.export import export_corpus, export_schema
    from ls_backend.services.model_export import export_model

    if split and kind in ("model", "schema", "guidelines"):
        raise EventscoutError("Only a corpus can be split: drop --split.")
    remarks = []
    if kind == "model":
        if out is None:
            raise EventscoutError("A model is a folder: say where, with --out.")
        remarks = export_model(open_project(project)[0], out, with_examples=with_examples)
    elif kind in ("schema", "guidelines"):
        (out.write_bytes if out else sys.stdout.buffer.write)(
            export_schema(*open_project(project), kind).encode()
        )
    else:
        write = writer_for(kind, out, split)
        documents, remarks, _ = export_corpus(*open_project(project), new_type=new_type)
        write(documents)
    for remark in remarks:
        say(remark)
