"""The formats that are one text file: corpus lines, CoNLL and CSV."""

import csv
import io
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from eventscout.data.corpus import Document, Event
from eventscout.data.tokens import Range, covering, sentences, tokenize

COLUMNS = ("task", "type", "start", "end", "trigger", "annotated", "text")
MORE_COLUMNS = ("complete_for", "id", "arguments")
STUDIO_ID = "task_id"
"""The field that has Label Studio's number for a task which has an id of its own."""
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+@-])")


def corpus_lines(documents: Iterable[Document]) -> Iterator[str]:
    return (document.to_line() + "\n" for document in documents)


def apart(document: Document) -> list[Event]:
    """Of overlapping triggers, the longest."""
    kept, taken = [], set[int]()
    for event in sorted(document.events or (), key=lambda own: own.start - own.end):
        if taken.isdisjoint(range(event.start, event.end)):
            kept.append(event)
            taken.update(range(event.start, event.end))
    return kept


def tags_of(
    document: Document, tokens: list[Range], unmarked: str | None = "O"
) -> list[str | None]:
    """BIO. A disputed token has none."""
    tags = [unmarked] * len(tokens)
    for span in (*document.disputed, *apart(document)):
        for index in (own := covering(document.text, tokens, span.start, span.end)):
            name = "_".join(span.type.split()) if isinstance(span, Event) else None
            tags[index] = name and f"{'I' if index > own.start else 'B'}-{name}"
    return tags


def conll(documents: Iterable[Document]) -> Iterator[str]:
    """Token and tag, with a tab between, and a blank line after each sentence."""
    for document in (own for own in documents if own.is_annotated):
        tokens = tokenize(document.text)
        tags, starts = tags_of(document, tokens), [start for start, _ in tokens]
        cuts = {bisect_left(starts, start) for start, _ in sentences(document.text)} - {len(tokens)}
        cuts = {cut for cut in cuts if not (tags[cut] or "").startswith("I-")}
        for first, last in pairwise(sorted({*cuts, len(tokens)})):
            if all(tags[first:last]):
                yield (
                    "".join(
                        f"{document.text[slice(*tokens[n])]}\t{tags[n]}\n"
                        for n in range(first, last)
                    )
                    + "\n"
                )


def table(documents: Sequence[Document]) -> Iterator[str]:
    """CSV with one row a mention, and one for each text that has none."""
    output = io.StringIO()
    rows, ours = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC), (*COLUMNS, *MORE_COLUMNS)
    others = [
        key
        for key in dict.fromkeys(key for d in documents for key in d.model_extra or ())
        if key != STUDIO_ID
    ]
    rows.writerow(
        (*ours, *(_inert(f"{key} (field)" if key.casefold() in ours else key) for key in others))
    )
    for document in documents:
        text, extra = document.text, document.model_extra or {}
        mentions: list[tuple[object, ...]] = [
            (
                e.type,
                e.start,
                e.end,
                text[e.start : e.end],
                [
                    a.model_dump(exclude_none=True) | {"text": text[a.start : a.end]}
                    for a in e.arguments
                ]
                or None,
            )
            for e in document.events or ()
        ]
        for *mention, arguments in mentions or [("",) * 5] * document.is_annotated:
            row = (
                extra.get(STUDIO_ID, document.id),
                *mention,
                document.is_annotated,
                text,
                document.complete_for,
                document.id,
                arguments,
            )
            cells = (*row, *map(extra.get, others))
            rows.writerow(
                _inert(json.dumps(own, ensure_ascii=False) if isinstance(own, list | dict) else own)
                for own in cells
            )
    yield "\ufeff" + output.getvalue()  # Excel reads UTF-8 only after this mark.


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def restored(cell: str) -> str:
    """A cell as it was before `_inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
