"""A labelling config as a tree of tags."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from eventscout.errors import EventscoutError

DEEPEST = 100
_START_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")


@dataclass
class Tag:
    """An XML element with its place in the config's UTF-8 bytes, so that edits leave the rest."""

    kind: str
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Tag"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def find(self, *kinds: str) -> list["Tag"]:
        own = [self] if not kinds or self.kind in kinds else []
        return own + [found for child in self.children for found in child.find(*kinds)]


def parse_tags(xml: str) -> Tag:
    source, parser = xml.encode(), expat.ParserCreate("utf-8")
    stack = [Tag("", {}, 0, 0)]

    def opened(kind: str, attributes: dict[str, str]) -> None:
        match = _START_TAG.match(source, parser.CurrentByteIndex)
        assert match
        if len(stack) > DEEPEST:
            raise EventscoutError(f"The labelling config nests more than {DEEPEST} tags deep.")
        stack[-1].children.append(Tag(kind, attributes, match.start(), match.end()))
        stack.append(stack[-1].children[-1])

    def closed(_: str) -> None:
        tag = stack.pop()
        if source[: tag.inner_start].endswith(b"/>"):
            tag.inner_end = tag.end = tag.inner_start
        else:
            tag.inner_end = parser.CurrentByteIndex
            tag.end = source.index(b">", tag.inner_end) + 1

    def refuse(*_: object) -> None:
        raise EventscoutError("The labelling config holds a DOCTYPE: remove it.")

    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(source, True)
    except expat.ExpatError as error:
        raise EventscoutError(f"The labelling config is not valid XML: {error}.") from error
    return stack[0].children[0]
