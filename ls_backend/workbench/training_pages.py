"""Rounds and their figures, retraining and rollback, and annotations worth a second look."""

from collections import Counter
from dataclasses import dataclass

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, select

from eventscout.data.metrics import Counts
from ls_backend.jobs.queue import FINETUNE, cancel_round, request_round
from ls_backend.schema.history import roll_back
from ls_backend.store.tables import Round
from ls_backend.workbench.parts import confirm, lines_of, paged, workspace

CURVE_POINTS = 60


@dataclass
class Row:
    round: Round
    counts: Counts
    outcomes: Counter[str]
    """What annotators did with this round's pre-labels."""
    is_kept: bool


def _rounds(*conditions: ColumnElement[bool]) -> list[Round]:
    """Newest first."""
    with workspace().backend.store() as session:
        query = select(Round).filter_by(project_id=workspace().project.id).where(*conditions)
        return list(session.scalars(query.order_by(Round.number.desc())))


def _numbers(*conditions: ColumnElement[bool]) -> list[int]:
    with workspace().backend.store() as session:
        query = select(Round.number).filter_by(project_id=workspace().project.id).where(*conditions)
        return list(session.scalars(query.order_by(Round.number.desc())))


def _curve(published: list[int]) -> list[tuple[int, Counts, int]]:
    """Annotated tasks, held-out counts and number, for a spread of rounds of different sizes."""
    points = {}
    for own in reversed(
        _rounds(Round.number.in_(published[:: len(published) // CURVE_POINTS + 1]))
    ):
        size, counts = own.figures["annotated"], Counts(**own.figures["classification"])
        if counts.gold:
            points[size] = size, counts, own.number
    return [points[size] for size in sorted(points)]


def register(pages: Blueprint) -> None:
    @pages.get("/status")
    def status() -> ResponseReturnValue:
        return g.status

    @pages.get("/training")
    def training() -> str:
        published, project = _numbers(Round.withheld.is_(None)), workspace().project
        newest = max(published, default=0)
        outcomes = {
            int(n): Counter(own)
            for n, own in workspace().index(newest).fact("outcomes", {}).items()
        }
        page = paged(_numbers(), 15)
        wanted = request.args.get("round", project.published, int)
        chosen = next(iter(_rounds(Round.number == abs(wanted or 0) % 2**31)), None)
        by_type = (
            {name: Counts(**own) for name, own in chosen.figures["by_type"].items()}
            if chosen
            else {}
        )
        return render_template(
            "training.html",
            page=page,
            rows=[
                Row(
                    own,
                    Counts(**own.figures["classification"]),
                    outcomes.get(own.number, Counter()),
                    workspace().index(own.number).exists,
                )
                for own in _rounds(Round.number.in_(page.items))
            ],
            curve=_curve(published),
            outcomes=sum(outcomes.values(), Counter()),
            chosen=chosen,
            is_tuned=workspace().backend.tuned_encoder(project) is not None,
            by_type=sorted(by_type.items(), key=lambda item: -item[1].gold),
        )

    @pages.post("/training/retrain")
    def retrain() -> ResponseReturnValue:
        workspace().update(held=None)
        request_round(workspace().backend.store, g.studio_id, forced=True, delay=0)
        return redirect(url_for(".training"), 303)

    @pages.post("/training/cancel")
    def cancel() -> ResponseReturnValue:
        cancel_round(workspace().backend.store, g.studio_id, waiting_too=True)
        return redirect(url_for(".training"), 303)

    @pages.post("/training/finetune")
    def finetune() -> ResponseReturnValue:
        store, choice = workspace().backend.store, request.form.get("do")
        if choice == "cancel":
            cancel_round(store, g.studio_id, kind=FINETUNE, waiting_too=True)
        elif choice == "drop":
            workspace().update_tuning(encoder=None, base=None)
            request_round(store, g.studio_id, delay=0)
        else:
            request_round(store, g.studio_id, kind=FINETUNE, delay=0)
        return redirect(url_for(".training"), 303)

    @pages.post("/training/<int(max=2147483647):number>/roll-back")
    def rollback(number: int) -> ResponseReturnValue:
        if "confirmed" in request.form:
            roll_back(workspace(), number)
            flash(f"Pre-labels now come from round {number}.")
            return redirect(url_for(".training"), 303)
        known = workspace().reviewed_index(number).fact("types", [])
        changes = [
            (
                f"Pre-labels and proposed clusters will come from round {number}. No "
                "annotation changes."
            ),
            "Later rounds will not be published until you press Retrain, or the types change.",
        ]
        if unknown := [name for name in workspace().config.types if name not in known]:
            changes.append(
                f"That round does not know {', '.join(unknown)}, and will not pre-label them."
            )
        return confirm(f"Roll back to round {number}", changes, "Roll back", url_for(".training"))

    @pages.get("/second-look")
    def second_look() -> str:
        kind = "disputed" if request.args.get("kind") == "disputed" else "doubted"
        found = {own: workspace().index().findings(own) for own in ("doubted", "disputed")}
        page = paged(found[kind], 40)
        lines = lines_of([finding.mention for finding in page.items])
        totals = {own: len(findings) for own, findings in found.items()}
        return render_template(
            "second_look.html",
            kind=kind,
            totals=totals,
            page=page,
            rows=list(zip(page.items, lines, strict=True)),
        )
