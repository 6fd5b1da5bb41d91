"""Events drawn in HTML, for a notebook or a page."""

import zlib
from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eventscout.data.corpus import Document

_PARAGRAPH = 'class="tex2jax_ignore mathjax_ignore" style="line-height: 2.1; white-space: pre-wrap"'
_TAG = "font: 600 11px system-ui, sans-serif; margin: 0 3px; white-space: nowrap"


def drawn(document: "Document") -> str:
    """Triggers are tinted and arguments underlined. A role has the number of its trigger."""
    spans = []
    for number, event in enumerate(sorted(document.events or (), key=lambda own: own.key), 1):
        hue = zlib.crc32(event.type.encode()) % 360
        spans.append(
            (
                event.start,
                event.end,
                f"{event.type} {number}",
                hue,
                f"background: hsl({hue} 80% 55% / 0.3)",
            )
        )
        line = f"border-bottom: 2px solid hsl({hue} 70% 50%)"
        spans += (
            (own.start, own.end, f"{own.role} of {number}", hue, line) for own in event.arguments
        )
    cuts, parts, open_spans = (
        sorted({0, len(document.text), *(n for s in spans for n in s[:2])}),
        [],
        [],
    )
    spans.sort(reverse=True)
    for start, end in pairwise(cuts):
        while spans and spans[-1][0] == start:
            open_spans.append(spans.pop())
        words, style = escape(document.text[start:end]), "; ".join(own[4] for own in open_spans)
        parts.append(f'<span style="{style}">{words}</span>' if style else words)
        for _, _, label, hue, _ in (own for own in open_spans if own[1] == end):
            parts.append(f'<sup style="{_TAG}; color: hsl({hue} 60% 45%)">{escape(label)}</sup>')
        open_spans = [own for own in open_spans if own[1] > end]
    return f'<p {_PARAGRAPH} dir="auto">{"".join(parts)}</p>'


def page(documents: Iterable["Document"]) -> Iterator[str]:
    yield '<!doctype html>\n<meta charset="utf-8"><meta name="color-scheme" content="light dark">'
    yield '<title>Events</title>\n<body style="max-width: 60em; margin: 2em auto; padding: 0 1em; '
    yield 'font: 16px system-ui, sans-serif">\n'
    for document in documents:
        yield f"<hr><small>{escape(str(document.id))}</small>{drawn(document)}\n"
