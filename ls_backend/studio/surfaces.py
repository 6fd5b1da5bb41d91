"""<Text>, <Paragraphs> and <HyperText> as plain text, and each one's offsets as code points in it.

Paragraphs and blocks are parted by BREAK, which Label Studio does not count. So offsets can be
converted either way from the plain text alone.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import html5lib

BREAK = "\u2029"
Range = tuple[int, int]

_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"),
    *("q", "s", "small", "span", "strong", "sub", "time", "u", "var", "wbr", "br"),
}
_REMOVED = {"script", "iframe", "template"}
_UNSEEN = {"style", "title", "noscript"}


def plain_text(kind: str, content: Any, text_key: str = "text", *, inline: bool = False) -> str:
    """Empty if the content is not what this kind of tag shows."""
    if kind == "Paragraphs":
        rows = content if isinstance(content, list) else []
        texts = (row.get(text_key) if isinstance(row, dict) else None for row in rows)
        return BREAK.join(t.replace(BREAK, " ") if isinstance(t, str) else "" for t in texts)
    if not isinstance(content, str):
        return ""
    if kind == "Text":
        return content
    parse = html5lib.parseFragment if inline else html5lib.parse
    root = parse(content.replace(BREAK, " "), namespaceHTMLElements=False)
    body = root if inline else root.find("body")
    return "".join(_text_nodes(body)) if body is not None else ""


def _text_nodes(root: Element) -> Iterator[str]:
    """What the browser counts: text nodes, and one for each <br>. It does not recurse, since a
    page may nest without limit."""
    waiting: list[Element | str] = [*reversed(root), root.text or ""]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
            continue
        waiting.append(node.tail or "")
        if node.tag in _UNSEEN:
            yield " " * len("".join(node.itertext()))
        elif isinstance(node.tag, str) and node.tag not in _REMOVED:
            edge = "" if node.tag in _INLINE else BREAK
            yield "\n" if node.tag == "br" else edge
            waiting += [edge, *reversed(node), node.text or ""]


def read_span(value: dict[str, Any], text: str) -> Range | None:
    """None if the value is no span, or does not fit the text."""
    try:
        if "globalOffsets" in value:
            start, end = value["globalOffsets"]["start"], value["globalOffsets"]["end"]
            if BREAK in text:
                counted = [at for at, character in enumerate(text) if character != BREAK]
                start, end = counted[start], counted[end - 1] + 1
        elif "startOffset" in value:
            start, end = (
                _in_paragraph(text, int(value[k]), value[f"{k}Offset"]) for k in ("start", "end")
            )
        else:
            start, end = value["start"], value["end"]
    except (LookupError, TypeError, ValueError):
        return None
    fits = isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)
    return (start, end) if fits else None


def write_span(kind: str, text: str, start: int, end: int) -> dict[str, Any]:
    if kind == "Text":
        return {"start": start, "end": end, "text": text[start:end]}
    words = text[start:end].replace(BREAK, "")
    if kind == "HyperText":
        first, last = (at - text.count(BREAK, 0, at) for at in (start, end))
        paths = {"start": "", "end": "", "startOffset": 0, "endOffset": 0}
        return paths | {"globalOffsets": {"start": first, "end": last}, "text": words}
    value: dict[str, Any] = {"text": words}
    for key, at in (("start", start), ("end", end)):
        before = text[:at].rpartition(BREAK)[2]
        value |= {key: str(text.count(BREAK, 0, at)), f"{key}Offset": len(_utf16(before)) // 2}
    return value


def from_utf16(text: str, units: int) -> int:
    if not 0 <= 2 * units <= len(encoded := _utf16(text)):
        raise ValueError(units)
    return len(encoded[: 2 * units].decode("utf-16-le", "surrogatepass"))


def _in_paragraph(text: str, number: int, units: int) -> int:
    paragraphs = text.split(BREAK)
    return sum(len(own) + 1 for own in paragraphs[:number]) + from_utf16(paragraphs[number], units)


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
