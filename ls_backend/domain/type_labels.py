"""The labels that the config should have for a project's types."""

from eventscout.data.schema import EventType
from ls_backend.domain.decisions import Decision, MergeRoles, RenameRole
from ls_backend.domain.label_config.edits import (
    add_label,
    label_in,
    with_attributes,
    with_label,
    with_label_renamed,
    without_label,
)
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.domain.label_config.schema import attributes_of, schema_of, with_description
from ls_backend.domain.state import ProjectState


def with_present_types(xml: str, state: ProjectState) -> str:
    """The config with a label for each type, and with the descriptions and the roles that
    unsettled decisions call for. A label that has a former name takes the present one."""
    config = parse_config(xml)
    for name, own in state.types.items():
        if name not in config.types:
            former = [
                n for n in config.types if n not in state.types and state.type_named(n) is own
            ]
            xml = with_label_renamed(xml, former[0], name) if former else with_label(xml, name)
            xml = (
                xml
                if former
                else with_attributes(xml, config.control, name, own.attributes | {"value": name})
            )
    undone = [own for own in reversed(state.unsettled) if not own.stands]
    for decision in (*undone, *(own for own in state.unsettled if own.stands)):
        if decision in state.role_changes:
            xml = _with_roles_changed(
                xml, state.role_changes[state.role_changes.index(decision)], state
            )
        elif (wanted := _description_after(decision, state)) and wanted.name in state.types:
            xml = with_description(xml, wanted)
    return xml


def _description_after(decision: Decision, state: ProjectState) -> EventType | None:
    """An undo leaves a description alone if somebody has edited it again."""
    if not (wanted := decision.description if decision.stands else decision.old_description):
        return None
    own = state.type_of(decision)
    if any(
        d.stands and d.description and d.type == own.id for d in state.decisions[decision.number :]
    ):
        return None
    return wanted.model_copy(update={"name": own.name})


def _with_roles_changed(xml: str, change: RenameRole | MergeRoles, state: ProjectState) -> str:
    config = parse_config(xml)
    if isinstance(change, MergeRoles) and not change.stands:
        for tag in (tag for tag in change.tags if tag in ("", *config.role_labels)):
            if not label_in(xml, tag, change.old_name):
                xml = with_attributes(
                    add_label(xml, tag, change.old_name), tag, change.old_name, change.old_label
                )
        for key, listed in change.old_roles.items():
            xml = with_attributes(xml, config.control, state.by_id[key].name, {"roles": listed})
        return xml
    old, new = (change.old_name, change.name)[:: 1 if change.stands else -1]
    for tag in ("", *config.role_labels):
        xml = (
            without_label(xml, old, tag)
            if label_in(xml, tag, new)
            else with_attributes(xml, tag, old, {"value": new})
        )
    for own in schema_of(config).types:
        if any(role.name == old for role in own.roles):
            others = [role for role in own.roles if role.name != old]
            renamed = [
                role.model_copy(update={"name": new}) if role.name == old else role
                for role in own.roles
            ]
            roles = others if any(role.name == new for role in others) else renamed
            attribute = attributes_of(own.model_copy(update={"roles": roles}))["roles"]
            xml = with_attributes(xml, config.control, own.name, {"roles": attribute})
    return xml


def past_labels(config: Config, state: ProjectState) -> list[str]:
    """Those that are to leave the config once no annotation uses them."""
    return [name for name in config.types if name not in state.types and state.type_named(name)]
