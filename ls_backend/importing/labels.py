"""The labels that a project's config must gain before it can hold a file's annotations."""

from collections.abc import Sequence
from functools import reduce

from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.data.names import label_for
from ls_backend.studio.config import parse_config
from ls_backend.studio.config_edits import with_label, with_new_type, with_role_label
from ls_backend.studio.roles import span_label


def with_labels_for(xml: str, events: Sequence[Event]) -> tuple[str, list[str]]:
    """The config, and the names of what was added to it. It is unchanged if nothing is lacking."""
    wired = with_new_type(xml)
    config = parse_config(wired)
    types = [
        name
        for name in dict.fromkeys(event.type for event in events)
        if not (config.stored(name) or config.label_like(name) or name in config.labels)
    ]
    types = list(map(label_for, types))
    known = {name for labels in config.argument_labels.values() for name in labels.values()}
    needed = (span_label(argument, config) for event in events for argument in event.arguments)
    roles = [name for name in dict.fromkeys(needed) if name not in known]
    for name in roles:
        label_for(name, "role")
    needs_wiring = any(event.type == NEW_TYPE for event in events) and wired != xml
    if not (types or roles or needs_wiring):
        return xml, []
    added = [*types, *(f"the role {name}" for name in roles)]
    added += [f"{NEW_TYPE} with its naming box"] * (wired != xml)
    return reduce(with_role_label, roles, reduce(with_label, types, wired)), added
