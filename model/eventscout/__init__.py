"""Event extraction that learns from a schema and from annotators. docs/python.md has examples."""

from typing import TYPE_CHECKING, Any

from eventscout.data.corpus import Argument, Document, Event
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError

if TYPE_CHECKING:
    from eventscout.api import Extractor, load, read, train

__all__ = [
    "Argument",
    "Document",
    "Event",
    "EventscoutError",
    "Extractor",
    "Schema",
    "load",
    "read",
    "train",
]


def __getattr__(name: str) -> Any:
    """Every module of the package imports this one, and most need none of `api`."""
    if name not in __all__:
        raise AttributeError(name)
    from eventscout import api

    return getattr(api, name)
