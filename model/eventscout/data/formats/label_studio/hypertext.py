"""HTML as Label Studio's editor counts it: its text nodes, and one character for each <br>."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

import html5lib

BREAK = "\u2029"
"""Parts blocks, and the paragraphs of a dialogue. Label Studio does not count it."""

_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"),
    *("q", "s", "small", "span", "strong", "sub", "time", "u", "var", "wbr", "br"),
}
_REMOVED = {"script", "iframe", "template"}
_UNSEEN = {"style", "title", "noscript"}
_STEP = re.compile(r"/([^/\[]+)(?:\[([1-9]\d*)\])?")


class Place(NamedTuple):
    """Where an element's content starts, or the text that follows the element."""

    element: Element
    is_tail: bool = False


class Page:
    def __init__(self, html: str, *, inline: bool) -> None:
        parse = html5lib.parseFragment if inline else html5lib.parse
        root = parse(html.replace(BREAK, " "), namespaceHTMLElements=False)
        body = root if inline else root.find("body")
        self._root: Element = Element("body") if body is None else body
        self._parts = list(_walk(self._root))
        self.text = "".join(part for part in self._parts if isinstance(part, str))

    def start_of(self, xpath: str) -> int:
        """The global offset of a node such as /p[2]/text()[1]. LookupError if there is none."""
        place = Place(self._root)
        for name, number in _STEP.findall(xpath):
            parent = place.element
            if name == "text()":
                nodes = [place] * bool(parent.text) + [Place(c, True) for c in parent if c.tail]
            else:
                nodes = [Place(child) for child in parent if child.tag == name.lower()]
            place = nodes[int(number or 1) - 1]
        return self._offsets[place]

    @cached_property
    def _offsets(self) -> dict[Place, int]:
        offsets, at = {}, 0
        for part in self._parts:
            if isinstance(part, Place):
                offsets[part] = at
            elif part != BREAK:
                at += len(part)
        return offsets


def _walk(root: Element) -> Iterator[str | Place]:
    """It does not recurse, since a page may nest without limit."""
    waiting: list[Element | str | Place] = [*reversed(root), root.text or "", Place(root)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str | Place):
            yield node
            continue
        waiting += [node.tail or "", Place(node, is_tail=True)]
        if node.tag in _UNSEEN:
            yield " " * len("".join(node.itertext()))
        elif isinstance(node.tag, str) and node.tag not in _REMOVED:
            edge = "" if node.tag in _INLINE else BREAK
            yield "\n" if node.tag == "br" else edge
            waiting += [edge, *reversed(node), node.text or "", Place(node)]
