"""Reading a file of any format that we know, by its name's ending."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eventscout.data.agreement import Opinion
from eventscout.data.corpus import Document
from eventscout.data.formats.brat import read_brat
from eventscout.data.formats.conll import read_conll
from eventscout.data.formats.fields import text_field_of
from eventscout.data.formats.label_studio.export import is_task, read_tasks
from eventscout.data.formats.label_studio.flat_export import is_flat_export, read_flat
from eventscout.data.formats.maven import is_article, read_article
from eventscout.data.formats.source import Options, Record, lines_of, read_text
from eventscout.data.formats.tables import read_table
from eventscout.data.names import name_key
from eventscout.errors import EventscoutError, problem_in

log = logging.getLogger(__name__)

FORMATS = ".jsonl, .json, .csv, .tsv, .conll, .txt or .ann (brat; or a folder of those)"
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def read_documents(
    path: Path, *, text_field: str | None = None, labels_tag: str | None = None
) -> list[Document]:
    """One document a line or task, in order. One that has no id gets its number."""
    documents = _read(path, Options(text_field, labels_tag))
    if empty := [document.id for document in documents if not document.text.strip()]:
        log.warning(
            "%s: %d records have no text, the first with the id %s.", path, len(empty), empty[0]
        )
    if not documents:
        log.warning("%s holds no record.", path)
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(event.type for d in documents for event in d.events or ()):
        if (first := spellings.setdefault(name_key(name), name)) != name:
            log.warning("%s: the types %r and %r differ only in spelling.", path, first, name)
    return documents


def read_opinions(
    path: Path, *, text_field: str | None = None, labels_tag: str | None = None
) -> list[tuple[str, list[Opinion]]]:
    """Each text of a Label Studio export, with what each of its annotations says."""
    _read(path, options := Options(text_field, labels_tag))
    if not options.opinions:
        raise EventscoutError(f"{path} is no Label Studio export, and so names no annotators.")
    return options.opinions


def _read(path: Path, options: Options) -> list[Document]:
    ending = ending_of(path)
    if path.is_dir() or ending == ".ann":
        return read_brat(path)
    if ending == ".txt":
        return [Document(id=str(number), text=line.rstrip()) for _, number, line in lines_of(path)]
    if ending in (".conll", ".iob", ".bio"):
        return read_conll(path)
    if ending in (".csv", ".tsv"):
        return read_table(path, tabs=ending == ".tsv", options=options)
    if ending == ".json":
        records = _items(path)
    elif ending in (".jsonl", ".ndjson"):
        records = [
            r._replace(content=parse_json(path, r.content, r.number)) for r in lines_of(path)
        ]
    else:
        raise EventscoutError(f"{path}: the name must end in {FORMATS}, with or without .gz.")
    if any(is_task(record.content) for record in records):
        return read_tasks(path, records, options)
    if is_flat_export(records):
        return read_flat(path, records, options)
    return _corpus(path, records, options.text_field)


def ending_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _items(path: Path) -> list[Record]:
    """The items of a JSON list, each with the line on which it starts."""
    content = read_text(path)
    parsed = parse_json(path, content, 1)
    if not isinstance(parsed, list):
        return [Record(str(path), 1, parsed)]
    records, decoder, at, line, counted = [], json.JSONDecoder(), content.index("[") + 1, 1, 0
    for number, item in enumerate(parsed, 1):
        at = next(_BETWEEN_ITEMS.finditer(content, at)).end()
        line, counted = line + content.count("\n", counted, at), at
        records.append(Record(f"{path}, line {line}, task {number}", number, item))
        at = decoder.raw_decode(content, at)[1]
    return records


def parse_json(path: Path, content: str, first_line: int) -> Any:
    try:
        parsed = json.loads(content)
        if re.search(r"\\ud[89a-f]", content, re.IGNORECASE):
            json.dumps(parsed, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        hint = " (one record a line needs the ending .jsonl)" if error.msg == "Extra data" else ""
        raise EventscoutError(
            f"{path}, line {first_line + error.lineno - 1}: not JSON: {error.msg}{hint}."
        ) from None
    except UnicodeEncodeError:
        raise EventscoutError(
            f"{path}, from line {first_line}: half of an emoji is missing."
        ) from None
    except (RecursionError, ValueError):
        raise EventscoutError(
            f"{path}, from line {first_line}: nested too deeply, or a number is too long."
        ) from None
    return parsed


def _corpus(path: Path, records: Sequence[Record], text_field: str | None) -> list[Document]:
    rows = [{"text": own} if isinstance(own, str) else own for _, _, own in records]
    for record, row in zip(records, rows, strict=True):
        if not isinstance(row, dict):
            raise EventscoutError(f'{record.place}: expected an object such as {{"text": "..."}}.')
    plain = [{k: v for k, v in row.items() if k != "id"} for row in rows if not is_article(row)]
    # A field that is asked for may be meant for another file of the same command.
    wanted = text_field if any(text_field in row or "text" not in row for row in plain) else None
    known = not wanted and (not plain or any("text" in row for row in plain))
    field = "text" if known else text_field_of(path, plain, wanted)
    if all("events" not in row for row in plain) and (
        foreign := [
            k
            for row in plain[:100]
            for k in row
            if k.lower() in ("events", "spans", "label", "entities")
        ]
    ):
        log.warning(
            "%s: the key %r is not read as labels, which go under `events`.", path, foreign[0]
        )
    documents: list[Document] = []
    for (place, number, _), row in zip(records, rows, strict=True):
        try:
            if is_article(row):
                documents += read_article(row)
            else:
                text = {"text": row[field]} if field in row else {}
                documents.append(_tidy(Document.model_validate({"id": str(number)} | row | text)))
        except IndexError:
            raise EventscoutError(f"{place}: a trigger lies outside its sentence.") from None
        except ValidationError as error:
            raise EventscoutError(f"{place}: {problem_in(error)}.") from None
    return documents


def _tidy(document: Document) -> Document:
    """A stray space around a type's name does not make another type."""
    events = document.events and [
        e.model_copy(update={"type": e.type.strip() or e.type}) for e in document.events
    ]
    return document.model_copy(update={"events": events})
