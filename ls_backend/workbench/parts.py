"""What several pages share: paging, lines in context, and the step from a plan to an action."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from flask import flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.cluster import Quote
from eventscout.data.corpus import Event, Mention
from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import Decision
from ls_backend.domain.history import check_unchallenged
from ls_backend.domain.plans import Plan
from ls_backend.services.deciding import preview, record
from ls_backend.store.index import MentionIndex
from ls_backend.store.projects import StoredProject

Item = TypeVar("Item")
CONTEXT = 90


def project() -> StoredProject:
    return g.project


@dataclass
class Page(Generic[Item]):
    items: Sequence[Item]
    number: int
    last: int
    total: int


def paged(items: Sequence[Item], size: int, number: int | None = None) -> Page[Item]:
    last = max(1, math.ceil(len(items) / size))
    number = min(max(number or request.args.get("page", 1, int), 1), last)
    return Page(items[(number - 1) * size : number * size], number, last, len(items))


@dataclass
class Line:
    mention: Mention
    quote: Quote


def lines_of(mentions: Sequence[Mention]) -> list[Line]:
    """A mention whose task has since been deleted or edited shows without its context."""
    texts = project().mirror.texts(mention.document for mention in mentions)
    lines = []
    for mention in mentions:
        quote = Quote.of(texts.get(mention.document, ""), mention.start, mention.end, CONTEXT)
        if quote.trigger != mention.words:
            quote = Quote(before="", trigger=mention.words, after=" (the task has changed)")
        lines.append(Line(mention, quote))
    return lines


@dataclass
class Piece:
    text: str
    role: str | None = None
    """Empty for the trigger; None for the words between."""


def pieces(text: str, event: Event, margin: int = 70) -> list[Piece]:
    """The text around an event, cut at its trigger and its arguments."""
    spans = [(a.start, a.end, a.role) for a in event.arguments if not a.overlaps(event)]
    spans = sorted([(event.start, event.end, ""), *spans])
    at = max(0, spans[0][0] - margin)
    result = [Piece("…")] if at else []
    for start, end, role in spans:
        if start >= at:
            result += [Piece(text[at:start]), Piece(text[start:end], role)]
            at = end
    return [*result, Piece(text[at : at + margin] + "…" * (at + margin < len(text)))]


def confirm(title: str, changes: Sequence[str], button: str, back: str | None = None) -> str:
    """A page that says what will change, and sends the same form again with `confirmed`."""
    fields = [(key, value) for key, value in request.form.items(multi=True) if key != "token"]
    return render_template(
        "confirm.html", title=title, changes=changes, button=button, fields=fields, back=back
    )


def propose(plan: Plan, back: str | None = None, *, then: str | None = None) -> ResponseReturnValue:
    """Show the plan, and record it once confirmed. If it has changed kind, show it again."""
    decision, last_seen = plan.decision, request.form.get("last_action", 0, int)
    if request.form.get("confirmed") != plan.button:
        check_unchallenged(project().state, decision, last_seen)
        changes = [*preview(project(), [decision]), *plan.remarks]
        return confirm(decision.describe(planned=True), changes, plan.button, back)
    record(project(), decision.but(request=_request_key()), last_seen)
    return _success(decision, then)


def repeated() -> ResponseReturnValue | None:
    """A form that is sent twice, as by a double click, has succeeded both times."""
    if "confirmed" not in request.form:
        return None
    project().reload()
    key = _request_key()
    return next(
        (_success(d) for d in project().state.decisions if d.request == key and d.stands), None
    )


def _request_key() -> str:
    sent = request.full_path, sorted(request.form.items(multi=True))
    return hashlib.blake2b(repr(sent).encode(), digest_size=12).hexdigest()


def _success(decision: Decision, then: str | None = None) -> ResponseReturnValue:
    is_waiting = (hold := project().hold) and hold.number != project().state.last
    follows = (
        "The model waits for Retrain"
        if is_waiting
        else "Label Studio follows with the round that is starting"
    )
    if (message := f"{decision.describe()}. {follows}.") not in (
        own for _, own in session.get("_flashes", ())
    ):
        flash(message)
    return redirect(then or url_for("workbench.project.types"), 303)


def reviewed_index(number: int) -> MentionIndex:
    index = project().index(number)
    if not index.exists:
        raise EventscoutError("That round is not kept. Nothing was changed: open the page again.")
    index.keep_for_review()
    return index
