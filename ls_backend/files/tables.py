"""CSV and TSV: texts in a column, Label Studio's CSV export, or our own."""

import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from ls_backend.files.fields import field_key, is_prose, text_field_of
from ls_backend.files.flat_export import OWN_COLUMNS, is_flat_export, read_flat
from ls_backend.files.source import Record, read_text, with_plain_breaks
from ls_backend.files.write import COLUMNS, restored
from ls_backend.studio.config import LONGEST_TEXT
from model.corpus import Document, Event
from model.errors import EventscoutError


def read_table(
    path: Path, *, tabs: bool, text_field: str | None, labels_tag: str | None
) -> list[Document]:
    records = _records(path, tabs=tabs, named=text_field)
    if not records:
        return []
    if set(COLUMNS) <= set(map(field_key, records[0].content)):
        return _read_ours([r._replace(content=_by_key(r.content)) for r in records])
    parsed = [r._replace(content={k: _cell(k, v) for k, v in r.content.items()}) for r in records]
    if is_flat_export(parsed):
        return read_flat(path, parsed, text_field, labels_tag, loose_breaks=True)
    field = text_field_of(path, [record.content for record in records], text_field)
    return [
        Document(
            id=row.get("id", "").strip() or str(number), text=with_plain_breaks(row[field]).strip()
        )
        for _, number, row in records
    ]


def _records(path: Path, *, tabs: bool, named: str | None) -> list[Record]:
    content, separators = read_text(path), "\t" if tabs else ",;\t"
    if hint := re.match(r"sep=(.)(?=\r?\n)", content, re.IGNORECASE):  # Excel's own first line.
        content, separators = content[hint.end() :], hint[1]
    csv.field_size_limit(100 * LONGEST_TEXT)
    header = re.sub('"[^"]*"', "", content.lstrip()[:10_000]).partition("\n")[0]
    # A single column shows no separator, and is read with one that does not cut its texts.
    ranked = sorted(separators, key=header.count, reverse=True)
    separator = ranked[0] if header.count(ranked[0]) else "\x1f"
    try:
        rows = _rows(path, content, separator, csv.QUOTE_MINIMAL)
    except EventscoutError:
        if not tabs:
            raise
        # Most programs write TSV without quoting, and a text may well open with a quotation.
        rows = _rows(path, content, separator, csv.QUOTE_NONE)
    if not rows:
        return []
    names = [name.strip() for name in rows[0].content]
    names = [field_key(n) if field_key(n) in OWN_COLUMNS else n for n in names]
    sentence = next(
        (n for n in names if is_prose(n, 4) or (is_prose(n) and n[-1] in ".!?。")), None
    )
    if sentence and not (named and field_key(named) in map(field_key, names)):
        raise EventscoutError(
            f"{rows[0].place}: {sentence[:40]!r} looks like a text or a title: the first row must "
            "name the columns. If it does, name the text's with --text-field."
        )
    if twice := [n for n in names if n and names.count(n) > 1]:
        raise EventscoutError(f"{rows[0].place}: two columns are called {twice[0]!r}.")
    if (
        len(names) == 1
        and len(rows) > 1
        and "text" in map(field_key, re.split("[,;\t]", rows[1].content[0]))
    ):
        raise EventscoutError(f"{rows[0].place}: the first row must name the columns.")
    records = []
    for place, _, cells in rows[1:]:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise EventscoutError(
                f"{place}: {len(cells)} cells under {len(names)} columns: put a text that holds "
                "the separator in double quotes."
            )
        row = dict(zip(names, [*cells, *[""] * len(names)], strict=False))
        records.append(Record(place, len(records) + 1, row))
    return records


def _rows(path: Path, content: str, separator: str, quoting: Any) -> list[Record]:
    reader = csv.reader(
        io.StringIO(content, newline=""),
        delimiter=separator,
        strict=True,
        quoting=quoting,
        skipinitialspace=separator != "\t",
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip(" \t,;") for cell in cells):
                rows.append(Record(f"{path}, line {line}", line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise EventscoutError(
            f"{path}, line {line}: a double quote is out of place ({error}): put such a cell in "
            "double quotes, and double those inside it."
        ) from None
    return rows


def _by_key(row: dict[str, str]) -> dict[str, str]:
    return {field_key(name): restored(cell) for name, cell in row.items()}


def _cell(name: str, cell: str) -> Any:
    """Label Studio writes spans and paragraphs as JSON inside a cell."""
    if re.match(r'\s*\[\s*{\s*"', cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell.strip() if name in OWN_COLUMNS else cell


def _read_ours(records: Sequence[Record]) -> list[Document]:
    documents = []
    for (task, text), group in groupby(
        records, lambda r: (r.content["task"].strip(), r.content["text"])
    ):
        own = list(group)
        rows = [record for record in own if record.content["type"].strip()]
        for version in (with_plain_breaks(text), text):
            events = [_event(row, version) for _, _, row in rows]
            if all(events):
                break
        else:
            raise EventscoutError(
                f"{rows[events.index(None)].place}: the trigger is not at these offsets."
            )
        whole = field_key(own[0].content["annotated"]) != "false"
        documents.append(
            Document(
                id=task,
                text=version,
                events=[e for e in events if e],
                complete_for=None if whole else [],
            )
        )
    return documents


def _event(row: dict[str, str], text: str) -> Event | None:
    with suppress(ValueError):
        event = Event(type=row["type"].strip(), start=int(row["start"]), end=int(row["end"]))
        quoted = with_plain_breaks(text[event.start : event.end]) == with_plain_breaks(
            row["trigger"]
        )
        return event if quoted and event.start < event.end <= len(text) else None
    return None
