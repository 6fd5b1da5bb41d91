"""brat standoff. What brat cannot hold goes in an index beside it, which our reader takes up."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from eventscout.data.corpus import Document, Span
from eventscout.data.formats.brat import INDEX

ENTITY = "Argument"


class _Names(dict[str, str]):
    """What each of brat's names stands for. They have no spaces, colons or the like."""

    def of(self, name: str, number: int = 1) -> str:
        plain = re.sub(r"[^\w-]", "_", name) + (str(number) if number > 1 else "")
        while self.setdefault(plain, name) != name:
            plain += "_"
        return plain


def write_brat(documents: Sequence[Document], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names, texts, roles, entities = (
        _Names(),
        dict[str, Any](),
        defaultdict[str, set[str]](set),
        {ENTITY},
    )
    for number, document in enumerate(documents, 1):
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", str(document.id or number))[:80].lower()
        while stem in texts or re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem):  # Windows' own.
            stem += f"-{number}"
        (folder / f"{stem}.txt").write_bytes(document.text.encode())
        if document.events is not None:
            (folder / f"{stem}.ann").write_bytes("".join(_lines(document, names)).encode())
        own = {"type": True, "start": True, "end": True, "arguments": True}
        rest = document.model_dump(
            mode="json", exclude_defaults=True, exclude={"text": True, "events": {"__all__": own}}
        )
        texts[stem] = {"length": len(document.text), "rest": rest}
        for event in document.events or ():
            roles[names.of(event.type)] |= {names.of(argument.role) for argument in event.arguments}
            entities |= {names.of(argument.label) for argument in event.arguments if argument.label}
    events = (
        f"{name}\t{', '.join(f'{role}*:<ANY>' for role in sorted(own))}".strip()
        for name, own in roles.items()
    )
    sections = (
        "[entities]",
        *sorted(entities),
        "[relations]",
        "ENTITY-NESTING\tArg1:<ANY>, Arg2:<ANY>",
        "[events]",
        *events,
        "[attributes]",
    )
    (folder / "annotation.conf").write_text("\n".join(sections) + "\n", encoding="utf-8")
    (folder / INDEX).write_text(json.dumps({"names": names, "texts": texts}), encoding="utf-8")


def _lines(document: Document, names: _Names) -> Iterator[str]:
    spans: dict[tuple[int, int, str], str] = {}

    def key_of(span: Span, kind: str) -> str:
        return spans.setdefault((span.start, span.end, kind), f"T{len(spans) + 1}")

    for number, event in enumerate(document.events or (), 1):
        parts, times = (
            [f"{names.of(event.type)}:{key_of(event, names.of(event.type))}"],
            Counter[str](),
        )
        for own in event.arguments:
            times[own.role] += 1
            kind = names.of(own.label) if own.label else ENTITY
            parts.append(f"{names.of(own.role, times[own.role])}:{key_of(own, kind)}")
        yield f"E{number}\t{' '.join(parts)}\n"
    for (start, end, kind), key in spans.items():
        # A span that crosses a line break is written in pieces.
        pieces = list(
            re.compile(r"[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+").finditer(
                document.text, start, end
            )
        )
        offsets = ";".join(f"{own.start()} {own.end()}" for own in pieces)
        yield f"{key}\t{kind} {offsets}\t{' '.join(own[0] for own in pieces)}\n"
