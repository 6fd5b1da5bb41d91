"""Seeds beside their projections, to accept or reject a page at a time."""

from collections import Counter, defaultdict

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.projection.parser import HOW_TO_GET_PARSER, has_parser
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.plans import plan_review
from ls_backend.services.projections import (
    newest_projections,
    unjudged_projections,
    verdict_on,
)
from ls_backend.workbench.parts import paged, pieces, project, propose

SEEDS_PER_PAGE = 12


def register(pages: Blueprint) -> None:
    @pages.get("/projections")
    def projections() -> str:
        number = newest_projections(project())
        found = unjudged_projections(project(), number)
        has_roles = number and parse_config(project().row.label_config).has_roles
        counts = Counter(own.event.type for own in found).most_common()
        name = request.args.get("type", "")
        name = name if name in dict(counts) or not counts else counts[0][0]
        by_seed = defaultdict(list)
        for own in sorted(found, key=lambda own: -(own.event.score or 0)):
            if own.event.type == name:
                by_seed[own.seed_task, own.seed.start].append(own)
        page = paged(list(by_seed.values()), SEEDS_PER_PAGE)
        listed = [own for group in page.items for own in group]
        texts = project().mirror.texts(t for own in listed for t in (own.task, own.seed_task))
        if listed:
            project().index(number).keep_for_review("projections")
        return render_template(
            "projections.html",
            counts=counts,
            name=name,
            page=page,
            listed=listed,
            pieces=lambda task, event: pieces(texts[task], event),
            round=number,
            last_action=project().state.last,
            notice=HOW_TO_GET_PARSER if has_roles and not has_parser() else "",
        )

    @pages.post("/projections")
    def review_projections() -> ResponseReturnValue:
        name, listed = request.form["type"], request.form["listed"].split()
        found = unjudged_projections(project(), request.form.get("round", 0, int))
        shown = [own for own in found if own.event.type == name and own.mention.key in listed]
        ticked = request.form.getlist("line")
        texts = project().mirror.texts(own.task for own in shown)
        verdicts = [
            verdict_on(
                own,
                texts[own.task],
                request.form.getlist("role"),
                accepted=own.mention.key in ticked,
            )
            for own in shown
        ]
        back = url_for(".projections", type=name)
        return propose(plan_review(project().state, name, verdicts), back, then=back)
