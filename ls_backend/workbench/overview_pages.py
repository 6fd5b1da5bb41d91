"""What needs doing, the proposed clusters, and the older tasks that may hold a new type."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ls_backend.domain.plans import plan_additions, plan_answer
from ls_backend.domain.selection import Selection
from ls_backend.services.listing import (
    labelled_counts,
    missing_mentions,
    proposed_clusters,
    schema_now,
)
from ls_backend.services.quality import FEWEST_TASKS, doubts_of, open_disputes
from ls_backend.workbench.parts import lines_of, paged, project, propose, reviewed_index


def register(pages: Blueprint) -> None:
    @pages.get("/")
    def types() -> str:
        index, state, clusters = project().index(), project().state, proposed_clusters(project())
        silent = [state.label(name) for name in index.fact("silent", [])]
        return render_template(
            "overview.html",
            page=paged([cluster for cluster in clusters if not cluster.more_of], 20),
            # Such a cluster holds what the model misses of a type, so the largest matter most.
            more=sorted((own for own in clusters if own.more_of), key=lambda own: -own.size),
            relabelled=project().review.fact("relabelled", {}),
            types=list(state.types),
            facts={
                "labelled": labelled_counts(project()),
                "silent": silent,
                "unread": index.fact("unread", 0),
            },
            promoted={name for name, own in state.types.items() if own.is_promoted},
            pending=[own for own in state.decisions if own.status == "pending"],
            disputes=len(open_disputes(project())),
            doubts=len(doubts_of(project(), "doubted")),
            unlinked=len(project().review.findings("unlinked")),
            undefined=[own.name for own in schema_now(project()).types if not own.definition],
            annotated=project().review.fact("annotated", 0),
            figures=project().assessment.fact("figures", None),
            fewest=FEWEST_TASKS,
            missing=missing_mentions(index, state),
        )

    @pages.post("/renamed")
    def answer_question() -> ResponseReturnValue:
        plan = plan_answer(project().state, request.form["old"], request.form["new"])
        return propose(plan, url_for(".types"))

    @pages.get("/older")
    def older() -> str:
        name = request.args["type"]
        page = paged(missing_mentions(project().index(), project().state).get(name, []), 50)
        return render_template(
            "older.html",
            name=name,
            page=page,
            lines=lines_of(page.items),
            last_action=project().state.last,
            round=project().serving,
        )

    @pages.post("/older")
    def add_to_older() -> ResponseReturnValue:
        name, listed, state = request.args["type"], request.form["listed"].split(), project().state
        found = missing_mentions(reviewed_index(request.form.get("round", 0, int)), state)
        mentions = [mention for mention in found.get(name, ()) if mention.key in listed]
        tasks = {task.id: task for task in project().mirror.tasks(own.document for own in mentions)}
        selection = Selection.of(mentions, request.form.getlist("line"), seen=listed)
        return propose(plan_additions(state, name, selection, tasks), url_for(".older", type=name))
