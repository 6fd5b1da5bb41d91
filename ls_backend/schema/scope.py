"""Which mentions an action speaks for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from eventscout.data.corpus import NEW_TYPE, Mention, span_key
from eventscout.data.names import name_key
from ls_backend.project.index import RoundIndex
from ls_backend.project.tasks import Annotation, Task
from ls_backend.store.tables import Action, Verdict
from ls_backend.studio.config import Config
from ls_backend.studio.regions import Json, Region

MOST_SEEDS = 200
Item = TypeVar("Item")
Found = tuple[Task, Annotation, Region]


@dataclass
class Selection:
    """A person's choice among some mentions, which are in order of centrality."""

    kept: list[Mention]
    dropped: list[Mention] = field(default_factory=list)
    seen: Collection[str] = ()
    """The keys of those that were on the person's screen."""

    @classmethod
    def of(
        cls, mentions: Sequence[Mention], ticked: Collection[str], seen: Collection[str]
    ) -> Self:
        kept = [mention for mention in mentions if mention.key in ticked]
        return cls(kept, [mention for mention in mentions if mention.key not in ticked], seen)

    def verdicts(self, name: str) -> list[Verdict]:
        """Those that were seen are confirmed. A sample of the others stands in for the rest."""
        return [
            verdict(mention, name, accepted=accepted, confirmed=confirmed)
            for mentions, accepted in ((self.kept, True), (self.dropped, False))
            for confirmed in (True, False)
            for mention in self._part(mentions, confirmed)
        ]

    def _part(self, mentions: Sequence[Mention], confirmed: bool) -> Sequence[Mention]:
        own = [mention for mention in mentions if (mention.key in self.seen) == confirmed]
        return own if confirmed else seeds_among(own)

    def pins(self, mentions: Sequence[Mention], cluster: int) -> list[Verdict]:
        """Verdicts that hold these mentions in one cluster from now on."""
        others = [mention for mention in mentions if mention.key not in self.seen]
        chosen = [*self._part(mentions, True), *others[:: len(others) // MOST_SEEDS + 1]]
        return [verdict(mention, NEW_TYPE, cluster=cluster) for mention in chosen]


def verdict(
    mention: Mention,
    name: str,
    *,
    accepted: bool = True,
    confirmed: bool = False,
    cluster: int | None = None,
) -> Verdict:
    return Verdict(
        task=mention.document,
        start=mention.start,
        end=mention.end,
        words=mention.words,
        type=name,
        accepted=accepted,
        confirmed=confirmed,
        cluster=cluster,
    )


def seeds_among(mentions: Sequence[Item]) -> Sequence[Item]:
    """From a cluster's mentions, most central first: an even sample without the outermost tenth."""
    return mentions[: len(mentions) - len(mentions) // 10 : len(mentions) // MOST_SEEDS + 1]


def submitted_regions(config: Config, tasks: Iterable[Task]) -> Iterator[Found]:
    for task in tasks:
        for annotation in task.submitted:
            for region in annotation.regions(task.text, config):
                yield task, annotation, region


def open_spans(config: Config, tasks: Iterable[Task]) -> list[Found]:
    return [found for found in submitted_regions(config, tasks) if found[2].event.type == NEW_TYPE]


def scope_of(
    selection: Selection, cluster: int | None, index: RoundIndex, spans: Sequence[Found]
) -> Json:
    """What `claims` needs to know, given the project's submitted `New type` spans.

    A word that is dropped wherever it occurs is dropped in later tasks too. A span still names the
    cluster that it was offered under, so one that has since moved to another is dropped as well.
    """
    keys = {span_key(task.id, r.event.start, r.event.end): r.event.cluster for task, _, r in spans}
    kept_words = {mention.words.lower() for mention in selection.kept}
    offered = {task.id for task, _, region in spans if cluster and region.event.cluster == cluster}
    moved = [m.key for m in index.of_tasks(offered) if m.cluster != cluster and m.key in keys]
    return {
        "spans": [mention.key for mention in selection.kept if mention.key in keys],
        "dropped_words": sorted({m.words.lower() for m in selection.dropped} - kept_words),
        "dropped": moved + [m.key for m in selection.dropped if m.words.lower() in kept_words],
    }


def claims(action: Action, found: Found) -> bool:
    """Whether the action relabels this submitted span."""
    task, annotation, region = found
    event, scope = region.event, action.scope
    if event.type != NEW_TYPE or action.kind not in ("promote", "merge", "name", "vote"):
        return False
    key, words = span_key(task.id, event.start, event.end), task.text[event.start : event.end]
    member = key in scope.get("spans", ()) or (
        action.cluster is not None
        and event.cluster == action.cluster
        and key not in scope.get("dropped", ())
        and words.lower() not in scope.get("dropped_words", ())
    )
    if not region.typed_name:
        return member and action.kind != "vote"
    is_source = (annotation.id, region.id) == (
        action.source.get("annotation"),
        action.source.get("region"),
    )
    return (is_source or member) and name_key(region.typed_name) == name_key(action.name)
