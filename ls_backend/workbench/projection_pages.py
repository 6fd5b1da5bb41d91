"""Seeds beside their projections, to accept or reject a page at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.corpus import Event
from eventscout.projection.parser import HOW_TO_GET_PARSER, has_parser
from ls_backend.rounds.projections import Projection, digest_of, newest_projections, projections_of
from ls_backend.schema.plans import plan_review
from ls_backend.teaching.verdicts import verdicts_by_task
from ls_backend.workbench.parts import last_action, paged, propose, workspace

SEEDS_PER_PAGE = 12
MARGIN = 70


@dataclass
class Piece:
    text: str
    role: str | None = None
    """Empty for the trigger; None for the words between."""


def pieces(text: str, event: Event) -> list[Piece]:
    """The text around an event, cut at its trigger and its arguments."""
    spans = [(a.start, a.end, a.role) for a in event.arguments if not a.overlaps(event)]
    spans = sorted([(event.start, event.end, ""), *spans])
    at = max(0, spans[0][0] - MARGIN)
    result = [Piece("…")] if at else []
    for start, end, role in spans:
        if start >= at:
            result += [Piece(text[at:start]), Piece(text[start:end], role)]
            at = end
    return [*result, Piece(text[at : at + MARGIN] + "…" * (at + MARGIN < len(text)))]


def _unjudged(projections: Sequence[Projection]) -> list[Projection]:
    """Without those that a lead has judged, or whose task was submitted or edited, since."""
    own, types = workspace(), workspace().config.types
    judged = verdicts_by_task(own.backend, own.project, confirmed_only=True)
    texts = own.mirror.texts(task for p in projections for task in (p.task, p.seed_task))
    submitted = own.mirror.annotated()
    return [
        p
        for p in projections
        if p.event.type in types
        and p.task not in submitted
        and p.digest == digest_of(texts.get(p.seed_task, ""), texts.get(p.task, ""))
        and not any(
            v.start == p.event.start and (v.accepted or v.type == p.event.type)
            for v in judged.get(p.task, ())
        )
    ]


def register(pages: Blueprint) -> None:
    @pages.get("/projections")
    def projections() -> str:
        number, found = newest_projections(workspace())
        found = _unjudged(found)
        counts = Counter(own.event.type for own in found).most_common()
        name = request.args.get("type", "")
        name = name if name in dict(counts) or not counts else counts[0][0]
        by_seed = defaultdict(list)
        for own in sorted(found, key=lambda own: -(own.event.score or 0)):
            if own.event.type == name:
                by_seed[own.seed_task, own.seed.start].append(own)
        page = paged(list(by_seed.values()), SEEDS_PER_PAGE)
        listed = [own for group in page.items for own in group]
        texts = workspace().mirror.texts(t for own in listed for t in (own.task, own.seed_task))
        if listed:
            workspace().index(number).keep_for_review("projections")
        return render_template(
            "projections.html",
            counts=counts,
            name=name,
            page=page,
            listed=listed,
            pieces=lambda task, event: pieces(texts[task], event),
            round=number,
            last_action=last_action(),
            notice=HOW_TO_GET_PARSER if workspace().config.has_roles and not has_parser() else "",
        )

    @pages.post("/projections")
    def review_projections() -> ResponseReturnValue:
        name, listed = request.form["type"], request.form["listed"].split()
        found = _unjudged(projections_of(workspace(), request.form.get("round", 0, int)))
        shown = [own for own in found if own.event.type == name and own.mention.key in listed]
        ticked = request.form.getlist("line")
        plan = plan_review(
            workspace(),
            name,
            [own for own in shown if own.mention.key in ticked],
            [own for own in shown if own.mention.key not in ticked],
        )
        back = url_for(".projections", type=name)
        return propose(plan, "Save the review", back, then=back)
