"""Corpus documents in the formats that other tools read."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator

from eventscout.data.corpus import Document
from eventscout.data.tokens import covering, tokenize

COLUMNS = ("task", "type", "start", "end", "trigger", "annotated", "text")
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+@-])")


def corpus_lines(documents: Iterable[Document]) -> Iterator[str]:
    return (document.to_line() + "\n" for document in documents)


def conll(documents: Iterable[Document]) -> Iterator[str]:
    """Token and BIO tag, with a tab between. It has no way to mark a partial label, so texts that
    nobody went through are left out; of overlapping spans, the longest stays."""
    for document in documents:
        if document.is_annotated:
            tokens = tokenize(document.text)
            tags = ["O"] * len(tokens)
            for event in sorted(document.events or (), key=lambda event: event.start - event.end):
                own = covering(document.text, tokens, event.start, event.end)
                if all(tags[index] == "O" for index in own):
                    for index in own:
                        tags[index] = (
                            f"{'I' if index > own.start else 'B'}-{'_'.join(event.type.split())}"
                        )
            yield (
                "".join(
                    f"{document.text[slice(*token)]}\t{tag}\n"
                    for token, tag in zip(tokens, tags, strict=True)
                )
                + "\n"
            )


def table(documents: Iterable[Document]) -> Iterator[str]:
    """CSV with one row a mention, and one for each text that has none."""
    output = io.StringIO()
    rows = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    rows.writerow((*COLUMNS, "complete_for"))
    for document in documents:
        mentions: list[tuple[object, ...]] = [
            (e.type, e.start, e.end, document.text[e.start : e.end]) for e in document.events or ()
        ]
        types = document.complete_for
        partial = "" if types is None else json.dumps(types, ensure_ascii=False)
        for mention in mentions or [("", "", "", "")] * document.is_annotated:
            row = document.id, *mention, document.is_annotated, document.text, partial
            rows.writerow(map(_inert, row))
    yield "\ufeff" + output.getvalue()  # Excel reads UTF-8 only after this mark.


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def restored(cell: str) -> str:
    """A cell as it was before `_inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "jsonl": corpus_lines,
    "conll": conll,
    "csv": table,
}
