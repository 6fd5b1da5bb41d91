"""Rounds and their figures, retraining and rollback, and annotations worth a second look."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.metrics import Counts
from eventscout.errors import EventscoutError
from ls_backend.domain.plans import plan_rollback
from ls_backend.services import deciding
from ls_backend.services.models import Models
from ls_backend.store.jobs import FINETUNE, cancel_round, request_round
from ls_backend.store.rounds import find_round, round_numbers, rounds_of
from ls_backend.store.tables import Round
from ls_backend.workbench.parts import lines_of, paged, project, propose, reviewed_index

CURVE_POINTS = 60


@dataclass
class Row:
    round: Round
    counts: Counts
    outcomes: Counter[str]
    """What annotators did with this round's pre-labels."""
    is_kept: bool


def _curve(published: Sequence[int]) -> list[tuple[int, Counts, int]]:
    """Annotated tasks, held-out counts and number, for a spread of rounds of different sizes."""
    points = {}
    for own in reversed(rounds_of(project(), published[:: len(published) // CURVE_POINTS + 1])):
        size, counts = own.figures["annotated"], Counts(**own.figures["classification"])
        if counts.gold:
            points[size] = size, counts, own.number
    return [points[size] for size in sorted(points)]


def register(pages: Blueprint, models: Models) -> None:
    @pages.get("/status")
    def status() -> ResponseReturnValue:
        return g.status

    @pages.get("/training")
    def training() -> str:
        published = round_numbers(project(), published_only=True)
        newest = max(published, default=0)
        outcomes = {
            int(n): Counter(own) for n, own in project().index(newest).fact("outcomes", {}).items()
        }
        page = paged(round_numbers(project()), 15)
        wanted = request.args.get("round", project().serving, int)
        chosen = find_round(project(), abs(wanted or 0) % 2**31)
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
                    project().index(own.number).exists,
                )
                for own in rounds_of(project(), page.items)
            ],
            curve=_curve(published),
            outcomes=sum(outcomes.values(), Counter()),
            chosen=chosen,
            is_tuned=models.tuned_encoder(project()) is not None,
            by_type=sorted(by_type.items(), key=lambda item: -item[1].gold),
        )

    @pages.post("/training/retrain")
    def retrain() -> ResponseReturnValue:
        deciding.retrain(project())
        return redirect(url_for(".training"), 303)

    @pages.post("/training/cancel")
    def cancel() -> ResponseReturnValue:
        cancel_round(project().store, g.studio_id, waiting_too=True)
        return redirect(url_for(".training"), 303)

    @pages.post("/training/finetune")
    def finetune() -> ResponseReturnValue:
        store, choice = project().store, request.form.get("do")
        if choice == "cancel":
            cancel_round(store, g.studio_id, kind=FINETUNE, waiting_too=True)
        elif choice == "drop":
            project().update_tuning(encoder=None, base=None)
            request_round(store, g.studio_id, delay=0)
        else:
            request_round(store, g.studio_id, kind=FINETUNE, delay=0)
        return redirect(url_for(".training"), 303)

    @pages.post("/training/<int(max=2147483647):number>/roll-back")
    def rollback(number: int) -> ResponseReturnValue:
        state, row = project().state, find_round(project(), number)
        if row is None or number == project().serving:
            raise EventscoutError(f"Round {number} is already published, or is no longer kept.")
        known = [
            state.label(name, row.finished_at) for name in reviewed_index(number).fact("types", [])
        ]
        plan = plan_rollback(state, number, project().row.published or 0, known)
        return propose(plan, url_for(".training"), then=url_for(".training"))

    @pages.get("/second-look")
    def second_look() -> str:
        kind = request.args.get("kind", "")
        found = {
            own: project().index().findings(own) for own in ("doubted", "disputed", "unlinked")
        }
        kind = kind if kind in found else "doubted"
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
