"""What the last round found, less what people have decided since."""

from collections import Counter, defaultdict

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Mention
from eventscout.data.schema import Schema
from ls_backend.domain.label_config.schema import schema_of
from ls_backend.domain.plans import Plan, plan_adoption
from ls_backend.domain.records import Records
from ls_backend.domain.selection import Selection, draft_examples, open_spans
from ls_backend.domain.state import ProjectState, SeenType
from ls_backend.domain.tasks import Task
from ls_backend.store.annotations import records_of
from ls_backend.store.index import MentionIndex
from ls_backend.store.projects import StoredProject

SMALLEST_LISTED = 4


def proposed_clusters(project: StoredProject) -> list[Cluster]:
    """Best first, each with its size in the whole project and not just in the training sample."""
    index, state, sizes = project.index(), project.state, Counter[int]()
    for cluster, size in index.cluster_sizes().items():
        sizes[state.successor(cluster)] += size
    return [
        with_present_names(cluster, state).model_copy(update={"size": sizes[cluster.id]})
        for cluster in index.clusters()
        if cluster.id not in state.taken
        and sizes[cluster.id] >= (1 if cluster.id in state.shaped else SMALLEST_LISTED)
    ]


def with_present_names(cluster: Cluster, state: ProjectState) -> Cluster:
    names = {key: state.label(getattr(cluster, key) or "") for key in ("more_of", "nearest_type")}
    return cluster.model_copy(
        update={k: name if name in state.types else None for k, name in names.items()}
    )


def mentions_of(index: MentionIndex, state: ProjectState, cluster: int) -> list[Mention]:
    """With those of the clusters that have joined it since the round."""
    parts = sorted(
        {cluster, *(own for own in state.taken if state.successor(own) == cluster)},
        key=cluster.__ne__,
    )
    return [mention for part in parts for mention in index.of_cluster(part)]


def missing_mentions(index: MentionIndex, state: ProjectState) -> dict[str, list[Mention]]:
    """By type: likely mentions, not yet judged, in tasks that were submitted without it."""
    added = {
        (own.task, own.start) for additions in state.additions.values() for _, own in additions
    }
    result = defaultdict(list)
    for found in index.findings("missing"):
        name = state.label(found.type)
        refused = any(
            (v.start, its, v.accepted) == (found.start, name, False) and v.confirmed
            for its, v in state.verdicts.get(found.task, ())
        )
        if not refused and (found.task, found.start) not in added:
            result[name].append(found.mention)
    return result


def labelled_counts(project: StoredProject) -> Counter[str]:
    counts = Counter[str]()
    for name, size in project.review.type_sizes().items():
        counts[project.state.label(name)] += size
    return counts


def mentions_of_type(index: MentionIndex, state: ProjectState, own: SeenType) -> list[Mention]:
    return index.of_types([name for name in index.type_sizes() if state.label(name) == own.name])


def tasks_with(project: StoredProject, records: Records, own: SeenType) -> list[Task]:
    """At least those that have a mention of the type."""
    known = {mention.document for mention in mentions_of_type(project.review, records.state, own)}
    judged = {task for task, said in records.state.verdicts.items() if own.name in dict(said)}
    return project.mirror.using([records.config.stored(own.name) or own.name], known | judged)


def schema_now(project: StoredProject) -> Schema:
    """Empty until the project has been read."""
    records = Records(project.state, project.row.label_config)
    return schema_of(records.config, records.state.types) if records.label_config else Schema()


def plan_from(
    project: StoredProject, name: str, cluster: Cluster | None, selection: Selection
) -> Plan:
    """To make the ticked mentions a type, or to add them to one."""
    records = records_of(project)
    spans = open_spans(project.mirror.using([records.config.stored(NEW_TYPE) or NEW_TYPE]), records)
    scope = selection.scope(cluster.id if cluster else None, project.index(), spans)
    seen = [mention for mention in selection.kept if mention.key in selection.seen]
    examples = draft_examples(seen, project.mirror.texts(mention.document for mention in seen))
    return plan_adoption(records, name, cluster, selection, scope, examples)
