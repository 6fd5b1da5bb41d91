"""Which pre-labels each annotation started from. What is missing from it, its annotator deleted."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import delete, select

from eventscout.data.corpus import exact_hash
from ls_backend.project.tasks import Annotation, Task
from ls_backend.project.workspace import Workspace
from ls_backend.store.tables import Offer, Start
from ls_backend.studio.regions import Json, Region

CLOCK_SLACK_SECONDS = 10
OFFER_LIFE_SECONDS = 7 * 86400


def record_starts(workspace: Workspace, tasks: Sequence[Task]) -> dict[int, Start]:
    """The start of every submitted annotation, by its id. New ones are worked out and stored."""
    project, config = workspace.project.id, workspace.config
    with workspace.backend.store.begin() as session:
        starts = {
            s.annotation: s for s in session.scalars(select(Start).filter_by(project_id=project))
        }
        offers: dict[int, list[Offer]] = defaultdict(list)
        for offer in session.scalars(
            select(Offer).filter_by(project_id=project).order_by(Offer.id)
        ):
            offers[offer.task].append(offer)
        spent: list[Offer] = []
        for task in tasks:
            own = offers.get(task.id, [])
            for annotation in task.submitted if task.text else ():
                if annotation.id not in starts:
                    number, events = started_from(
                        annotation, annotation.regions(task.text, config), own
                    )
                    start = Start(
                        project_id=project, annotation=annotation.id, round=number, events=events
                    )
                    session.add(start)
                    starts[annotation.id] = start
                start, saved = starts[annotation.id], annotation.updated_at or annotation.created_at
                if start.saved_at != saved.timestamp():
                    start.saved_at, start.text_hash = saved.timestamp(), exact_hash(task.text)
            old = [offer for offer in own if offer.made_at < time.time() - OFFER_LIFE_SECONDS]
            spent += old if task.is_labeled else old[:-1]
        for offer in spent:
            session.execute(delete(Offer).filter_by(id=offer.id))
    return starts


def started_from(
    annotation: Annotation, regions: Sequence[Region], offers: Sequence[Offer]
) -> tuple[int | None, list[Json]]:
    """The round and its pre-labels. A stored prediction may have changed while the task was open.

    A surviving region names its round. With none, only pre-labels that were in every offer that
    the annotator can have seen count as deleted.
    """
    rounds = {region.round for region in regions}
    possible = [offer for offer in offers if offer.round in rounds]
    if not possible and (annotation.parent_prediction or annotation.draft_created_at):
        submitted = annotation.created_at.timestamp()
        latest = (annotation.draft_created_at or annotation.created_at).timestamp()
        earliest = latest - (annotation.lead_time or 0) - CLOCK_SLACK_SECONDS
        before = [offer for offer in offers if offer.made_at <= earliest]
        possible = before[-1:] + [o for o in offers if earliest < o.made_at <= submitted]
    if not possible:
        return None, []
    keys = [{(e["start"], e["end"], e["type"]) for e in offer.events} for offer in possible]
    shared = set.intersection(*keys)
    first = possible[0]
    return first.round, [e for e in first.events if (e["start"], e["end"], e["type"]) in shared]
