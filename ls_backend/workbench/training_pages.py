"""Rounds and their figures, retraining and rollback."""

from collections import Counter
from dataclasses import dataclass

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.metrics import Counts
from eventscout.errors import EventscoutError
from ls_backend.domain.plans import plan_rollback
from ls_backend.services import deciding
from ls_backend.services.models import Models
from ls_backend.services.status import UP_TO_DATE
from ls_backend.store.jobs import FINETUNE, cancel_round, request_round
from ls_backend.store.rounds import find_round, round_numbers, rounds_of
from ls_backend.store.tables import Round
from ls_backend.workbench.parts import paged, project, propose, reviewed_index


@dataclass
class Row:
    round: Round
    counts: Counts
    outcomes: Counter[str]
    """What annotators did with this round's pre-labels."""
    is_kept: bool


def register(pages: Blueprint, models: Models) -> None:
    @pages.get("/status")
    def status() -> ResponseReturnValue:
        return g.status

    @pages.get("/training")
    def training() -> str:
        outcomes = {
            int(n): Counter(own) for n, own in project().review.fact("outcomes", {}).items()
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
            up_to_date=UP_TO_DATE,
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
