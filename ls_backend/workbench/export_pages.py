"""Downloads."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from ls_backend.services.export import export
from ls_backend.services.quality import open_disputes
from ls_backend.studio.client import Studio
from ls_backend.workbench.parts import project

FILES = {
    "jsonl": ("corpus.jsonl", "application/jsonl"),
    "conll": ("corpus.conll", "text/plain"),
    "csv": ("corpus.csv", "text/csv"),
    "schema": ("schema.json", "application/json"),
    "guidelines": ("guidelines.md", "text/markdown"),
}


def register(pages: Blueprint, studio: Studio) -> None:
    @pages.get("/export")
    def export_page() -> ResponseReturnValue:
        kind = request.args.get("format")
        if kind not in FILES:
            left_out = {
                "disputed": len(open_disputes(project())),
                "unlinked": len(project().review.findings("unlinked")),
            }
            return render_template("export.html", left_out=left_out)
        name, media = FILES[kind]
        response = Response(
            export(project(), studio, kind, new_type="new_type" in request.args).parts,
            mimetype=media,
        )
        response.headers.set(
            "Content-Disposition", "attachment", filename=f"project-{project().studio_id}-{name}"
        )
        return response
