"""Label Studio's results, read as labelled regions and written from events."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from eventscout.data.corpus import NEW_TYPE, Event, Span
from eventscout.data.tokens import trim
from ls_backend.studio.config import CONTROLS, NAMING_BOX, Config
from ls_backend.studio.surfaces import read_span, write_span

Json = dict[str, Any]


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


def labels_key(value: Json) -> str:
    """Each control keeps its labels under its own name."""
    return next((key for key in map(str.lower, CONTROLS) if key in value), "labels")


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
        for stored in filter(None, item["value"].get(labels_key(item["value"])) or ()):
            event = Event(type=labels.get(stored, stored), start=start, end=end, cluster=cluster)
            typed = names.get(item.get("id"), "") if event.type == NEW_TYPE else ""
            by_hand = item.get("origin") in ("manual", "prediction-changed")
            regions.append(Region(str(item.get("id")), event, typed, by_hand, made_in, misquote))
    return regions


def quotes(quoted: object, words: str) -> bool:
    """In letters and digits. Label Studio may note nothing, and garbles a line break."""
    one, other = (re.sub(r"\\[nrt]|\W", "", own) for own in (str(quoted or ""), words))
    return one in ("", other)


def write_regions(
    events: Iterable[Event],
    text: str,
    config: Config,
    round_number: int,
    notes: Mapping[int | str, list[str]],
) -> list[Json]:
    """Results for the events whose label the config still has. `notes` are by cluster or type."""
    results = []
    for event in events:
        if config.stored(event.type) is None:
            continue
        meta = {
            "round": round_number,
            "cluster": event.cluster,
            "text": notes.get(
                event.cluster if event.type == NEW_TYPE and event.cluster else event.type
            ),
        }
        meta = {key: value for key, value in meta.items() if value is not None}
        results.append(span_result(event, text, config) | {"score": event.score, "meta": meta})
    return results


def region_id(event: Event) -> str:
    return f"es{event.start}-{event.end}"


def span_result(event: Event, text: str, config: Config) -> Json:
    stored = config.stored(event.type) or event.type
    return {"id": region_id(event)} | labelled_span(event, text, config, config.control, stored)


def labelled_span(span: Span, text: str, config: Config, tag: str, stored: str) -> Json:
    return {
        "type": config.result_type,
        "from_name": tag,
        "to_name": config.target,
        "value": write_span(config.surface, text, span.start, span.end)
        | {config.result_type: [stored]},
    }
