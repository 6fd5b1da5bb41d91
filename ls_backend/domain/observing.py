"""Taking in what people have done in Label Studio since we last looked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ls_backend.domain.completeness import experience_in
from ls_backend.domain.config_changes import follow_config, keep_used_labels
from ls_backend.domain.naming import with_typed_names, with_votes
from ls_backend.domain.records import Offer, Records
from ls_backend.domain.selection import Listing
from ls_backend.domain.starts import starts_of
from ls_backend.domain.tasks import Task


def observe(
    records: Records,
    xml: str,
    tasks: Sequence[Task],
    *,
    offers: Mapping[int, Sequence[Offer]],
    listing: Listing,
    needs_approval: bool,
    now: float,
) -> Records:
    """`tasks` are at least all that have an annotation."""
    records = replace(records.after(*follow_config(records, xml, tasks, now)), label_config=xml)
    records = records.after(*keep_used_labels(records, tasks, now))
    records = replace(
        records, starts=starts_of(tasks, records, offers), experience=experience_in(tasks, records)
    )
    for step in (with_typed_names, with_votes):
        records = step(records, tasks, listing, needs_approval=needs_approval, now=now)
    return records
