"""What a project's labelling config says about its triggers."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from eventscout.data.corpus import LONGEST_TEXT, NEW_TYPE
from eventscout.data.formats.label_studio.regions import CONTROLS, ROLE_TAG, STEP, TRIGGER_TAG
from eventscout.data.formats.label_studio.surfaces import plain_text
from eventscout.data.names import name_key
from eventscout.errors import EventscoutError
from ls_backend.domain.label_config.tags import Tag, parse_tags

SURFACES = {"Text": "Labels", "Paragraphs": "ParagraphLabels", "HyperText": "HyperTextLabels"}
"""The tags that show text, each with the control that usually labels it."""


@dataclass(frozen=True)
class Config:
    control: str
    """The name of the <Labels> tag that holds the trigger types."""
    target: str
    """The name of the tag that shows the text."""
    field: str
    labels: dict[str, str]
    """Each label's name, by what results store for it: its alias, if it has one."""
    argument_labels: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)
    """The same for each other <Labels> tag, whose linked spans are arguments, by the tag's name."""
    relations: tuple[str, ...] = ()
    """The roles that a link between two spans can have."""
    surface: str = "Text"
    """The kind of the target tag."""
    options: dict[str, str] = dataclasses.field(default_factory=dict)
    """Its attributes, by their names in lower case."""
    result_type: str = "labels"
    attributes: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)
    """Those of each trigger label, by its name."""
    kinds: dict[str, str] = dataclasses.field(default_factory=dict)
    """The type of each <Labels> tag's results."""

    @property
    def by_url(self) -> bool:
        return self.options.get("valuetype") == "url"

    @property
    def is_inline(self) -> bool:
        return self.options.get("inline", "").lower() == "true"

    @property
    def has_roles(self) -> bool:
        return bool(self.role_labels or self.relations)

    @property
    def types(self) -> list[str]:
        return [name for name in dict.fromkeys(self.labels.values()) if name != NEW_TYPE]

    @property
    def role_labels(self) -> dict[str, dict[str, str]]:
        """Those of the argument tags whose labels are roles."""
        return {tag: own for tag, own in self.argument_labels.items() if ROLE_TAG.search(tag)}

    @property
    def roles(self) -> list[str]:
        tags = self.role_labels.values()
        return list(
            dict.fromkeys([*(name for own in tags for name in own.values()), *self.relations])
        )

    def stored(self, name: str) -> str | None:
        return next((stored for stored, own in self.labels.items() if own == name), None)

    def label_like(self, typed: str) -> str | None:
        """The label that equals a typed name but for case or spacing."""
        return next((n for n in self.labels.values() if name_key(n) == name_key(typed)), None)

    def content_of(self, data: Any) -> Any:
        """What a task gives the target tag: its text, HTML, paragraphs, or the URL of those."""
        if isinstance(data, dict) and self.field in data:
            return data[self.field]
        for key in self.field.split("."):
            data = data.get(key, data.get("$undefined$")) if isinstance(data, dict) else None
        return data

    def beside_content(self, data: Any) -> dict[str, Any]:
        """A task's other fields."""

        def without(fields: Any, path: list[str]) -> dict[str, Any]:
            own = dict(fields) if isinstance(fields, dict) else {}
            inner = own.pop(path[0], None)
            return own | (
                {path[0]: rest} if path[1:] and (rest := without(inner, path[1:])) else {}
            )

        rest = without(data, self.field.split("."))
        return {key: own for key, own in rest.items() if key not in (self.field, "$undefined$")}

    def plain(self, content: Any) -> str:
        """Empty if there is no text."""
        if isinstance(content, str) and len(content) > 10 * LONGEST_TEXT:
            return content  # Too long to read, whatever parsing would leave of it.
        text_key = self.options.get("textkey", "text")
        return plain_text(self.surface, content, text_key, inline=self.is_inline)


@lru_cache(maxsize=64)
def parse_config(xml: str, control: str | None = None) -> Config:
    root = parse_tags(xml)
    tag = trigger_tag(root, control)
    target = next((t for t in root.find() if t.name == tag.attributes.get("toName")), None)
    if target is None or target.kind not in SURFACES:
        raise EventscoutError(
            f'<{tag.kind} name="{tag.name}"> labels {f"<{target.kind}>" if target else "no tag"}: '
            "Eventscout needs <Text>, <Paragraphs> or <HyperText>."
        )
    value = target.attributes.get("value", "")
    if not re.fullmatch(r"\$[^\s$\[]+", value):
        raise EventscoutError(
            f'<{target.kind} name="{target.name}"> must show one task field, as in value="$text".'
        )
    if target.attributes.get("encoding", "none") != "none":
        raise EventscoutError(
            f'<{target.kind} name="{target.name}"> has an encoding: Eventscout needs plain texts.'
        )
    relations = tuple(
        r.attributes["value"] for r in root.find("Relation") if "value" in r.attributes
    )
    arguments = {
        other.name: _labels_in(other)
        for other in root.find(*CONTROLS)
        if other is not tag and other.attributes.get("toName") == target.name
    }
    return Config(
        tag.name,
        target.name,
        value[1:],
        _labels_in(tag),
        arguments,
        relations,
        target.kind,
        {name.lower(): own for name, own in target.attributes.items()},
        tag.kind.lower(),
        {
            label.attributes.get("value", ""): label.attributes
            for label in tag.find("Label", "Choice")
        },
        {other.name: other.kind.lower() for other in root.find(*CONTROLS)},
    )


def span_tags(root: Tag) -> list[Tag]:
    """The tags with which spans are drawn."""
    tags = root.find(*CONTROLS, "Taxonomy")
    return [
        t for t in tags if t.kind in CONTROLS or t.attributes.get("labeling", "").lower() == "true"
    ]


def _leaves(tag: Tag, path: str = "") -> Iterator[tuple[str, str]]:
    for child in (own for own in tag.children if "value" in own.attributes):
        stored = path + (child.attributes.get("alias") or child.attributes["value"])
        yield from (
            _leaves(child, stored + STEP)
            if child.children
            else [(stored, child.attributes["value"])]
        )


def _labels_in(tag: Tag) -> dict[str, str]:
    if tag.kind == "Taxonomy":
        return dict(_leaves(tag))
    names = [label.attributes for label in tag.find("Label") if "value" in label.attributes]
    return {label.get("alias") or label["value"]: label["value"] for label in names}


def trigger_tag(root: Tag, control: str | None = None) -> Tag:
    """The <Labels> tag that is asked for, or holds `New type`, or is the only one that could be."""
    tags = span_tags(root)
    if not tags:
        others = sorted({f"<{t.kind}>" for t in root.find() if "toName" in t.attributes})
        found = f", only {', '.join(others)}" if others else ""
        lacking = "<Labels>" if root.find(*SURFACES) else "<Text>, <Paragraphs> or <HyperText>"
        raise EventscoutError(f"The labelling config has no {lacking}{found}: add one.")
    if control:
        options = [[tag for tag in tags if tag.name == control]]
    else:
        ours = [t for t in tags if any(c.attributes.get("value") == NEW_TYPE for c in t.find())]
        plain = [tag for tag in tags if not ROLE_TAG.search(tag.name)]
        options = [ours, tags, plain, [tag for tag in plain if TRIGGER_TAG.search(tag.name)]]
    for option in options:
        if len(option) == 1:
            return option[0]
    raise EventscoutError(
        f"Say which <Labels> tag holds the event types ({', '.join(tag.name for tag in tags)}): "
        "run `eventscout connect` with --labels-tag NAME."
    )
