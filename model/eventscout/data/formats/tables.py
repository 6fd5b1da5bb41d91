"""CSV and TSV: texts in a column, Label Studio's CSV export, or our own."""

import csv
import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from eventscout.data.corpus import LONGEST_TEXT, Document, Event
from eventscout.data.formats.fields import field_key, is_prose, other_fields, text_field_of
from eventscout.data.formats.label_studio.flat_export import OWN_COLUMNS, is_flat_export, read_flat
from eventscout.data.formats.source import Options, Record, read_text, with_plain_breaks
from eventscout.data.formats.writers.text import COLUMNS, MORE_COLUMNS, STUDIO_ID, restored
from eventscout.errors import EventscoutError

log = logging.getLogger(__name__)

_NAMES = TypeAdapter[list[str] | None](list[str] | None)
_QUOTED = re.compile(r'"([^"]|"")*"')


def read_table(path: Path, *, tabs: bool, options: Options) -> list[Document]:
    text_field = options.text_field
    records = _records(rows_of(path, tabs=tabs), text_field)
    if not records:
        return []
    if set(COLUMNS) <= set(map(field_key, records[0].content)):
        return _read_ours([r._replace(content=_by_key(r.content)) for r in records])
    parsed = [
        r._replace(content={k: _cell(r.place, k, v) for k, v in r.content.items()}) for r in records
    ]
    if is_flat_export(parsed):
        return read_flat(path, parsed, options, loose_breaks=True)
    field = text_field_of(path, [record.content for record in records], text_field)
    if not any(map(str.isalpha, "".join(record.content[field] for record in records[:1000]))):
        raise EventscoutError(f"{path}: the column {field!r} holds no words; see --text-field.")
    if not text_field and field_key(field) != "text":
        log.warning("%s: the first row names the columns, and the texts are under %r.", path, field)
    return [
        Document(
            id=row.get("id", "").strip() or str(number),
            text=with_plain_breaks(row[field]).strip(),
            **other_fields(row, field),
        )
        for _, number, row in records
    ]


def rows_of(path: Path, *, tabs: bool, by_first_separator: bool = False) -> list[Record]:
    """Cut at the separator that the first line has most of, or that comes first in it."""
    content, separators = read_text(path), ",;\t|"
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', content, re.IGNORECASE):  # Excel's own line.
        content, separators = content[hint.end() :], hint[1]
    lines = [line for line in with_plain_breaks(content).split("\n") if line.strip()] or [""]
    header = re.sub('"[^"]*"', "", lines[0])
    if by_first_separator:
        separators = next((own for own in header if own in separators), separators)
    separator = "\t" if tabs and "\t" in header else max(separators, key=header.count)
    if separator not in header:
        separator = "\x1f"  # A single column, whose texts nothing must cut.
    # Most programs write TSV without quoting, and a text may well open with a quotation.
    is_grid = tabs and {line.count("\t") for line in lines} == {header.count("\t")}
    cells = (cell for line in lines for cell in line.split("\t") if cell.startswith('"'))
    is_bare = is_grid and not all(map(_QUOTED.fullmatch, cells))
    return _rows(path, content, separator, csv.QUOTE_NONE if is_bare else csv.QUOTE_MINIMAL)


def _records(rows: Sequence[Record], text_field: str | None) -> list[Record]:
    if not rows:
        return []
    names = [name.strip() for name in rows[0].content]
    names = [field_key(name) if field_key(name) in OWN_COLUMNS else name for name in names]
    if field_key(text_field or "text") not in map(field_key, names):
        _check_header(rows, names)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise EventscoutError(f"{rows[0].place}: two columns are called {twice[0]!r}.")
    width = max((at for at, name in enumerate(names, 1) if name), default=0)
    if short := [row for row in rows[1:] if len(row.content) < width]:
        message = "%s: only %d of %d cells, so the last columns are read as empty. Such rows: %d."
        log.warning(message, short[0].place, len(short[0].content), width, len(short))
    records: list[Record] = []
    for place, _, cells in rows[1:]:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise EventscoutError(
                f"{place}: {len(cells)} cells under {len(names)} columns: put a text that holds "
                "the separator in double quotes."
            )
        row = dict(zip(names, [*cells, *[""] * len(names)], strict=False))
        records.append(Record(place, len(records) + 1, row))
    return records


