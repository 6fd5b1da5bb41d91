"""A lead's changes to the types and the roles, as decisions."""

from collections.abc import Collection, Sequence
from functools import partial

from pydantic import ValidationError

from eventscout.data.corpus import Mention
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.names import check_name, name_key
from eventscout.data.schema import EventType, Role
from eventscout.errors import EventscoutError, problem_in
from eventscout.features.search import search_key
from eventscout.features.words import ENGLISH, describe
from ls_backend.domain.decisions import (
    Create,
    Describe,
    MergeRoles,
    MergeTypes,
    Rename,
    RenameRole,
    Retire,
    SplitType,
)
from ls_backend.domain.label_config.edits import label_in
from ls_backend.domain.label_config.schema import schema_of
from ls_backend.domain.meaning import meaning_of
from ls_backend.domain.plans import Plan, check_type_name
from ls_backend.domain.reconciliation import as_decided
from ls_backend.domain.records import Records
from ls_backend.domain.selection import draft_examples
from ls_backend.domain.state import SeenType
from ls_backend.domain.tasks import Task


def described(
    name: str, definition: str, examples: str, counter_examples: str = "", roles: str = ""
) -> EventType:
    """From a form, with one item a line. A role may have its definition after a colon."""
    lines = [
        [line for line in own.splitlines() if line.strip()]
        for own in (examples, counter_examples, roles)
    ]
    parts = [line.partition(":") for line in lines[2]]
    fields = dict(zip(("examples", "counter_examples"), lines, strict=False))
    try:
        own = [
            Role(name=check_name(role, "role"), definition=meaning) for role, _, meaning in parts
        ]
        return EventType.model_validate(
            {"name": name, "definition": definition, "roles": own, **fields}
        )
    except ValidationError as error:
        raise EventscoutError(f"{problem_in(error).replace('_', '-').capitalize()}.") from None


def description_of(records: Records, own: SeenType) -> EventType:
    return schema_of(records.config, [own.name]).types[0]


def plan_creation(records: Records, description: EventType) -> Plan:
    name = _free_name(records, description.name)
    remark = (
        "It is pre-labelled from the next round. Tasks submitted earlier do not count against it."
    )
    return Plan(
        Create(name=name, description=description.model_copy(update={"name": name})),
        "Add the type",
        [remark],
    )


def plan_description(records: Records, own: SeenType, description: EventType) -> Plan:
    for role in description.roles:
        if records.state.type_like(role.name) and name_key(role.name) not in map(
            name_key, records.config.roles
        ):
            raise EventscoutError(
                f"“{role.name}” is a type in this project: give the role another name."
            )
    old = description_of(records, own)
    return Plan(
        Describe(type=own.id, name=own.name, description=description, old_description=old), "Save"
    )


def plan_rename(records: Records, own: SeenType, typed: str) -> Plan:
    if (name := _free_name(records, typed, own)) == own.name:
        raise EventscoutError("That is its name already.")
    return Plan(
        Rename(type=own.id, name=name, old_name=own.name), "Rename", ["All that was learnt stays."]
    )


def plan_type_merge(records: Records, own: SeenType, target: str) -> Plan:
    if (into := records.state.types.get(target)) is None or into is own:
        raise EventscoutError("Choose the type to merge into.")
    theirs, ours = description_of(records, into), description_of(records, own)
    roles = {name_key(role.name): role for role in (*ours.roles, *theirs.roles)}
    joined = {
        "examples": tuple(dict.fromkeys(theirs.examples + ours.examples)),
        "roles": tuple(roles.values()),
    }
    decision = MergeTypes(
        type=into.id,
        name=into.name,
        description=theirs.model_copy(update=joined),
        old_description=theirs,
        **_leaving(records, own),
    )
    return Plan(
        decision,
        "Merge",
        [f"“{into.name}” keeps its definition, and gains the examples and roles of “{own.name}”."],
    )


def plan_retirement(records: Records, own: SeenType) -> Plan:
    remark = "It is no longer learnt, pre-labelled or exported. An undo brings its spans back."
    return Plan(Retire(name=own.name, **_leaving(records, own)), "Retire", [remark])


def plan_type_split(
    records: Records,
    own: SeenType,
    typed: str,
    tasks: Sequence[Task],
    *,
    triggers: Collection[str],
    keys: Collection[str],
    last_round: int,
) -> Plan:
    """The mentions move that have one of the `triggers` or of the `keys`. `tasks` hold the type."""
    regions, moving, words = set(), dict[str, Mention](), set()
    for task in tasks:
        places = [
            (a.id, r.id, r.event)
            for a in task.submitted
            for r in as_decided(task, a, records).regions(task.text, records.config)
        ]
        places += ((0, "", event) for event in meaning_of(task, records).document.events or ())
        for annotation, region, event in (place for place in places if place[2].type == own.name):
            mention = Mention(task.id, event.start, event.end, task.text[event.start : event.end])
            if is_trigger := trigger_of(mention.words) in triggers:
                words.add(mention.words.lower())
            if is_trigger or mention.key in keys:
                regions.add((annotation, region))
                moving[mention.key] = mention
    if not moving:
        raise EventscoutError("Tick the triggers, senses or lines that should move.")
    if (into := records.state.type_like(typed)) is own:
        raise EventscoutError("Give the part that moves another name.")
    name, description = into.name if into else check_type_name(typed, records.config), None
    if into is None:
        examples = draft_examples(list(moving.values()), {task.id: task.text for task in tasks})
        description = EventType(
            name=name, examples=examples, roles=description_of(records, own).roles
        )
    decision = SplitType(
        type=into.id if into else None,
        other=own.id,
        name=name,
        old_name=own.name,
        description=description,
        regions=frozenset(regions - {(0, "")}),
        spans=frozenset(moving),
        words=frozenset(words),
        round=last_round,
    )
    return Plan(
        decision, "Split", [f"Check the definition and the examples of “{own.name}” afterwards."]
    )


def plan_role_change(records: Records, old: str, typed: str) -> Plan:
    config, xml = records.config, records.label_config
    if old not in config.roles:
        raise EventscoutError(f"The project has no role “{old}”.")
    name = check_name(typed, "role")
    if name == old or records.state.type_like(name):
        raise EventscoutError(f"“{name}” is taken: give the role another name.")
    into = next(
        (own for own in config.roles if own != old and name_key(own) == name_key(name)), None
    )
    if into is None:
        return Plan(RenameRole(name=name, old_name=old), "Rename")
    labels = {tag: label for tag in ("", *config.role_labels) if (label := label_in(xml, tag, old))}
    decision = MergeRoles(
        name=into,
        old_name=old,
        tags=tuple(labels),
        old_label=next((label.attributes for label in labels.values()), {}),
        old_roles={
            own.id: config.attributes[n].get("roles", "") for n, own in records.state.types.items()
        },
    )
    return Plan(decision, "Merge")


def trigger_of(words: str) -> str:
    """The form by which a type's mentions are grouped: *had been stolen* goes with *steals*."""
    known = [own for own in map(partial(describe, language=ENGLISH), words.split()) if own.entry]
    return known[-1].lemma if known else search_key(words).strip()


def _free_name(records: Records, typed: str, own: SeenType | None = None) -> str:
    name = check_type_name(typed, records.config)
    if (like := records.state.type_like(name)) and like is not own:
        raise EventscoutError(
            f"The project has the type “{like.name}” already."
            + " Merge into it instead." * bool(own)
        )
    return name


def _leaving(records: Records, own: SeenType) -> Json:
    return {"other": own.id, "old_name": own.name, "old_label": records.config.attributes[own.name]}
