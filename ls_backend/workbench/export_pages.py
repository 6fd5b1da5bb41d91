"""Downloads."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from eventscout.data.formats.writers.write import Format, write
from ls_backend.services.export import export_corpus, export_schema
from ls_backend.services.model_export import export_model
from ls_backend.services.quality import open_disputes
from ls_backend.studio.client import Studio
from ls_backend.workbench.parts import project

FILES = {kind: f"corpus.{kind}" for kind in get_args(Format)} | {
    "schema": "schema.json",
    "guidelines": "guidelines.md",
    "model": "model",
}
SHARES = 0.8, 0.1, 0.1


def register(pages: Blueprint, studio: Studio) -> None:
    @pages.get("/export")
    def export_page() -> ResponseReturnValue:
        kind = request.args.get("format", "")
        if kind not in FILES:
            left_out = {
                "disputed": len(open_disputes(project())),
                "unlinked": len(project().review.findings("unlinked")),
            }
            return render_template("export.html", left_out=left_out)
        with TemporaryDirectory(dir=project().folder, ignore_cleanup_errors=True) as folder:
            path = Path(folder, f"project-{project().studio_id}-{FILES[kind]}")
            if kind == "model":
                export_model(project(), path, with_examples="with_examples" in request.args)
            elif kind in ("schema", "guidelines"):
                path.write_bytes(export_schema(project(), studio, kind).encode())
            else:
                documents = export_corpus(
                    project(), studio, new_type="new_type" in request.args
                ).documents
                write(kind, documents, path, SHARES if "split" in request.args else ())
            if path.is_dir():
                path = Path(shutil.make_archive(str(path), "zip", folder, path.name))
            return send_file(path.open("rb"), as_attachment=True, download_name=path.name)