def _check_header(rows: Sequence[Record], names: Sequence[str]) -> None:
    for place, _, cells in rows[1:6]:
        if "text" in (field_key(own.strip('"')) for own in re.split("[,;\t]", "\t".join(cells))):
            raise EventscoutError(f"{place}: this row names the columns: remove those above it.")
    for name in names:
        if is_prose(name, 4) or (is_prose(name) and (len(names) == 1 or name[-1] in ".!?。")):
            raise EventscoutError(
                f"{rows[0].place}: {name[:40]!r} looks like a text or a title: the first row must "
                "name the columns. If it does, name the text's with --text-field."
            )


def _rows(path: Path, content: str, separator: str, quoting: Any) -> list[Record]:
    csv.field_size_limit(100 * LONGEST_TEXT)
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
    ours = (*COLUMNS, *MORE_COLUMNS)
    return {
        field_key(name) if field_key(name) in ours else restored(name): restored(cell)
        for name, cell in row.items()
    }


def _cell(place: str, name: str, cell: str) -> Any:
    """Label Studio writes spans and paragraphs as JSON inside a cell."""
    if re.match(r'\s*\[\s*{\s*"', cell):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise EventscoutError(
                f"{place}: the JSON under {name!r} is cut short or damaged."
            ) from None
    return cell.strip() if name in OWN_COLUMNS else cell


def _read_ours(records: Sequence[Record]) -> list[Document]:
    documents, by_task = [], defaultdict(list)
    for record in records:
        by_task[record.content["task"].strip(), record.content["text"]].append(record)
    for (task, text), own in by_task.items():
        rows = [record for record in own if record.content["type"].strip()]
        for version in (with_plain_breaks(text), text):
            events = [_event(row, version) for _, _, row in rows]
            if all(events):
                break
        else:
            raise EventscoutError(
                f"{rows[events.index(None)].place}: the trigger, or an "
                "argument, is not at its offsets."
            )
        found = [event for event in events if event]
        row = own[0].content
        others = {
            k: v
            for k, v in other_fields(row, "text").items()
            if v and k not in (*COLUMNS, *MORE_COLUMNS)
        }
        if (name := row.get("id", "").strip() or task) != task:
            others[STUDIO_ID] = int(task) if task.isdecimal() else task
        documents.append(
            Document(
                id=name, text=version, events=found, complete_for=_complete_for(own[0]), **others
            )
        )
    return documents


def _complete_for(record: Record) -> list[str] | None:
    if field_key(record.content["annotated"]) == "false":
        return []
    try:
        return _NAMES.validate_json(record.content.get("complete_for", "").strip() or "null")
    except ValidationError:
        raise EventscoutError(
            f'{record.place}: complete_for must be empty, or a list such as ["Attack"].'
        ) from None


def _event(row: dict[str, str], text: str) -> Event | None:
    with suppress(ValueError, LookupError, TypeError):
        roles = json.loads(row.get("arguments", "").strip() or "[]")
        if any(
            with_plain_breaks(text[own["start"] : own["end"]]) != with_plain_breaks(own.pop("text"))
            for own in roles
        ):
            return None
        event = Event(
            type=row["type"].strip(), start=int(row["start"]), end=int(row["end"]), arguments=roles
        )
        quoted = with_plain_breaks(text[event.start : event.end]) == with_plain_breaks(
            row["trigger"]
        )
        return event if quoted and event.start < event.end <= len(text) else None
    return None
