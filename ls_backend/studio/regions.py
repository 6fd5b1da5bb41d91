"""Label Studio's results, read as labelled regions and written from events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ls_backend.studio.config import NAMING_BOX, Config
from model.corpus import NEW_TYPE, Event, Span
from model.text.tokens import trim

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
        start, end = item["value"].get("start"), item["value"].get("end")
        if (
            item.get("from_name") != control
            or not isinstance(start, int)
            or not isinstance(end, int)
        ):
            continue
        if not 0 <= start < end <= len(text) or not text[start:end].strip():
            continue
        start, end = trim(text, start, end)
        meta = item.get("meta") or {}
        cluster, made_in = (
            meta[k] if isinstance(meta.get(k), int) else None for k in ("cluster", "round")
        )
        for stored in filter(None, item["value"].get("labels") or ()):
            event = Event(type=labels.get(stored, stored), start=start, end=end, cluster=cluster)
            typed = names.get(item.get("id"), "") if event.type == NEW_TYPE else ""
            by_hand = item.get("origin") in ("manual", "prediction-changed")
            regions.append(Region(str(item.get("id")), event, typed, by_hand, made_in))
    return regions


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
    value = {"start": span.start, "end": span.end, "text": text[span.start : span.end]}
    return {
        "type": "labels",
        "from_name": tag,
        "to_name": config.target,
        "value": value | {"labels": [stored]},
    }
