"""Which names a type can have, and when two names are one."""

import re

from eventscout.data.corpus import NEW_TYPE
from eventscout.errors import EventscoutError

LONGEST_NAME = 60


def name_key(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


def check_name(typed: str, kind: str = "type") -> str:
    """The label for a name. Label Studio reads `$x` as a task field, and puts labels in CSS."""
    name = " ".join(typed.split())
    if not name_key(name) or name_key(name) == name_key(NEW_TYPE):
        raise EventscoutError(f"Give the {kind} a name of its own.")
    if len(name) > LONGEST_NAME:
        raise EventscoutError(f"A {kind}'s name can have {LONGEST_NAME} characters at most.")
    if not name.isprintable() or set(name) & set('$<>"\\'):
        raise EventscoutError(
            f"A {kind}'s name cannot hold $, <, >, \", \\ or invisible characters."
        )
    return name


def label_for(name: str, kind: str = "type") -> str:
    """As `check_name`, for one name of many."""
    try:
        return check_name(name, kind)
    except EventscoutError as error:
        raise EventscoutError(f"The {kind} {name[:80]!r} cannot be a label. {error}") from None
