"""The layouts in which research corpora of events are passed around."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from eventscout.data.corpus import Document
from eventscout.data.formats.fields import other_fields

Row = dict[str, Any]
IDS = "wnd_id", "sent_id", "doc_key", "id", "doc_id"


class Tokens:
    """They lie in the record's own text if all are found there in order, or else are joined."""

    def __init__(self, words: Sequence[str], text: Any = None) -> None:
        self.words, self._starts, at = words, list[int](), 0
        for word in words:
            if (
                not isinstance(text, str)
                or (start := text.find(word, at)) < 0
                or text[at:start].strip()
            ):
                text = " ".join(words)
                self._starts = list(accumulate((len(own) + 1 for own in words), initial=0))
                break
            self._starts.append(start)
            at = start + len(word)
        self.text: str = text or ""

    def span(self, first: int, stop: int, quote: str | None = None) -> Row:
        if not 0 <= first < stop <= len(self.words):
            raise ValueError("a span lies outside its sentence")
        start, end = self._starts[first], self._starts[stop - 1] + len(self.words[stop - 1])
        # Tokenisers respell quotes and brackets, so only one letter-run need be shared.
        words = re.sub(r"\W", "", self.text[start:end]).casefold()
        if (
            quote
            and (runs := re.findall(r"\w+", quote.casefold()))
            and not any(own in words for own in runs)
        ):
            raise ValueError(f"{quote[:40]!r} is not at its offsets")
        return {"start": start, "end": end}

    def of(self, mention: Row) -> Row:
        return self.span(mention["start"], mention["end"], mention.get("text"))


def _document(row: Row, text: str, events: list[Row] | None) -> Iterator[Document]:
    name = next((row[key] for key in IDS if key in row), None)
    rest = other_fields({k: v for k, v in row.items() if k != "sentence"}, "text")
    yield Document.model_validate({"id": name, "text": text, "events": events} | rest)


def read_oneie(row: Row) -> Iterator[Document]:
    """Also WikiEvents and TextEE."""
    tokens = Tokens(row["tokens"], row.get("text") or row.get("sentence"))
    entities = {own["id"]: own for own in row.get("entity_mentions", ())}
    events = [
        {
            "type": own.get("event_type") or own["event_name"],
            **tokens.of(own["trigger"]),
            "arguments": [
                {"role": a["role"], **tokens.of(a if "start" in a else entities[a["entity_id"]])}
                for a in own.get("arguments", ())
            ],
        }
        for own in row["event_mentions"]
    ]
    return _document(row, tokens.text, events)


def read_ace(row: Row) -> Iterator[Document]:
    tokens = Tokens(row["words"], row.get("sentence"))
    events = [
        {
            "type": own["event_type"],
            **tokens.of(own["trigger"]),
            "arguments": [{"role": a["role"], **tokens.of(a)} for a in own.get("arguments", ())],
        }
        for own in row["golden-event-mentions"]
    ]
    return _document(row, tokens.text, events)


def read_dygie(row: Row) -> Iterator[Document]:
    """A document or a sentence. Offsets count the document's tokens, and ends are inclusive."""
    sentences, found = (
        (row["sentences"], row["events"])
        if "sentences" in row
        else ([row["sentence"]], [row["event"]])
    )
    tokens, shift = Tokens([word for own in sentences for word in own]), row.get("s_start", 0)

    def span(own: list[Any]) -> Row:
        return tokens.span(own[0] - shift, own[-2] - shift + 1)

    events = [
        {
            "type": trigger[-1],
            **span(trigger),
            "arguments": [{"role": a[-1], **span(a)} for a in arguments],
        }
        for own in found
        for trigger, *arguments in own
    ]
    return _document(row, tokens.text, events)


def read_rams(row: Row) -> Iterator[Document]:
    tokens = Tokens([word for own in row["sentences"] for word in own])
    events = [
        {
            "type": types[0][0],
            **tokens.span(first, last + 1),
            "arguments": [
                {"role": re.sub(r"^evt\d+arg\d+", "", role), **tokens.span(own[0], own[1] + 1)}
                for trigger, own, role in row.get("gold_evt_links", ())
                if trigger == [first, last]
            ],
        }
        for first, last, types in row["evt_triggers"]
    ]
    return _document(row, tokens.text, events)


def read_duee(row: Row) -> Iterator[Document]:
    text = row["text"]

    def span(own: Row, key: str) -> Row:
        """Its offsets can be a character out, and DuEE-Fin has none."""
        words, given = own[key], own.get(f"{key}_start_index")
        starts = [found.start() for found in re.finditer(f"(?={re.escape(words)})", text)]
        if given is not None:
            starts = sorted(
                (n for n in starts if abs(n - given) <= 2), key=lambda n: abs(n - given)
            )[:1]
        if len(starts) != 1:
            raise ValueError(f"it is unclear where {words[:40]!r} is in the text")
        return {"start": starts[0], "end": starts[0] + len(words)}

    events = [
        {
            "type": own["event_type"],
            **span(own, "trigger"),
            "arguments": [
                {"role": a["role"], **span(a, "argument")} for a in own.get("arguments", ())
            ],
        }
        for own in row["event_list"]
    ]
    return _document(row, text, events)
