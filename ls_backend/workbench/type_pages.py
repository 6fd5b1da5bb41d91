"""The list of proposed clusters and seen types, and the older tasks that may hold a new type."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Mention
from ls_backend.schema.history import actions_of, consumed_clusters, standing_actions
from ls_backend.schema.plans import plan_additions
from ls_backend.schema.scope import Selection
from ls_backend.teaching.verdicts import verdicts_by_task
from ls_backend.workbench.parts import last_action, lines_of, paged, propose, workspace

SMALLEST_LISTED = 4


def proposed_clusters() -> list[Cluster]:
    """Best first, each with its size in the whole project and not just in the training sample."""
    index, actions = workspace().index(), standing_actions(workspace())
    gone = consumed_clusters(actions)
    shaped = {
        number
        for action in actions
        if action.kind in ("split", "move", "join")
        for number in (action.cluster, action.target)
    }
    sizes = index.cluster_sizes()
    return [
        cluster.model_copy(update={"size": sizes[cluster.id]})
        for cluster in index.clusters()
        if cluster.id not in gone
        and sizes.get(cluster.id, 0) >= (1 if cluster.id in shaped else SMALLEST_LISTED)
    ]


def missing_mentions() -> dict[str, list[Mention]]:
    """By type: likely mentions, not yet judged, in tasks that were submitted without it."""
    own = workspace()
    judged = verdicts_by_task(own.backend, own.project, confirmed_only=True)
    added = {key for a in standing_actions(own) if a.kind == "add" for key in a.scope["spans"]}
    result: dict[str, list[Mention]] = {}
    for found in own.index().findings("missing"):
        refused = any(
            (v.start, v.type, v.accepted) == (found.start, found.type, False)
            for v in judged.get(found.task, ())
        )
        if not refused and found.mention.key not in added:
            result.setdefault(found.type, []).append(found.mention)
    return result


def register(pages: Blueprint) -> None:
    @pages.get("/")
    def types() -> str:
        index, actions = workspace().index(), actions_of(workspace())
        clusters, names = proposed_clusters(), workspace().config.types
        # Such a cluster holds what the model misses of a type, so the largest matter most.
        more = [cluster for cluster in clusters if cluster.more_of in names]
        return render_template(
            "types.html",
            page=paged([cluster for cluster in clusters if cluster.more_of not in names], 20),
            more=sorted(more, key=lambda cluster: -cluster.size),
            relabelled=index.fact("relabelled", {}),
            types=names,
            facts={name: index.fact(name, {}) for name in ("labelled", "silent", "unread")},
            promoted={a.name for a in actions if a.kind == "promote" and a.state == "applied"},
            coming=[a for a in actions if a.state in ("applying", "undoing")],
            pending=[action for action in actions if action.state == "pending"],
            missing=missing_mentions(),
        )

    @pages.get("/older")
    def older() -> str:
        name = request.args["type"]
        page = paged(missing_mentions().get(name, []), 50)
        return render_template(
            "older.html",
            name=name,
            page=page,
            lines=lines_of(page.items),
            last_action=last_action(),
            round=workspace().project.published,
        )

    @pages.post("/older")
    def add_to_older() -> ResponseReturnValue:
        name = request.args["type"]
        listed = request.form["listed"].split()
        ticked = request.form.getlist("line")
        found = workspace().reviewed_index(request.form.get("round", 0, int)).findings("missing")
        mentions = [own.mention for own in found if own.type == name and own.mention.key in listed]
        plan = plan_additions(workspace(), name, Selection.of(mentions, ticked, seen=listed))
        return propose(plan, "Add spans", url_for(".older", type=name))
