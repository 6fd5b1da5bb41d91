"""The map of mentions, and search."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.errors import EventscoutError
from ls_backend.schema.plans import plan_promotion
from ls_backend.schema.scope import Selection
from ls_backend.workbench import exploring
from ls_backend.workbench.parts import last_action, lines_of, paged, propose, workspace
from ls_backend.workbench.type_pages import proposed_clusters

LONGEST_QUERY = 80
LINES_PER_SENSE = 8
TASKS_PER_PAGE = 150


def register(pages: Blueprint) -> None:
    @pages.get("/map")
    def map_page() -> str:
        return render_template("map.html")

    @pages.get("/map/drawing")
    def map_drawing() -> str:
        clusters = {
            cluster.id: cluster for cluster in proposed_clusters()[: exploring.MAPPED_CLUSTERS]
        }
        placed = exploring.place_mentions(workspace(), list(clusters))
        lines = lines_of([mention for mention, _, _ in placed])
        groups: dict[tuple[str, int | None], list[tuple[object, float, float]]] = {}
        for line, (mention, x, y) in zip(lines, placed, strict=True):
            if mention.cluster is None or mention.cluster in clusters:
                name = clusters[mention.cluster].name if mention.cluster else mention.type
                groups.setdefault((name, mention.cluster), []).append((line, x, y))
        return render_template(
            "map_drawing.html",
            groups=sorted(groups.items(), key=lambda g: (g[0][1] is not None, -len(g[1]))),
        )

    @pages.get("/search")
    def search() -> str:
        query = " ".join(request.args.get("q", "").split())
        if len(query) > LONGEST_QUERY:
            raise EventscoutError(
                f"Search for a word or a short phrase: {LONGEST_QUERY} characters at most."
            )
        page = paged(workspace().mirror.holding(query) if query else [], TASKS_PER_PAGE)
        senses = [
            (s, lines_of(s.mentions)) for s in exploring.find_senses(workspace(), page.items, query)
        ]
        return render_template(
            "search.html",
            query=query,
            page=page,
            senses=senses,
            first=LINES_PER_SENSE,
            last_action=last_action(),
        )

    @pages.post("/search")
    def make_type() -> ResponseReturnValue:
        query, ticked = request.args.get("q", ""), set(request.form.getlist("line"))
        listed = set(request.form["listed"].split())
        tasks = [int(task) for key in listed if (task := key.partition(":")[0]).isdecimal()]
        mentions = [m for m in exploring.mentions_in(workspace(), tasks, query) if m.key in listed]
        selection = Selection.of(mentions, ticked, seen=ticked)
        plan = plan_promotion(workspace(), None, selection, request.form["name"])
        return propose(
            plan,
            "Make the type" if plan.action.kind == "promote" else "Add to the type",
            url_for(".search", q=query),
        )
