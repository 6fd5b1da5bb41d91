"""A schema: the event types, each with its definition, examples and roles."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator

from eventscout.data.corpus import NEW_TYPE, Document, Event, Rejection, Source
from eventscout.data.names import name_key
from eventscout.data.tokens import LONGEST_TRIGGER, covering, is_word, tokenize

LONGEST_DESCRIPTION = 2000
EXAMPLE_COPIES = 4
"""A rejection teaches as much as three labels."""
_MARK = re.compile(r"\[([^\[\]]*)\]")


def _one_line(text: Any) -> Any:
    if isinstance(text, str) and len(text) > LONGEST_DESCRIPTION:
        raise ValueError(f"it has over {LONGEST_DESCRIPTION:,} characters")
    return " ".join(text.split()) if isinstance(text, str) else "" if text is None else text


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or ()


Line = Annotated[str, BeforeValidator(_one_line)]


class Role(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: Line
    definition: Line = ""

    @field_validator("name")
    @classmethod
    def _is_given(cls, name: str) -> str:
        if not name:
            raise ValueError("it is empty")
        return name


class EventType(Role):
    name: str
    """Just as labels spell it, whatever its spaces."""
    examples: Annotated[tuple[Line, ...], BeforeValidator(_listed)] = ()
    """Brackets mark an example's trigger. One with none is a trigger phrase by itself."""
    counter_examples: Annotated[tuple[Line, ...], BeforeValidator(_listed)] = ()
    """Written as examples are. Their triggers are not of this type."""
    roles: Annotated[
        tuple[Annotated[Role, BeforeValidator(_named)], ...], BeforeValidator(_listed)
    ] = ()

    @field_validator("examples", "counter_examples")
    @classmethod
    def _have_triggers(cls, examples: tuple[str, ...]) -> tuple[str, ...]:
        for example in filter(None, examples):
            parse_example(example, NEW_TYPE)
        return tuple(filter(None, examples))

    @property
    def documents(self) -> list[Document]:
        return [parse_example(example, self.name) for example in self.examples]


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True)

    types: tuple[Annotated[EventType, BeforeValidator(_named)], ...] = ()

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls(types=tuple(EventType(name=name) for name in names))

    @property
    def names(self) -> list[str]:
        return [own.name for own in self.types]

    @property
    def contrasts(self) -> list[Document]:
        """Counter-examples, as texts that reject their triggers. Their types' examples come with
        them, or a word would be unlearnt in every sense."""
        result = []
        for own in (own for own in self.types if own.counter_examples):
            for document in (parse_example(example, own.name) for example in own.counter_examples):
                rejected = [
                    Rejection(type=e.type, start=e.start, end=e.end) for e in document.events or ()
                ]
                result.append(document.model_copy(update={"events": [], "rejected": rejected}))
            result += own.documents * EXAMPLE_COPIES
        return result

    def covering(self, names: Iterable[str]) -> Self:
        """With a type for each of the names, whose spelling wins over the schema's."""
        spellings = {name: name_key(name) for name in names}
        described = {name_key(own.name): own for own in self.types}
        taken = {*spellings.values(), name_key(NEW_TYPE)}
        types = [own for key, own in described.items() if key not in taken]
        blank = EventType(name=NEW_TYPE)
        types += [
            described.get(key, blank).model_copy(update={"name": name})
            for name, key in spellings.items()
        ]
        return self.model_copy(update={"types": tuple(types)})


def in_sentence(example: Document) -> bool:
    """Whether it has any word but its trigger."""
    marked = sum(event.end - event.start for event in example.events or ())
    return marked < len(example.text) - 2


def parse_example(example: str, name: str) -> Document:
    """A partly labelled text: it says nothing of its unmarked words."""
    text, places = _MARK.sub(r"\1", example), []
    for count, mark in enumerate(_MARK.finditer(example)):
        places.append((mark.start() - 2 * count, mark.end() - 2 * count - 2))
    if not places and {"[", "]"} & set(text):
        raise ValueError(f"a bracket in {example!r} has no partner")
    tokens, events = tokenize(text), []
    for start, end in places or [(0, len(text))]:
        own = covering(text, tokens, start, end)
        if not own or not is_word(text[slice(*tokens[own.start])]):
            raise ValueError(f"{example!r} has no word where its trigger should be")
        is_sentence = not places and len(own) > 2 and text[-1] in ".!?。"
        if len(own) > LONGEST_TRIGGER or is_sentence:
            raise ValueError(
                f"put [brackets] round the trigger of {example!r}, {LONGEST_TRIGGER} words at most"
            )
        start, end = tokens[own.start][0], tokens[own.stop - 1][1]
        events.append(Event(type=name, start=start, end=end, source=Source.EXAMPLE))
    return Document(text=text, events=events, complete_for=[])
