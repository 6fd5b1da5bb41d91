"""What annotators did with their pre-labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.metrics import is_near
from ls_backend.domain.reconciliation import as_saved, event_now
from ls_backend.domain.records import Records
from ls_backend.domain.tasks import Task


def treatment_of(tasks: Iterable[Task], records: Records) -> Json:
    """The outcomes by round, and the types that each cluster's spans were given. What a lead
    has relabelled is no annotator's change, and nor is a type that the span's cluster took."""
    state = records.state
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    relabelled: dict[int, Counter[str]] = defaultdict(Counter)
    for task, annotation in ((t, own) for t in tasks if t.text for own in t.submitted):
        start, at = records.starts[annotation.id], annotation.created_at.timestamp()
        regions = as_saved(annotation, records).regions(task.text, records.config)
        final = [event_now(region.event.model_dump(), state) for region in regions]
        for offered in (event_now(event, state, at) for event in start.events):
            near = next((own for own in final if is_near(offered, own)), None)
            taker = state.taken.get(offered.cluster or 0)
            is_kept = any(own.key == offered.key for own in final) or (
                near
                and taker
                and taker.verdicts
                and state.label_of(state.type_of(taker)) == near.type
            )
            outcomes[start.round or 0][
                "accepted" if is_kept else "changed" if near else "deleted"
            ] += 1
            if near and offered.cluster and near.type != NEW_TYPE:
                relabelled[offered.cluster][near.type] += 1
    return {"outcomes": outcomes, "relabelled": relabelled}
