"""One dispute a screen, to settle with one key."""

from collections.abc import Sequence

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.corpus import NEW_TYPE, Argument, Event
from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import Ruled
from ls_backend.domain.disputes import Dispute, plan_rulings
from ls_backend.domain.history import Conflict
from ls_backend.services import deciding, exploring
from ls_backend.services.models import Models
from ls_backend.services.quality import disputes_now, open_disputes
from ls_backend.store.annotations import records_of
from ls_backend.workbench.parts import pieces, project

CONTEXT = 240
MOST_LIKE = 500


def _dispute(key: str) -> Dispute | None:
    task = key.partition(":")[0]
    found = disputes_now(project(), [int(task)]) if task.isdecimal() and len(task) < 10 else ()
    return next((own for own in found if own.key == key), None)


def _names(dispute: Dispute) -> list[str]:
    return records_of(project(), ()).config.roles if dispute.trigger else [*project().state.types]


def _chosen(dispute: Dispute, choice: str) -> Sequence[Ruled]:
    if choice == "edit":
        if request.form["name"] not in _names(dispute):
            raise EventscoutError("Choose a label from the list.")
        return [dispute.edited(request.form["name"], request.form["words"])]
    if choice == "reject":
        return []
    if request.form["likeness"] != dispute.likeness or choice not in map(
        str, range(len(dispute.options))
    ):
        raise Conflict("An annotator has changed this since you opened it. Nothing was changed.")
    return dispute.options[int(choice)]


def register(pages: Blueprint, models: Models) -> None:
    @pages.get("/disputes")
    def disputes() -> str:
        listed = open_disputes(project())
        at = min(max(request.args.get("at", 0, int), 0), max(len(listed) - 1, 0))
        # Some may have been settled by annotators, or with another, since the last sync.
        found = ((n, _dispute(own.type)) for n, own in enumerate(listed[at : at + 20], at))
        at, dispute = next((own for own in found if own[1]), (at, None))
        if dispute is None:
            return render_template("dispute.html", dispute=None, total=len(listed))
        marks = Event(type=NEW_TYPE, start=dispute.span.start, end=dispute.span.end)
        if dispute.trigger:
            argument = Argument(role="?", start=marks.start, end=marks.end)
            marks = dispute.trigger.model_copy(update={"arguments": (argument,)})
        return render_template(
            "dispute.html",
            dispute=dispute,
            at=at,
            total=len(listed),
            pieces=pieces(dispute.text, marks, CONTEXT),
            people=project().review.fact("people", {}),
            like=min(
                sum(own.given == dispute.likeness and own.type != dispute.key for own in listed),
                MOST_LIKE,
            ),
            names=_names(dispute),
        )

    @pages.get("/disputes/model")
    def models_view() -> str:
        dispute = _dispute(request.args["key"])
        view = exploring.view_of(project(), models, dispute) if dispute else []
        return render_template("models_view.html", view=view, dispute=dispute)

    @pages.post("/disputes")
    def rule() -> ResponseReturnValue:
        last_seen = project().state.last
        if dispute := _dispute(request.form["key"]):
            like = [own.task for own in open_disputes(project()) if own.given == dispute.likeness]
            others = (
                disputes_now(project(), like[: MOST_LIKE + 1]) if "like" in request.form else ()
            )
            decision = plan_rulings(dispute, _chosen(dispute, request.form["do"]), others)
            flash(
                f"{decision.describe()}.", f"undo {deciding.record(project(), decision, last_seen)}"
            )
        else:
            flash("That dispute has been settled already.")
        return redirect(url_for(".disputes", at=request.form.get("at", 0, int)), 303)
