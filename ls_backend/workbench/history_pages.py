"""What was decided and when; undo; and requests that wait for approval."""

import time

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ls_backend.domain.decisions import Decision
from ls_backend.domain.history import answering, undoing
from ls_backend.services import deciding
from ls_backend.store.annotations import edit_counts
from ls_backend.workbench.parts import confirm, paged, project


def _decision(number: int) -> Decision:
    decisions = project().state.decisions
    return (
        decisions[number - 1]
        if 0 < number <= len(decisions)
        else abort(404, "The history has no such entry.")
    )


def register(pages: Blueprint) -> None:
    @pages.get("/history")
    def history_list() -> str:
        page = paged([own for own in reversed(project().state.decisions) if own.is_listed], 30)
        return render_template("history.html", page=page, edits=edit_counts(project()))

    @pages.post("/history/<int:number>/undo")
    def undo(number: int) -> ResponseReturnValue:
        decision = _decision(number)
        if "confirmed" not in request.form:
            undone = undoing(project().state, number, time.time())
            changes = [
                f"This later step is undone with it: {own.describe()}." for own in undone[1:]
            ]
            changes += (
                *deciding.preview(project(), undone),
                "The next round learns as though this had not happened.",
            )
            return confirm(
                f"Undo: {decision.describe()}", changes, "Undo", url_for(".history_list")
            )
        if decision.status != "undone":
            deciding.undo(project(), number)
        flash(f"Undoing: {decision.describe()}.")
        return redirect(url_for(".disputes" if "then" in request.form else ".history_list"), 303)

    @pages.post("/history/<int:number>/decide")
    def decide(number: int) -> ResponseReturnValue:
        asked, approved = _decision(number), request.form["do"] == "approve"
        if approved and "confirmed" not in request.form:
            decisions = answering(project().state, number, approved=True, now=time.time())
            changes = deciding.preview(project(), decisions)
            changes += [
                "To leave some mentions out, open the cluster and promote it there."
            ] * bool(asked.cluster)
            return confirm(
                decisions[-1].describe(planned=True), changes, "Approve", url_for(".types")
            )
        if asked.status != ("approved" if approved else "declined"):
            deciding.answer_request(project(), number, approved=approved)
        flash(f"{'Approved' if approved else 'Declined'}: {asked.describe()}.")
        return redirect(url_for(".types"), 303)

    @pages.post("/approval")
    def approval() -> ResponseReturnValue:
        project().update(needs_approval=request.form["needed"] == "yes")
        return redirect(url_for(".history_list"), 303)
