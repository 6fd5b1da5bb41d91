from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class EventscoutError(Exception):
    """A failure that the user can mend. Its message is one line with the cause and the fix."""


def problem_in(error: "ValidationError") -> str:
    """The first, with the key at which it lies."""
    problem = error.errors()[0]
    key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
