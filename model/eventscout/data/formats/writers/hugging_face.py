"""A folder that `datasets.load_dataset` opens: JSON lines for each split, and their features."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eventscout.data.corpus import Document, Span, types_in
from eventscout.data.formats.writers.text import tags_of
from eventscout.data.tokens import tokenize

_SPAN = {"start": "int64", "end": "int64", "text": "string"}
FEATURES: dict[str, Any] = {
    "id": "string",
    "text": "string",
    "events": [{"type": "string", **_SPAN, "arguments": [{"role": "string", **_SPAN}]}],
    "complete_for": ["string"],
    "rejected": [{"type": "string", **_SPAN}],
    "disputed": [_SPAN],
    "tokens": ["string"],
    "tags": ["string"],
}
ABOUT = """Offsets count code points, and the end is exclusive. An unmarked word is none of the
types in `complete_for`, and may be any other. A tag is null where that leaves it unknown.
"""


_PLAIN: dict[tuple[type, ...], str] = {
    (str,): "string",
    (int,): "int64",
    (float,): "float64",
    (bool,): "bool",
}


def write_dataset(parts: Mapping[str, Sequence[Document]], out: Path) -> None:
    """An `out` that is named as a JSON file gets the lines alone."""
    documents = [own for part in parts.values() for own in part]
    types, kinds = types_in(documents), defaultdict[str, set[type]](set)
    for key, value in (own for d in documents for own in (d.model_extra or {}).items()):
        kinds[key] |= {type(value)} - {type(None)}
    others = {key: _PLAIN.get(tuple(own), "") for key, own in kinds.items() if key not in FEATURES}

    def lines(part: Sequence[Document]) -> bytes:
        return "".join(json.dumps(_row(own, types, others)) + "\n" for own in part).encode()

    if out.suffix in (".json", ".jsonl") and len(parts) == 1:
        out.write_bytes(lines(documents))
        return
    out.mkdir(parents=True, exist_ok=True)
    names = {name: name.replace("dev", "validation") for name in parts if parts[name]}
    for name, split_name in names.items():
        (out / f"{split_name}.jsonl").write_bytes(lines(parts[name]))
    features = _described(FEATURES | {key: own or "string" for key, own in others.items()})
    card = json.dumps({"dataset_info": {"features": features}}, ensure_ascii=False)
    (out / "README.md").write_text(f"---\n{card}\n---\n\n{ABOUT}", encoding="utf-8")


def _row(document: Document, types: list[str], others: Mapping[str, str]) -> dict[str, Any]:
    """Other fields that are not all of one plain kind are written as JSON."""
    text, tokens, extra = document.text, tokenize(document.text), document.model_extra or {}

    def place(own: Span) -> dict[str, Any]:
        return {"start": own.start, "end": own.end, "text": text[own.start : own.end]}

    complete = [name for name in types if document.is_complete_for(name)]
    tags = tags_of(document, tokens, "O" if document.is_annotated and complete == types else None)
    return {
        "id": str(document.id),
        "text": text,
        "events": [
            {
                "type": e.type,
                **place(e),
                "arguments": [{"role": a.role, **place(a)} for a in e.arguments],
            }
            for e in document.events or ()
        ],
        "complete_for": complete,
        "rejected": [{"type": own.type, **place(own)} for own in document.rejected],
        "disputed": list(map(place, document.disputed)),
        "tokens": [text[start:end] for start, end in tokens],
        "tags": tags,
        **{
            key: extra.get(key) if kind or key not in extra else json.dumps(extra[key])
            for key, kind in others.items()
        },
    }


def _described(features: Mapping[str, Any]) -> list[dict[str, Any]]:
    """As a dataset card has them."""
    return [
        {"name": name, "dtype": own}
        if isinstance(own, str)
        else {"name": name, "list": own[0] if isinstance(own[0], str) else _described(own[0])}
        for name, own in features.items()
    ]
