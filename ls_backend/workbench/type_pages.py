"""The schema: its types and roles, and every change to them."""

from collections import Counter
from collections.abc import Mapping

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.cluster import by_turns
from eventscout.data.names import check_name
from eventscout.data.schema import EventType
from eventscout.errors import EventscoutError
from ls_backend.domain import schema_plans
from ls_backend.domain.label_config.schema import schema_of
from ls_backend.domain.plans import Plan
from ls_backend.domain.records import Records
from ls_backend.domain.state import SeenType
from ls_backend.services import exploring
from ls_backend.services.listing import labelled_counts, mentions_of_type, tasks_with
from ls_backend.services.models import Models
from ls_backend.services.quality import mentions_left
from ls_backend.store.annotations import records_of
from ls_backend.store.rounds import last_round
from ls_backend.workbench.parts import lines_of, paged, project, propose

LINES, LINES_TO_SORT, MATCHES = 25, 200, 15


def _records() -> Records:
    if not project().row.label_config:
        raise EventscoutError(
            "The first round has not read the project yet. Try again in a moment."
        )
    return records_of(project(), ())


def _type(number: int) -> SeenType:
    own = project().state.by_id.get(number)
    return own if own and own.fate == "present" else abort(404, "The project has no such type now.")


def _described(fields: Mapping[str, str], name: str) -> EventType:
    return schema_plans.described(
        name,
        *(fields.get(key, "") for key in ("definition", "examples", "counter_examples", "roles")),
    )


def _plan(own: SeenType, choice: str) -> Plan:
    records, name = _records(), request.form.get("name", "")
    if choice == "rename":
        return schema_plans.plan_rename(records, own, name)
    if choice == "merge":
        return schema_plans.plan_type_merge(records, own, request.form.get("into", ""))
    if choice == "retire":
        return schema_plans.plan_retirement(records, own)
    return schema_plans.plan_description(records, own, _described(request.form, own.name))


def _render(own: SeenType, problem: str = "") -> str:
    state, figures = project().state, project().assessment.fact("figures", {})
    mentions = mentions_of_type(project().review, state, own)
    page = paged(by_turns(mentions, [mention.trigger for mention in mentions]), LINES)
    guesses = mentions_of_type(project().index(), state, own)
    confusions = figures.get("confusions", {}).get(own.name, {})
    return render_template(
        "type.html",
        own=own,
        description=schema_plans.description_of(_records(), own),
        page=page,
        lines=lines_of(page.items),
        guesses=lines_of(guesses[:: len(guesses) // 8 + 1]),
        triggers=Counter(mention.trigger for mention in mentions).most_common(20),
        scores=figures.get("types", {}).get(own.name),
        agreement=project().review.fact("agreement", {}).get("types", {}).get(own.name),
        confused=[
            (state.types[n], times)
            for n, times in Counter(confusions).most_common(5)
            if n in state.types
        ],
        left=mentions_left(project()).get(own.name),
        used_roles=Counter(project().review.fact("roles", {}).get(own.name)).most_common(),
        problem=problem,
    )


def register(pages: Blueprint, models: Models) -> None:
    @pages.get("/types")
    def schema() -> str:
        records = _records()
        return render_template(
            "schema.html",
            types=schema_of(records.config, records.state.types).types,
            roles=records.config.roles,
            sizes=labelled_counts(project()),
            scores=project().assessment.fact("figures", {}).get("types", {}),
        )

    @pages.post("/types")
    def add_type() -> ResponseReturnValue:
        plan = schema_plans.plan_creation(
            _records(), _described(request.form, request.form["name"])
        )
        return propose(plan, url_for(".schema"), then=url_for(".schema"))

    @pages.get("/types/matches")
    def matches() -> str:
        new = _described(request.args, check_name(request.args.get("name", "")))
        found, read = exploring.matches_of(project(), models, new)
        return render_template(
            "matches.html", lines=lines_of(found[:MATCHES]), found=len(found), read=read
        )

    @pages.post("/roles")
    def change_role() -> ResponseReturnValue:
        plan = schema_plans.plan_role_change(_records(), request.form["old"], request.form["name"])
        return propose(plan, url_for(".schema"), then=url_for(".schema"))

    @pages.route("/types/<int(max=2147483647):number>", methods=["GET", "POST"])
    def type_page(number: int) -> ResponseReturnValue:
        own, here = _type(number), url_for(".type_page", number=number)
        if not (choice := request.form.get("do")):
            return _render(own)
        try:
            plan = _plan(own, choice)
        except EventscoutError as error:
            return _render(own, str(error)), 422
        return propose(
            plan, here, then=url_for(".schema") if choice in ("merge", "retire") else here
        )

    @pages.get("/types/<int(max=2147483647):number>/split")
    def split_page(number: int) -> str:
        own = _type(number)
        mentions = sorted(
            mentions_of_type(project().review, project().state, own), key=lambda m: m.trigger
        )
        page, by_sense = paged(mentions, LINES_TO_SORT), request.args.get("by") == "sense"
        groups = (
            exploring.senses_of(project(), models, page.items)
            if by_sense
            else [exploring.Sense([*page.items], [])]
        )
        return render_template(
            "split.html",
            own=own,
            page=page,
            by_sense=by_sense,
            triggers=Counter(mention.trigger for mention in mentions).most_common(),
            groups=[(sense, lines_of(sense.mentions)) for sense in groups],
        )

    @pages.post("/types/<int(max=2147483647):number>/split")
    def split_type(number: int) -> ResponseReturnValue:
        own, records = _type(number), records_of(project())
        tasks = tasks_with(project(), records, own)
        choice = {"triggers": request.form.getlist("trigger"), "keys": request.form.getlist("line")}
        plan = schema_plans.plan_type_split(
            records, own, request.form["name"], tasks, last_round=last_round(project()), **choice
        )
        return propose(plan, url_for(".split_page", number=number), then=url_for(".schema"))
