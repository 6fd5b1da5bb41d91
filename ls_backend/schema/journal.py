"""Changing regions of submitted annotations: written down first, and never over a newer edit."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import select, update

from ls_backend.backend import Backend
from ls_backend.store.tables import Action, Edit
from ls_backend.studio.client import StudioError
from ls_backend.studio.config import NAMING_BOX
from ls_backend.studio.regions import Json, labels_key, values_in
from ls_backend.studio.surfaces import as_given, has_only_xpaths


def items_of(result: Sequence[Json] | None, region: str) -> list[Json]:
    """All of a region's results: its label, and any per-region fields."""
    return [item for item in result or () if item.get("id") == region]


def relabelled(items: Sequence[Json], control: str, old: str, new: str) -> list[Json]:
    """The region under another label, without the typed name."""
    result = []
    for item in items:
        if item.get("from_name") == control:
            key = labels_key(item["value"])
            labels = [new if label == old else label for label in item["value"][key]]
            item = item | {"value": item["value"] | {key: list(dict.fromkeys(labels))}}
        if item.get("from_name") != NAMING_BOX:
            result.append(item)
    return result


def carry_out(backend: Backend, action: Action, *, undo: bool = False) -> bool:
    """Make, or revert, the action's edits. False if some must wait for a draft to be submitted."""
    todo, goal = (("planned", "made"), "reverted") if undo else (("planned",), "made")
    with backend.store() as session:
        query = select(Edit).filter_by(action_id=action.id).where(Edit.state.in_(todo))
        edits = session.scalars(query.order_by(Edit.annotation, Edit.id.desc())).all()
    finished = True
    for _, group in groupby(edits, key=lambda edit: edit.annotation):
        own = list(group)
        states = _rewrite(backend, own, goal)
        finished &= bool(states)
        with backend.store.begin() as session:
            for edit, state in states.items():
                session.execute(update(Edit).filter_by(id=edit).values(state=state))
    return finished


def _rewrite(backend: Backend, edits: Sequence[Edit], goal: str) -> dict[int, str]:
    """Each edit's new state. Label Studio has no conditional write, so read just before writing."""
    studio, path = backend.studio, f"annotations/{edits[0].annotation}/"
    try:
        # Saving an annotation deletes its drafts, which hold somebody's unsubmitted changes.
        drafts = studio.call(
            "GET", f"tasks/{edits[0].task}/annotations/{edits[0].annotation}/drafts"
        )
        if any(draft["annotation"] == edits[0].annotation for draft in drafts):
            return {}
        found = result = studio.call("GET", path)["result"] or []
    except StudioError as error:
        if error.status != 404:
            raise
        return {edit.id: "superseded" for edit in edits}
    states = {}
    for edit in edits:
        old, new = (edit.before, edit.after) if goal == "made" else (edit.after, edit.before)
        now = _essence(items_of(result, edit.region))
        states[edit.id] = goal if now in (_essence(old), _essence(new)) else "superseded"
        linked = any(edit.region in (item.get("from_id"), item.get("to_id")) for item in result)
        if (linked and not new) or (not old and not now and _is_taken(result, new[0])):
            states[edit.id] = "superseded"
        elif now == _essence(old):
            at = next(
                (i for i, item in enumerate(result) if item.get("id") == edit.region), len(result)
            )
            rest = [item for item in result[at:] if item.get("id") != edit.region]
            result = [*result[:at], *new, *rest]
    if result != found:
        studio.call("PATCH", path, {"result": result})
    return states


def _is_taken(result: Sequence[Json], item: Json) -> bool:
    """Whether somebody has labelled these words since we planned to."""
    start, end = _ends(item["value"])
    # A span with XPaths alone is older than any plan, which has reckoned with it.
    rivals = [
        _ends(own) for own in values_in(result, item["from_name"]) if not has_only_xpaths(own)
    ]
    return any(first < end and start < last for first, last in rivals)


def _ends(value: Json) -> list[tuple[int, int]]:
    """A span's start and end, in a form that can be ordered within one task."""
    plain = value.get("globalOffsets") or value
    within = {} if "globalOffsets" in value else value
    return [(int(plain[key]), within.get(f"{key}Offset", 0)) for key in ("start", "end")]


def _essence(items: Sequence[Json]) -> list[object]:
    """What a person can change. The editor adds and drops other keys whenever it saves."""
    return [
        (item.get("from_name"), as_given(item.get("value")), (item.get("meta") or {}).get("text"))
        for item in items
    ]
