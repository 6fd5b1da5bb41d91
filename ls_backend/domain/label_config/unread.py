"""What of a labelling config Eventscout does not read."""

from collections import Counter

from eventscout.data.formats.label_studio.regions import NAMING_BOX
from eventscout.errors import EventscoutError
from ls_backend.domain.label_config.parsing import parse_config, span_tags, trigger_tag
from ls_backend.domain.label_config.tags import parse_tags


def unread_controls(xml: str, control: str | None = None) -> list[str]:
    """It refuses a config in which that leaves the event types unread."""
    root, config = parse_tags(xml), parse_config(xml, control)
    tag = trigger_tag(root, control)
    name = f'<{tag.kind} name="{tag.name}">'
    if "apiUrl" in tag.attributes or any(
        own.attributes.get("value", "").startswith("$") for own in tag.find()
    ):
        raise EventscoutError(
            f"{name} takes its labels from each task or from a service, and Eventscout cannot "
            "read those: list them in the config."
        )
    if tag.kind == "Taxonomy" and (
        twice := [own for own, n in Counter(config.labels.values()).items() if n > 1]
    ):
        raise EventscoutError(f"{name} has two choices called {twice[0]!r}: rename one.")
    read = {config.control, NAMING_BOX, *config.argument_labels}
    unread = [own for own in root.find() if "toName" in own.attributes and own.name not in read]
    for own in unread if len(config.types) < 2 else ():
        is_general = own.kind == "Taxonomy" or config.types in (["Event"], ["Trigger"])
        per_region = (
            own.kind in ("Taxonomy", "Choices")
            and own.attributes.get("perRegion", "").lower() == "true"
        )
        if (per_region and is_general) or (own in span_tags(root) and not config.types):
            raise EventscoutError(
                f'<{own.kind} name="{own.name}"> gives each span its type, and is not read: make '
                f'the types labels of {name}, or use a <Taxonomy labeling="true"> alone.'
            )
    return [f'<{own.kind} name="{own.name}">' for own in unread]
