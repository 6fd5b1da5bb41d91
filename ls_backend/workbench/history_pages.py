"""What was done and when; undo; requests that wait for approval; export."""

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from ls_backend.export import export
from ls_backend.phrasing import count
from ls_backend.schema import history
from ls_backend.store.tables import Action, Edit
from ls_backend.workbench.parts import confirm, paged, workspace

FILES = {
    "jsonl": ("corpus.jsonl", "application/jsonl"),
    "conll": ("corpus.conll", "text/plain"),
    "csv": ("corpus.csv", "text/csv"),
    "schema": ("schema.json", "application/json"),
}


def _action(action_id: int) -> Action:
    found = next((a for a in history.actions_of(workspace()) if a.id == action_id), None)
    return found or abort(404, "The history has no such entry.")


def _edit_counts() -> dict[tuple[int, str], int]:
    query = (
        select(Edit.action_id, Edit.state, func.count())
        .join(Action)
        .filter_by(project_id=workspace().project.id)
    )
    with workspace().backend.store() as session:
        return {
            (action, state): n
            for action, state, n in session.execute(query.group_by(Edit.action_id, Edit.state))
        }


def _undo_changes(action: Action) -> list[str]:
    chosen, counts = history.undone_with(workspace(), action), _edit_counts()
    changes = [
        f"This later step is undone with it: {history.describe(other)}." for other in chosen[:-1]
    ]
    if spans := sum(counts.get((own.id, "made"), 0) for own in chosen):
        changes.append(
            f"{count(spans, 'span')} in submitted tasks will be as before, except any that "
            "somebody has edited since."
        )
    if action.kind == "promote":
        changes.append(
            f"The label “{action.name}” leaves the config, unless annotations still use it."
        )
    if action.kind == "rollback":
        return ["New rounds will be published again."]
    return [*changes, "The next round learns as though this had not happened."]


def register(pages: Blueprint) -> None:
    @pages.get("/history")
    def history_list() -> str:
        page = paged(history.actions_of(workspace())[::-1], 30)
        return render_template("history.html", page=page, edits=_edit_counts())

    @pages.post("/history/<int:action_id>/undo")
    def undo(action_id: int) -> ResponseReturnValue:
        action = _action(action_id)
        if "confirmed" not in request.form:
            title = f"Undo: {history.describe(action)}"
            return confirm(title, _undo_changes(action), "Undo", url_for(".history_list"))
        history.request_undo(workspace(), action)
        history.start_round_now(workspace())
        flash(f"Undoing: {history.describe(action)}.")
        return redirect(url_for(".history_list"), 303)

    @pages.post("/history/<int:action_id>/decide")
    def decide(action_id: int) -> ResponseReturnValue:
        action, approved = _action(action_id), request.form["do"] == "approve"
        if approved and "confirmed" not in request.form:
            changes = [
                f"The label “{action.name}” joins the labelling config.",
                (
                    "The named span, and its cluster's New type spans in submitted tasks, will "
                    "be relabelled."
                ),
                (
                    "The cluster's mentions will teach the type. To leave some out, open the "
                    "cluster and promote it there."
                ),
            ]
            return confirm(
                history.describe(action, planned=True), changes, "Approve", url_for(".types")
            )
        history.decide(workspace(), action, approved=approved)
        flash(f"{'Approved' if approved else 'Declined'}: {history.describe(action)}.")
        return redirect(url_for(".types"), 303)

    @pages.post("/approval")
    def approval() -> ResponseReturnValue:
        workspace().update(needs_approval=request.form["needed"] == "yes")
        return redirect(url_for(".history_list"), 303)

    @pages.get("/export")
    def export_page() -> ResponseReturnValue:
        kind = request.args.get("format")
        if kind not in FILES:
            return render_template("export.html")
        name, media = FILES[kind]
        response = Response(
            export(workspace(), kind, new_type="new_type" in request.args), mimetype=media
        )
        response.headers.set(
            "Content-Disposition",
            "attachment",
            filename=f"project-{workspace().project.studio_id}-{name}",
        )
        return response
