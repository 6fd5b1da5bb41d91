"""Events written as Label Studio's results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

from eventscout.data.corpus import NEW_TYPE, Argument, Event, Span
from eventscout.data.formats.label_studio.arguments import (
    PRE_LABELLED_ARGUMENT,
    PRE_LABELLED_TRIGGER,
)
from eventscout.data.formats.label_studio.regions import Json, read_regions, with_labels
from eventscout.data.formats.label_studio.surfaces import write_span
from ls_backend.domain.label_config.parsing import Config

CLUSTER_NOTE = "Cluster "
"""How our note on a `New type` span starts."""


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
    return f"{PRE_LABELLED_TRIGGER}{event.start}-{event.end}"


def span_result(event: Event, text: str, config: Config) -> Json:
    stored = config.stored(event.type) or event.type
    return {"id": region_id(event)} | labelled_span(event, text, config, config.control, stored)


def labelled_span(span: Span, text: str, config: Config, tag: str, stored: str) -> Json:
    kind = config.result_type if tag == config.control else config.kinds.get(tag, "labels")
    return {
        "type": kind,
        "from_name": tag,
        "to_name": config.target,
        "value": with_labels(
            write_span(config.surface, text, span.start, span.end), [stored], kind
        ),
    }


def write_arguments(events: Sequence[Event], text: str, config: Config) -> list[Json]:
    """The spans and then the links, for the roles that the config can still show."""
    events = [event for event in events if config.stored(event.type)]
    spans, links = {}, []
    for event in events:
        for argument in event.arguments:
            named, label = argument.role in config.relations, span_label(argument, config)
            target = next(
                (region_id(e) for e in events if e.type == label and e.overlaps(argument)), None
            )
            for number, (tag, stored) in enumerate(_argument_labels(config)):
                if target is None and config.argument_labels[tag][stored] == label:
                    target = f"{PRE_LABELLED_ARGUMENT}{argument.start}-{argument.end}-{number}"
                    spans[target] = labelled_span(argument, text, config, tag, stored) | {
                        "id": target
                    }
            if target:
                ends = {"from_id": region_id(event), "to_id": target, "direction": "right"}
                links.append({"type": "relation", **ends, "labels": [argument.role] * named})
    return [*spans.values(), *links]


def span_label(argument: Argument, config: Config) -> str:
    """Its own, where the link can carry the role."""
    return argument.label if argument.label and argument.role in config.relations else argument.role


def _argument_labels(config: Config) -> Iterator[tuple[str, str]]:
    return ((tag, stored) for tag, labels in config.argument_labels.items() for stored in labels)


def still_valid(result: Sequence[Json], text: str, config: Config) -> list[Json]:
    """A link goes with either of its ends, since a loose one breaks Label Studio's editor. An
    argument goes with its last link, or it would pass for another trigger's."""

    def spans(tag: str, labels: Mapping[str, str]) -> set[str]:
        regions = read_regions(result, text, tag, labels)
        return {r.id for r in regions if r.event.type in labels.values() and not r.misquote}

    triggers = spans(config.control, config.labels)
    ends = triggers.union(*starmap(spans, config.argument_labels.items()))
    links = [own for own in result if own.get("from_id") in triggers and own["to_id"] in ends]
    kept = triggers | {link["to_id"] for link in links}
    return [item for item in result if item.get("id") in kept] + links


def as_shown(result: Sequence[Json]) -> list[object]:
    """What an annotator would act on. A new round or a new count alone is not worth a write."""
    keys = "from_name", "value", "from_id", "to_id", "labels"
    return [(*map(item.get, keys), (item.get("meta") or {}).get("cluster")) for item in result]
