"""One cluster: its lines, a person's ticks, and the five things to do with them."""

from collections import Counter
from dataclasses import dataclass

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from eventscout.data.cluster import Cluster, by_turns
from eventscout.data.corpus import Mention
from eventscout.errors import EventscoutError
from ls_backend.domain import plans
from ls_backend.domain.history import Conflict
from ls_backend.domain.selection import Selection
from ls_backend.services.listing import (
    mentions_of,
    plan_from,
    proposed_clusters,
    with_present_names,
)
from ls_backend.store.index import MentionIndex
from ls_backend.store.rounds import free_cluster_id
from ls_backend.workbench.parts import lines_of, paged, project, propose, reviewed_index

CENTRAL, BORDERLINE = 24, 12


@dataclass
class Review:
    """A cluster as one round had it. The form carries the ticks from page to page."""

    round: int
    index: MentionIndex
    cluster: Cluster
    mentions: list[Mention]
    last_action: int
    seen: set[str]
    unticked: set[str]
    dropped_triggers: set[str]

    @classmethod
    def of(cls, cluster_id: int) -> "Review":
        form = request.form
        number = form.get("round", project().serving or 0, int)
        index = reviewed_index(number)
        cluster, mentions = (
            _cluster_in(index, cluster_id),
            mentions_of(index, project().state, cluster_id),
        )
        listed = set(form.get("listed", "").split())
        unticked = (set(form.get("unticked", "").split()) | listed) - set(form.getlist("line"))
        dropped = {m.trigger for m in mentions} - set(form.getlist("trigger")) if form else set()
        seen = set(form.get("seen", "").split()) | listed
        return cls(
            number,
            index,
            cluster,
            mentions,
            form.get("last_action", project().state.last, int),
            seen,
            unticked,
            dropped,
        )

    @property
    def selection(self) -> Selection:
        ticked = {m.key for m in self.mentions if m.trigger not in self.dropped_triggers}
        return Selection.of(self.mentions, ticked - self.unticked, self.seen)

    def plan(self, choice: str) -> plans.Plan:
        if choice == "promote":
            return plan_from(project(), request.form["name"], self.cluster, self.selection)
        if choice == "split":
            return plans.plan_split(self.cluster, self.selection, free_cluster_id(project()))
        if choice == "dismiss":
            return plans.plan_dismissal(self.cluster, self.selection)
        kind, _, target = request.form.get("into", "").partition(":")
        if kind == "type" and target in project().state.types:
            return plan_from(project(), target, self.cluster, self.selection)
        if kind != "cluster" or not target.isdecimal():
            raise EventscoutError("Choose the type or the cluster to merge into.")
        other = _cluster_in(self.index, int(target))
        return plans.plan_join(
            self.cluster, self.selection, other, mentions_of(self.index, project().state, other.id)
        )

    def render(self, number: int, problem: str = "") -> str:
        edge = len(self.mentions) - len(self.mentions) * BORDERLINE // (CENTRAL + BORDERLINE)
        core = self.mentions[:edge]
        central = paged(by_turns(core, [mention.trigger for mention in core]), CENTRAL, number)
        borderline = self.mentions[edge:][::-1][(central.number - 1) * BORDERLINE :][:BORDERLINE]
        known = {cluster.id for cluster in self.index.clusters()}
        return render_template(
            "cluster.html",
            review=self,
            page=central,
            central=lines_of(central.items),
            borderline=lines_of(borderline),
            triggers=Counter(mention.trigger for mention in self.mentions).most_common(),
            types=project().state.types,
            others=[
                c for c in proposed_clusters(project()) if c.id != self.cluster.id and c.id in known
            ],
            relabelled=project().review.fact("relabelled", {}),
            problem=problem,
        )


def _cluster_in(index: MentionIndex, cluster_id: int) -> Cluster:
    if taker := project().state.taken.get(cluster_id):
        lost = "Somebody got there first" if request.form else "It is no longer proposed"
        raise Conflict(f"{lost}: {taker.describe()}. Nothing was changed.")
    for cluster in index.clusters():
        if cluster.id == cluster_id:
            return with_present_names(cluster, project().state)
    raise NotFound(
        f"The published round has no cluster {cluster_id}. Its mentions may have joined another.",
    )


def register(pages: Blueprint) -> None:
    @pages.route("/clusters/<int(max=2147483647):cluster_id>", methods=["GET", "POST"])
    def cluster(cluster_id: int) -> ResponseReturnValue:
        review, choice = Review.of(cluster_id), request.form.get("do", "")
        if "turn" in request.form or choice not in ("promote", "merge", "split", "dismiss"):
            return review.render(request.form.get("turn", 1, int))
        try:
            plan = review.plan(choice)
        except Conflict:
            raise
        except EventscoutError as error:
            return review.render(request.form.get("page", 1, int), str(error)), 422
        return propose(plan)
