"""Label Studio's results, read as labelled regions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.data.formats.label_studio.surfaces import read_span
from eventscout.data.tokens import trim

Json = dict[str, Any]

NAMING_BOX = "eventscout_name"
SOURCE_ID = "source_id"
"""In a task's meta: the id that it had in the file from which we imported it."""
CONTROLS = ("Labels", "ParagraphLabels", "HyperTextLabels")
_KEYS = (*map(str.lower, CONTROLS), "taxonomy", "choices")
STEP = "\x1f"
TRIGGER_TAG = re.compile("trigger|event", re.IGNORECASE)
ROLE_TAG = re.compile("(?<![a-z])arg|argument|role|participant", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    """One label on one span of an annotation."""

    id: str
    event: Event
    typed_name: str = ""
    by_hand: bool = False
    """Whether the annotator drew or changed it, as opposed to accepting a pre-label."""
    round: int | None = None
    misquote: str = ""
    """The words that Label Studio noted for it, if others stand at its offsets."""


def region_of(item: Json) -> str:
    """The id that a region's results share. Links have none, and nor may imported spans."""
    if item.get("type") == "relation":
        return f"{item.get('from_id')}>{item.get('to_id')}"
    if item.get("id") is not None:
        return str(item["id"])
    value = item["value"] if isinstance(item.get("value"), dict) else {}
    ends = (value.get(key) for key in ("start", "end", "startOffset", "endOffset"))
    return f"{item.get('from_name')}@{'-'.join(map(str, ends))}"


def labels_key(value: Json) -> str:
    """Each control keeps its labels under its own name."""
    return next((key for key in _KEYS if key in value), "labels")


def labels_of(value: Json) -> list[str]:
    """A taxonomy's path is one label, with STEP between its parts."""
    found = value.get(labels_key(value)) or ()
    return [STEP.join(map(str, own)) if isinstance(own, list) else own for own in found]


def with_labels(value: Json, labels: Iterable[str], key: str | None = None) -> Json:
    key = key or labels_key(value)
    return value | {key: [own.split(STEP) if key == "taxonomy" else own for own in labels]}


def values_in(result: Iterable[Json] | None, control: str | None = None) -> list[Json]:
    """Those of one tag, or of all. A relation has none."""
    items = (item for item in result or () if control in (None, item.get("from_name")))
    return [item["value"] for item in items if isinstance(item.get("value"), dict)]


def read_regions(
    result: Iterable[Json], text: str, control: str, labels: Mapping[str, str]
) -> list[Region]:
    """Offsets are trusted over `value.text`, which Label Studio garbles around line breaks."""
    result = [item for item in result if isinstance(item.get("value"), dict)]
    names = {
        item.get("id"): " ".join(" ".join(item["value"].get("text") or ()).split())
        for item in result
        if item.get("from_name") == NAMING_BOX
    }
    regions = []
    for item in result:
        span = read_span(item["value"], text) if item.get("from_name") == control else None
        if span is None or not text[slice(*span)].strip():
            continue
        noted = item["value"].get("text")
        misquote = "" if quotes(noted, text[slice(*span)]) else str(noted)
        start, end = trim(text, *span)
        meta = item["meta"] if isinstance(item.get("meta"), dict) else {}
        cluster, made_in = (
            meta[k] if isinstance(meta.get(k), int) else None for k in ("cluster", "round")
        )
        for stored in filter(None, labels_of(item["value"])):
            event = Event(
                type=labels.get(stored, stored.replace(STEP, ".")),
                start=start,
                end=end,
                cluster=cluster,
            )
            typed = names.get(item.get("id"), "") if event.type == NEW_TYPE else ""
            by_hand = item.get("origin") in ("manual", "prediction-changed")
            regions.append(Region(region_of(item), event, typed, by_hand, made_in, misquote))
    return regions


def quotes(quoted: object, words: str) -> bool:
    """In letters and digits. Label Studio may note nothing, and garbles a line break."""
    one, other = (re.sub(r"\\[nrt]|\W", "", own) for own in (str(quoted or ""), words))
    return one in ("", other)
