"""Which field of some records holds the text."""

from collections.abc import Mapping, Sequence
from typing import Any

from eventscout.data.corpus import Document
from eventscout.data.tokens import is_unspaced
from eventscout.errors import EventscoutError

PROSE_WORDS = 3
LONGEST_FIELD = 2000


def field_key(name: str) -> str:
    return name.strip().casefold()


def text_field_of(
    source: object, rows: Sequence[Mapping[str, Any]], wanted: str | None, among: Sequence[str] = ()
) -> str:
    """The one that is asked for; or called `text`; or the only text; or the only prose."""
    fields = list(among) or sorted({k for row in rows for k, v in row.items() if is_textual(v)})
    if wanted in fields:
        return wanted
    options = [[field for field in fields if field_key(field) == field_key(wanted or "text")]]
    if wanted is None:
        prose = [field for field in fields if any(is_prose(row.get(field)) for row in rows[:200])]
        options += [["text"] * ("text" in fields), fields, prose]
        fields = prose if len(prose) > 1 else fields
    for option in options:
        if len(option) == 1:
            return option[0]
    problem = (
        f"it has no text field {wanted!r}" if wanted else "it is unclear which field is the text"
    )
    raise EventscoutError(
        f"{source}: {problem}. Name one with --text-field: {', '.join(fields) or 'there is none'}."
    )


def is_textual(value: Any) -> bool:
    """A string, or the paragraphs of a dialogue."""
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(own, dict)
            and "text" in own
            and not any(key.endswith("labels") for key in own)
            for own in value
        )
    return isinstance(value, str)


def is_prose(value: Any, words: int = PROSE_WORDS) -> bool:
    """Dates, addresses and ids are made of several tokens too, but have no spaces."""
    if not isinstance(value, str):
        return is_textual(value)
    spaced = sum(any(map(str.isalpha, word)) for word in value[:500].split())
    return max(spaced, sum(map(is_unspaced, value[:500])) // 2) >= words


def other_fields(row: Mapping[str, Any], field: str) -> dict[str, Any]:
    """The short values beside the text, such as a title, which a corpus line keeps."""
    return {
        name: value
        for name, value in row.items()
        if name and name != field and field_key(name) not in Document.model_fields
        if isinstance(value, str | int | float) and len(str(value)) <= LONGEST_FIELD
    }
