"""What several pages share: paging, lines in context, and the step from a plan to an action."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.cluster import Quote
from eventscout.data.corpus import Mention
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import actions_of, describe
from ls_backend.schema.plans import Plan
from ls_backend.schema.recording import check_unchallenged, record

Item = TypeVar("Item")
CONTEXT = 90


def workspace() -> Workspace:
    return g.workspace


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
    texts = workspace().mirror.texts(mention.document for mention in mentions)
    lines = []
    for mention in mentions:
        quote = Quote.of(texts.get(mention.document, ""), mention.start, mention.end, CONTEXT)
        if quote.trigger != mention.words:
            quote = Quote(before="", trigger=mention.words, after=" (the task has changed)")
        lines.append(Line(mention, quote))
    return lines


def last_action() -> int:
    return max((action.id for action in actions_of(workspace())), default=0)


def confirm(title: str, changes: Sequence[str], button: str, back: str | None = None) -> str:
    """A page that says what will change, and sends the same form again with `confirmed`."""
    fields = [(key, value) for key, value in request.form.items(multi=True) if key != "token"]
    return render_template(
        "confirm.html", title=title, changes=changes, button=button, fields=fields, back=back
    )


def propose(
    plan: Plan, button: str, back: str | None = None, *, then: str | None = None
) -> ResponseReturnValue:
    """Show the plan, and record it once confirmed. If it has changed kind, show it again."""
    last_seen = request.form.get("last_action", 0, int)
    if request.form.get("confirmed") != button:
        check_unchallenged(workspace(), plan.action, last_seen)
        return confirm(describe(plan.action, planned=True), plan.changes, button, back)
    action = record(workspace(), plan, last_seen)
    flash(f"{describe(action)}. Label Studio follows with the round that is starting.")
    return redirect(then or url_for(".types"), 303)
