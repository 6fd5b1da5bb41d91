"""A schema file: JSON, a table of names and definitions, or one name a line."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.formats.fields import field_key
from eventscout.data.formats.read import parse_json
from eventscout.data.formats.source import Record, ending_of, lines_of, read_text
from eventscout.data.formats.tables import rows_of
from eventscout.data.names import name_key
from eventscout.data.schema import EventType, Role, Schema
from eventscout.errors import EventscoutError, problem_in

log = logging.getLogger(__name__)

KEYS = {
    "name": "name|label|(event[ _]?)?type([ _]?name)?",
    "definition": "definition|description|hint",
    "examples": r"examples?[ _]?\d*",
    "counter_examples": r"counter[ _-]?examples?[ _]?\d*",
    "roles": "roles?",
}
EXPORTED_KEYS = ("promoted", "mentions", "triggers")


def read_schema(path: Path) -> Schema:
    content, ending = read_text(path), ending_of(path)
    if ending == ".json" or re.match(r'\s*({|\[\s*["{])', content):
        records = _from_json(path, parse_json(path, content, 1))
    elif ending in (".csv", ".tsv") or re.search(r"\S *\t *\S", content):
        records = _from_table(rows_of(path, tabs=ending != ".csv", by_first_separator=True))
    else:
        records = _from_list(list(lines_of(path)))
    types: dict[str, EventType] = {}
    for place, _, fields in records:
        try:
            own = EventType.model_validate(fields | Role.model_validate(fields).model_dump())
        except ValidationError as error:
            raise EventscoutError(f"{place}: {problem_in(error)}.") from None
        first = types.setdefault(name_key(own.name), own)
        if first != own.model_copy(update={"name": first.name}):
            raise EventscoutError(f"{place}: {own.name!r} is described twice: keep one.")
    types.pop(name_key(NEW_TYPE), None)
    if not types:
        log.warning("%s names no type.", path)
    return Schema(types=tuple(types.values()))


def _from_list(lines: list[Record]) -> Iterator[Record]:
    """A Markdown list's headings and bullets are no part of it."""
    is_parted = all(re.search(r"[,;]|: |^#", own.content) for own in lines)
    for place, number, line in lines:
        name = re.sub(r"^\s*([-*+•]|\d+[.)])\s+", "", line).strip()
        if re.match(r"#+\s", name):
            continue
        if is_parted or name.count(",") > 1 or name.endswith(":"):
            raise EventscoutError(
                f"{place}: {name[:40]!r} is more than one name: put one on each line, or use a "
                "table with the columns name and definition."
            )
        yield Record(place, number, {"name": name})


def _from_json(path: Path, parsed: Any) -> Iterator[Record]:
    types = parsed.get("types") if isinstance(parsed, dict) else parsed
    if not isinstance(types, list):
        raise EventscoutError(
            f'{path}: expected a schema such as {{"types": [{{"name": "Attack"}}]}}.'
        )
    for number, own in enumerate(types, 1):
        place = f"{path}, type {number}"
        fields = _known(place, own if isinstance(own, dict) else {"name": own})
        if isinstance(roles := fields.get("roles"), list):
            fields["roles"] = [_known(place, r) if isinstance(r, dict) else r for r in roles]
        yield Record(place, number, fields)


def _known(place: str, fields: dict[str, Any]) -> dict[str, Any]:
    for key in fields:
        if not _key(key) and key not in EXPORTED_KEYS:
            log.warning("%s: the key %r is not read.", place, key)
    return {_key(key): value for key, value in fields.items() if _key(key)}


def _from_table(rows: list[Record]) -> Iterator[Record]:
    """With no header, the columns are the name and the definition."""
    keys = list(map(_key, rows[0].content)) if rows else []
    if "name" in keys:
        _known(rows[0].place, dict.fromkeys(filter(str.strip, rows[0].content)))
        rows = rows[1:]
    elif "definition" in keys[1:]:
        keys, rows = ["name", *keys[1:]], rows[1:]
    else:
        keys = ["name", "definition"]
        _refuse_title(rows)
    for place, number, cells in rows:
        if "definition" in map(_key, cells[1:]):
            raise EventscoutError(f"{place}: this row names the columns: remove those above it.")
        if any(cell.strip() for cell in cells[len(keys) :]):
            raise EventscoutError(
                f"{place}: {len(cells)} cells under {len(keys)} columns: put a definition that "
                "holds the separator in double quotes, or name the columns in the first row."
            )
        fields: dict[str, Any] = {"examples": [], "counter_examples": [], "roles": []}
        for key, cell in zip(keys, cells, strict=False):
            if isinstance(fields.get(key), list):
                parts = re.split(r"[\r\n|,;]" if key == "roles" else r"[\r\n|]", cell)
                fields[key] += filter(str.strip, parts)
            elif key:
                fields.setdefault(key, cell)
        yield Record(place, number, fields)


def _refuse_title(rows: list[Record]) -> None:
    """Under a first row with no separator, the others are not even cut into cells."""
    defined = [any(cells[1:]) or bool(re.search("[\t,;|]", cells[0])) for _, _, cells in rows]
    has_header = any("definition" in map(_key, row.content[1:]) for row in rows)
    if any(defined) and not defined[0] and not has_header:
        raise EventscoutError(
            f"{rows[0].place}: this row has no definition, and may be a title: remove it, or put "
            "a row with the words name and definition above it."
        )


def _key(name: str) -> str:
    return next((key for key, forms in KEYS.items() if re.fullmatch(forms, field_key(name))), "")
