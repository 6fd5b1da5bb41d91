"""The schema as a labelling config holds it, in the attributes of each <Label>.

`hint` is the definition, which Label Studio shows on the button. `examples`, `counterExamples` and
`roles` are JSON lists, and `since` is when the label was added, in Unix seconds. Label Studio
ignores all but the first.
"""

import json
from collections.abc import Collection, Mapping

from pydantic import ValidationError

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.formats.label_studio.regions import ROLE_TAG
from eventscout.data.names import label_for, name_key
from eventscout.data.schema import LONGEST_DESCRIPTION, EventType, Schema
from eventscout.errors import EventscoutError, problem_in
from ls_backend.domain.label_config.edits import with_attributes, with_label, with_role_label
from ls_backend.domain.label_config.parsing import Config, parse_config


def schema_of(config: Config, only: Collection[str] | None = None) -> Schema:
    names = (name for name in config.types if only is None or name in only)
    return Schema(types=tuple(_type_of(name, config.attributes[name]) for name in names))


def added_since(config: Config) -> dict[str, float]:
    """For the types whose label says when it was added."""
    times = {name: config.attributes[name].get("since", "") for name in config.types}
    return {name: float(time) for name, time in times.items() if time.isdecimal()}


def new_type_share(config: Config) -> float | None:
    """The `budget` of the `New type` label is in spans per 100 mentions."""
    budget = config.attributes.get(NEW_TYPE, {}).get("budget", "").strip()
    if budget and not (budget.isdecimal() and len(budget) < 6):
        raise EventscoutError(
            f"The budget of {NEW_TYPE!r} in the labelling config must be a whole number."
        )
    return int(budget) / 100 if budget else None


def with_schema(xml: str, schema: Schema, since: int | None = None) -> str:
    """The config with every type and role. What the schema leaves unsaid stays as it is."""
    for own in schema.types:
        attributes, config = attributes_of(own), parse_config(xml)
        if (name := config.label_like(own.name)) is None:
            name = label_for(own.name)
            xml, attributes["since"] = with_label(xml, name), "" if since is None else str(since)
        xml = with_attributes(xml, config.control, name, attributes)
    hints: dict[str, dict[str, str]] = {}
    spellings: dict[str, str] = {}
    for own in schema.types:
        for role in own.roles:
            name = spellings.setdefault(name_key(role.name), role.name)
            hints.setdefault(name, {}).setdefault(role.definition, own.name)
    for name, definitions in hints.items():
        xml = _with_role(xml, name, {text: owner for text, owner in definitions.items() if text})
    return xml


def attributes_of(own: EventType) -> dict[str, str]:
    return {
        "hint": own.definition,
        "examples": _written(list(own.examples)),
        "counterExamples": _written(list(own.counter_examples)),
        "roles": _written(
            [role.model_dump() if role.definition else role.name for role in own.roles]
        ),
    }


def with_description(xml: str, own: EventType) -> str:
    """Unlike `with_schema`, it takes away what the description lacks."""
    attributes = {key: value or None for key, value in attributes_of(own).items()}
    return with_schema(
        with_attributes(xml, parse_config(xml).control, own.name, attributes), Schema(types=(own,))
    )


def _with_role(xml: str, name: str, definitions: Mapping[str, str]) -> str:
    """Types share a role's label. Where they define it differently, its hint names each."""
    if name_key(name) in map(name_key, parse_config(xml).relations):
        return xml
    if _role_label(xml, name) is None:
        xml = with_role_label(xml, label_for(name, "role"))
    found = _role_label(xml, name)
    assert found
    several = len(definitions) > 1
    hint = " ".join(f"{owner}: {text}" if several else text for text, owner in definitions.items())
    return with_attributes(xml, *found, {"hint": hint})


def _role_label(xml: str, name: str) -> tuple[str, str] | None:
    """Its tag, and its spelling there."""
    for tag, labels in parse_config(xml).argument_labels.items():
        for label in labels.values():
            if ROLE_TAG.search(tag) and name_key(label) == name_key(name):
                return tag, label
    return None


def _type_of(name: str, attributes: Mapping[str, str]) -> EventType:
    try:
        return EventType.model_validate(
            {
                "name": name,
                "definition": attributes.get("hint", "")[:LONGEST_DESCRIPTION],
                **{key: _read(attributes.get(key, "")) for key in ("examples", "roles")},
                "counter_examples": _read(attributes.get("counterExamples", "")),
            }
        )
    except ValidationError as error:
        raise EventscoutError(
            f"Mend the label {name!r} in the labelling config: {problem_in(error)}."
        ) from None


def _written(values: list[object]) -> str:
    return json.dumps(values, ensure_ascii=False) if values else ""


def _read(attribute: str) -> object:
    """Anything but JSON is one item."""
    try:
        return json.loads(attribute or "[]")
    except ValueError:
        return attribute
