"""Changes to a labelling config. Each leaves every other byte as the project's owner wrote it."""

import re
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from xml.sax.saxutils import quoteattr

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.formats.label_studio.regions import CONTROLS, NAMING_BOX
from eventscout.data.names import LONGEST_NAME
from ls_backend.domain.label_config.colours import unused_colour
from ls_backend.domain.label_config.parsing import SURFACES, parse_config, span_tags, trigger_tag
from ls_backend.domain.label_config.tags import Tag, parse_tags

LINK, LINK_WORDS = "eventscout_link", "Review proposed types in the Eventscout workbench"
NAMING_RULE = (
    f"Up to {LONGEST_NAME} characters, with no dollar sign, angle bracket, double quote or "
    "backslash, and not the name of a role."
)
HIDDEN_SCORES = (
    "<Style>.lsf-annotation-button__info span[title^=Prediction] { display: none; }</Style>"
)
NEW_TYPE_COLOUR = "#9aa5b1"
_ATTRIBUTE = re.compile(rb"""([^\s=<]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def with_new_type(xml: str, control: str | None = None) -> str:
    """The config with the `New type` label, and the box in which annotators name such a span."""
    root = parse_tags(xml)
    shown = [tag for tag in root.find(*SURFACES) if tag.attributes.get("value", "").startswith("$")]
    if not span_tags(root) and len(shown) == 1:
        control_kind = SURFACES[shown[0].kind]
        labels = f'<{control_kind} name="eventscout_trigger" toName={quoteattr(shown[0].name)}/>'
        xml = _insert(xml, shown[0].start, labels + _line_break(xml, shown[0]))
    config = parse_config(xml, control)
    if not config.stored(NEW_TYPE):
        xml = add_label(xml, config.control, NEW_TYPE, NEW_TYPE_COLOUR)
    root = parse_tags(xml)
    if any(tag.name == NAMING_BOX for tag in root.find()):
        return xml
    text = next(tag for tag in root.find(*SURFACES) if tag.name == config.target)
    shown_for = (
        f" whenTagName={quoteattr(config.control)} "
        f"whenLabelValue={quoteattr(config.stored(NEW_TYPE) or NEW_TYPE)}"
    ) * (config.result_type != "taxonomy")  # Its regions have no label to compare.
    lines = [
        f'<View visibleWhen="region-selected"{shown_for}>',
        '  <Header value="Should this be a type? Name it, and similar mentions follow." size="5"/>',
        f'  <TextArea name="{NAMING_BOX}" toName={quoteattr(config.target)} perRegion="true"',
        '    maxSubmissions="1" editable="true" rows="1" placeholder="A name (optional)"/>',
        f'  <Header value="{NAMING_RULE}" size="5"',
        '    style="font-size: 12px; font-weight: normal"/>',
        "</View>",
    ]
    return _insert(xml, text.end, "".join(_line_break(xml, text) + line for line in lines))


def with_roles(xml: str) -> str:
    """The config with the argument labels of roles.xml, unless it has roles of its own."""
    if parse_config(xml).has_roles:
        return xml
    template = files(__package__).joinpath("roles.xml").read_text(encoding="utf-8")
    tag = parse_tags(template).find("Labels")[1]
    return _with_role_tag(xml, template[tag.inner_start : tag.inner_end])


def with_role_label(xml: str, name: str) -> str:
    """In the first tag that is named for arguments, which is added if there is none."""
    tag = next(iter(parse_config(xml).role_labels), None)
    if tag is None:
        return with_role_label(_with_role_tag(xml, "\n  "), name)
    return add_label(xml, tag, name)


def _with_role_tag(xml: str, labels: str) -> str:
    root = parse_tags(xml)
    triggers, taken = trigger_tag(root), any(tag.name == "argument" for tag in root.find())
    name, line = "eventscout_argument" if taken else "argument", _line_break(xml, triggers)
    kind = triggers.kind if triggers.kind in CONTROLS else SURFACES[parse_config(xml).surface]
    opening = f'<{kind} name="{name}" toName={quoteattr(parse_config(xml).target)}>'
    labels = labels.replace("\n  ", line)
    return _insert(xml, triggers.end, f"{line}{opening}{labels}</{kind}>")


def with_workbench_link(xml: str, url: str) -> str:
    """A link under everything else. Only an inline <HyperText> opens one in a new tab."""
    root, source = parse_tags(xml), xml.encode()
    value = workbench_link(url)
    tag = (
        f'<HyperText name="{LINK}" inline="true" clickableLinks="true" selectionEnabled="false" '
        f"value={quoteattr(value)}/>"
    )
    old = next((own for own in root.find("HyperText") if own.name == LINK), None)
    if old is None:
        return _insert(xml, root.children[-1].end, _line_break(xml, root.children[-1]) + tag)
    if old.attributes.get("value") == value:
        return xml
    return source[: old.start].decode() + tag + source[old.end :].decode()


def with_scores_hidden(xml: str) -> str:
    """A score is a place in the queue, which Label Studio would show as a percentage."""
    last = parse_tags(xml).children[-1]
    return (
        xml
        if HIDDEN_SCORES in xml
        else _insert(xml, last.end, _line_break(xml, last) + HIDDEN_SCORES)
    )


def workbench_link(url: str) -> str:
    return f'<a href="{escape(url)}" target="_blank">{LINK_WORDS}</a>'


def with_label(xml: str, name: str) -> str:
    """The label goes last, where it moves none of the tag's hotkeys."""
    config = parse_config(xml)
    if config.stored(name):
        return xml
    return add_label(xml, config.control, name)


def with_attributes(xml: str, control: str, name: str, attributes: Mapping[str, str | None]) -> str:
    """On the label of this name. An empty value changes nothing, and None removes the attribute."""
    for key, value in attributes.items():
        label, source = label_in(xml, control, name), xml.encode()
        if label and value != "" and label.attributes.get(key) != value:
            found = list(_ATTRIBUTE.finditer(source, label.start, label.inner_start))
            old = next((own.span() for own in found if own[1].decode() == key), None)
            start, end = old or (found[-1].end(), found[-1].end())
            written = f" {key}={quoteattr(_NOT_XML.sub(' ', value))}" if value else ""
            before = source[:start].decode()
            xml = (
                (before[:-1] if old and before[-1] == " " else before)
                + written
                + source[end:].decode()
            )
    return xml


def label_in(xml: str, control: str, name: str) -> Tag | None:
    """An empty `control` is <Relations>."""
    root = parse_tags(xml)
    labels = (
        trigger_tag(root, control).find("Label", "Choice") if control else root.find("Relation")
    )
    return next((own for own in labels if own.attributes.get("value") == name), None)


def with_label_renamed(xml: str, old: str, new: str) -> str:
    return with_attributes(xml, parse_config(xml).control, old, {"value": new})


def without_label(xml: str, name: str, control: str | None = None) -> str:
    label, source = (
        label_in(xml, parse_config(xml).control if control is None else control, name),
        xml.encode(),
    )
    return (source[: label.start].rstrip() + source[label.end :]).decode() if label else xml


def add_label(xml: str, control: str, name: str, colour: str | None = None) -> str:
    """An empty `control` is <Relations>."""
    root, source = parse_tags(xml), xml.encode()
    tag = trigger_tag(root, control) if control else root.find("Relations")[0]
    label = f'<Label value={quoteattr(name)} background="{colour or unused_colour(root, tag)}"/>'
    label = (
        label.replace("<Label", "<Choice", 1).replace('" background="', '" color="')
        if tag.kind == "Taxonomy"
        else label
    )
    label = label if control else f"<Relation value={quoteattr(name)}/>"
    if tag.children:
        return _insert(xml, tag.children[-1].end, _line_break(xml, tag.children[-1]) + label)
    line = _line_break(xml, tag)
    if tag.inner_start < tag.end:
        return _insert(xml, tag.inner_start, f"{line}  {label}")
    before, after = source[: tag.end - len("/>")].decode(), source[tag.end :].decode()
    return f"{before}>{line}  {label}{line}</{tag.kind}>{after}"


def _line_break(xml: str, tag: Tag) -> str:
    """A new line, indented as the tag is."""
    match = re.search(r"\r?\n[ \t]*\Z", xml.encode()[: tag.start].decode())
    return match.group() if match else "\n"


def _insert(xml: str, at: int, text: str) -> str:
    source = xml.encode()
    return source[:at].decode() + text + source[at:].decode()
