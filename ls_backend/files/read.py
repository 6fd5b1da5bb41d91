"""Reading a file of any format that we know, by its name's ending."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ls_backend.files.maven import is_article, read_article
from ls_backend.files.studio_export import is_task, read_tasks
from model.corpus import Document
from model.errors import EventscoutError

FORMATS = ".jsonl (corpus lines), .json (a Label Studio export) or .txt (one text a line)"


def read_documents(
    path: Path, *, text_field: str | None = None, labels_tag: str | None = None
) -> list[Document]:
    """One document a line or task, in order. One that has no id gets its line's number."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending not in (".jsonl", ".ndjson", ".json", ".txt"):
        raise EventscoutError(f"{path}: the name must end in {FORMATS}, with or without .gz.")
    content = read_text(path)
    if ending == ".txt":
        return [Document(id=str(number), text=line.rstrip()) for number, line in _lines(content)]
    if ending == ".json":
        parsed = _parse(path, content, 1)
        records = list(enumerate(parsed if isinstance(parsed, list) else [parsed], 1))
        place = "task"
    else:
        records, place = [(n, _parse(path, line, n)) for n, line in _lines(content)], "line"
    if any(is_task(record) for _, record in records):
        return read_tasks([(f"{path}, {place} {n}", r) for n, r in records], text_field, labels_tag)
    return [
        document
        for n, record in records
        for document in _documents(f"{path}, {place} {n}", record, n, text_field)
    ]


def read_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            content: str = file.read()
    except UnicodeDecodeError:
        raise EventscoutError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except (OSError, EOFError) as error:
        raise EventscoutError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
    if "\0" in content:
        raise EventscoutError(f"{path} is not UTF-8 text: save it as UTF-8.")
    return content


def read_names(path: Path) -> list[str]:
    return list(dict.fromkeys(line.strip() for _, line in _lines(read_text(path))))


def _lines(content: str) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in enumerate(content.split("\n"), 1) if line.strip())


def _parse(path: Path, content: str, first_line: int) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        hint = " (one record a line needs the ending .jsonl)" if error.msg == "Extra data" else ""
        raise EventscoutError(
            f"{path}, line {first_line + error.lineno - 1}: not JSON: {error.msg}{hint}."
        ) from None


def _tidy(document: Document) -> Document:
    """A stray space around a type's name does not make another type."""
    events = document.events and [
        e.model_copy(update={"type": e.type.strip() or e.type}) for e in document.events
    ]
    return document.model_copy(update={"events": events})


def _documents(place: str, record: Any, number: int, text_field: str | None) -> list[Document]:
    if not isinstance(record, dict):
        raise EventscoutError(f'{place}: expected an object such as {{"text": "..."}}.')
    if text_field in record:
        record = record | {"text": record[text_field]}
    if "annotation_id" in record:
        raise EventscoutError(f"{place}: this is a JSON-MIN export; export the project as JSON.")
    try:
        if is_article(record):
            return list(read_article(record))
        return [_tidy(Document.model_validate({"id": str(number)} | record))]
    except IndexError:
        raise EventscoutError(f"{place}: a trigger lies outside its sentence.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        raise EventscoutError(f"{place}: {f'{key}: ' if key else ''}{message}.") from None
