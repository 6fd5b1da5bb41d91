"""One cluster: its lines, a person's ticks, and the five things to do with them."""

from collections import Counter
from dataclasses import dataclass

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from eventscout.data.cluster import Cluster, by_turns
from eventscout.data.corpus import Mention
from eventscout.errors import EventscoutError
from ls_backend.project.index import RoundIndex
from ls_backend.schema import plans
from ls_backend.schema.history import consumed_clusters, describe, standing_actions
from ls_backend.schema.recording import Conflict
from ls_backend.schema.scope import Selection
from ls_backend.workbench.parts import last_action, lines_of, paged, propose, workspace
from ls_backend.workbench.type_pages import proposed_clusters

CENTRAL, BORDERLINE = 24, 12
BUTTONS = {
    "promote": "Promote",
    "merge": "Merge",
    "join": "Merge",
    "move": "Move",
    "split": "Split",
    "dismiss": "Dismiss",
}


@dataclass
class Review:
    """A cluster as one round had it. The form carries the ticks from page to page."""

    round: int
    index: RoundIndex
    cluster: Cluster
    mentions: list[Mention]
    last_action: int
    seen: set[str]
    unticked: set[str]
    dropped_triggers: set[str]

    @classmethod
    def of(cls, cluster_id: int) -> "Review":
        form = request.form
        number = form.get("round", workspace().project.published or 0, int)
        index = workspace().reviewed_index(number)
        cluster, mentions = _cluster_in(index, cluster_id), index.of_cluster(cluster_id)
        listed = set(form.get("listed", "").split())
        unticked = (set(form.get("unticked", "").split()) | listed) - set(form.getlist("line"))
        dropped = {m.trigger for m in mentions} - set(form.getlist("trigger")) if form else set()
        seen = set(form.get("seen", "").split()) | listed
        return cls(
            number,
            index,
            cluster,
            mentions,
            form.get("last_action", last_action(), int),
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
            return plans.plan_promotion(
                workspace(), self.cluster, self.selection, request.form["name"]
            )
        if choice == "split":
            return plans.plan_split(self.cluster, self.selection)
        if choice == "dismiss":
            return plans.plan_dismissal(self.cluster, self.selection)
        kind, _, target = request.form.get("into", "").partition(":")
        if kind == "type":
            return plans.plan_merge(workspace(), self.cluster, self.selection, target)
        if not target.isdecimal():
            raise EventscoutError("Choose the type or the cluster to merge into.")
        other = _cluster_in(self.index, int(target))
        return plans.plan_join(self.cluster, self.selection, other, self.index.of_cluster(other.id))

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
            types=workspace().config.types,
            others=[c for c in proposed_clusters() if c.id != self.cluster.id and c.id in known],
            relabelled=self.index.fact("relabelled", {}),
            problem=problem,
        )


def _cluster_in(index: RoundIndex, cluster_id: int) -> Cluster:
    if action := consumed_clusters(standing_actions(workspace())).get(cluster_id):
        lost = "Somebody got there first" if request.form else "It is no longer proposed"
        raise Conflict(f"{lost}: {describe(action)}. Nothing was changed.")
    for cluster in index.clusters():
        if cluster.id == cluster_id:
            return cluster
    raise NotFound(
        f"The published round has no cluster {cluster_id}. Its mentions may have joined another.",
    )


def register(pages: Blueprint) -> None:
    @pages.route("/clusters/<int(max=2147483647):cluster_id>", methods=["GET", "POST"])
    def cluster(cluster_id: int) -> ResponseReturnValue:
        review, choice = Review.of(cluster_id), request.form.get("do", "")
        if "turn" in request.form or choice not in BUTTONS:
            return review.render(request.form.get("turn", 1, int))
        try:
            plan = review.plan(choice)
        except Conflict:
            raise
        except EventscoutError as error:
            return review.render(request.form.get("page", 1, int), str(error)), 422
        return propose(plan, BUTTONS[plan.action.kind])
