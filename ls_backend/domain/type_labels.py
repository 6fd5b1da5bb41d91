"""The labels that the config should have for a project's types."""

from ls_backend.domain.label_config.edits import with_label, with_label_renamed
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.domain.state import ProjectState


def with_present_types(xml: str, state: ProjectState) -> str:
    """The config with a label for each type. One that has a former name takes the present one."""
    config = parse_config(xml)
    for name, own in state.types.items():
        if name not in config.types:
            former = [
                n for n in config.types if n not in state.types and state.type_named(n) is own
            ]
            xml = with_label_renamed(xml, former[0], name) if former else with_label(xml, name)
    return xml


def past_labels(config: Config, state: ProjectState) -> list[str]:
    """Those that are to leave the config once no annotation uses them."""
    return [name for name in config.types if name not in state.types and state.type_named(name)]
