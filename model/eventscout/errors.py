class EventscoutError(Exception):
    """A failure that the user can mend. Its message is one line with the cause and the fix."""
