"""<Text>, <Paragraphs> and <HyperText> as plain text, and each one's offsets as code points in it.

Paragraphs and blocks are parted by BREAK, which Label Studio does not count. So offsets can be
converted either way from the plain text alone.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic import NonNegativeInt, TypeAdapter

from eventscout.data.formats.label_studio.hypertext import BREAK, Page
from eventscout.data.tokens import Range

_whole = TypeAdapter(NonNegativeInt).validate_python
"""A script or a spreadsheet may have turned 7 into 7.0 or "7"."""


def plain_text(kind: str, content: Any, text_key: str = "text", *, inline: bool = False) -> str:
    """Empty if the content is not what this kind of tag shows."""
    if kind == "Paragraphs":
        rows = content if isinstance(content, list) else []
        texts = (row.get(text_key) if isinstance(row, dict) else None for row in rows)
        return BREAK.join(t.replace(BREAK, " ") if isinstance(t, str) else "" for t in texts)
    if not isinstance(content, str):
        return ""
    return content if kind == "Text" else Page(content, inline=inline).text


def add_global_offsets(
    values: Iterable[dict[str, Any]], html: Any, *, inline: bool = False
) -> None:
    """Old and imported spans in HTML have only XPaths. Any that cannot be found stays as it is."""
    lacking = [value for value in values if has_only_xpaths(value)]
    if not lacking or not isinstance(html, str):
        return
    page = Page(html, inline=inline)
    counted = page.text.replace(BREAK, "")
    for value in lacking:
        with suppress(LookupError, TypeError, ValueError):
            starts = {key: page.start_of(value[key]) for key in ("start", "end")}
            value["globalOffsets"] = {
                key: at + from_utf16(counted[at:], value[f"{key}Offset"])
                for key, at in starts.items()
            }


def as_given(value: Any) -> Any:
    """The same with and without what `add_global_offsets` adds."""
    return value | {"globalOffsets": None} if _has_xpaths(value) else value


def has_only_xpaths(value: dict[str, Any]) -> bool:
    return _has_xpaths(value) and "globalOffsets" not in value


def _has_xpaths(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("start")).startswith("/")


def is_empty(value: dict[str, Any]) -> bool:
    """Whether a span ends where it starts."""
    ends = value["globalOffsets"] if isinstance(value.get("globalOffsets"), dict) else value
    return all(ends.get(f"start{key}") == ends.get(f"end{key}") for key in ("", "Offset"))


def read_span(value: dict[str, Any], text: str) -> Range | None:
    """None if the value is no span, or does not fit the text."""
    try:
        if "globalOffsets" in value:
            start, end = (_whole(value["globalOffsets"][key]) for key in ("start", "end"))
            if BREAK in text:
                counted = [at for at, character in enumerate(text) if character != BREAK]
                start, end = counted[start], counted[end - 1] + 1
        elif "startOffset" in value:
            start, end = (
                _in_paragraph(text, _whole(value[key]), _whole(value[f"{key}Offset"]))
                for key in ("start", "end")
            )
        else:
            start, end = _whole(value["start"]), _whole(value["end"])
    except (LookupError, TypeError, ValueError):
        return None
    return (start, end) if start < end <= len(text) else None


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
