"""The map of mentions, and search."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.errors import EventscoutError
from ls_backend.domain.selection import Selection
from ls_backend.services import exploring
from ls_backend.services.listing import plan_from, proposed_clusters
from ls_backend.services.models import Models
from ls_backend.workbench.parts import lines_of, paged, project, propose

LONGEST_QUERY = 80
LINES_PER_SENSE = 8
TASKS_PER_PAGE = 150


def register(pages: Blueprint, models: Models) -> None:
    @pages.get("/map")
    def map_page() -> str:
        return render_template("map.html")

    @pages.get("/map/drawing")
    def map_drawing() -> str:
        clusters = {
            cluster.id: cluster
            for cluster in proposed_clusters(project())[: exploring.MAPPED_CLUSTERS]
        }
        placed = exploring.place_mentions(project(), models, list(clusters))
        lines = lines_of([mention for mention, _, _ in placed])
        groups: dict[tuple[str, int | None], list[tuple[object, float, float]]] = {}
        for line, (mention, x, y) in zip(lines, placed, strict=True):
            if mention.cluster is None or mention.cluster in clusters:
                name = (
                    clusters[mention.cluster].name
                    if mention.cluster
                    else project().state.label(mention.type)
                )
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
        page = paged(project().mirror.holding(query) if query else [], TASKS_PER_PAGE)
        senses = [
            (s, lines_of(s.mentions))
            for s in exploring.find_senses(project(), models, page.items, query)
        ]
        return render_template(
            "search.html",
            query=query,
            page=page,
            senses=senses,
            first=LINES_PER_SENSE,
            last_action=project().state.last,
        )

    @pages.post("/search")
    def make_type() -> ResponseReturnValue:
        query, ticked = request.args.get("q", ""), set(request.form.getlist("line"))
        listed = set(request.form["listed"].split())
        tasks = [int(task) for key in listed if (task := key.partition(":")[0]).isdecimal()]
        mentions = [m for m in exploring.mentions_in(project(), tasks, query) if m.key in listed]
        seen = ticked | (listed - set(" ".join(request.form.getlist("folded")).split()))
        selection = Selection.of(mentions, ticked, seen)
        return propose(
            plan_from(project(), request.form["name"], None, selection), url_for(".search", q=query)
        )
