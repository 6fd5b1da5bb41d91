from eventscout.data.corpus import Argument
from ls_backend.demo.corpus import parse_marked


def with_roles(line, name="Attack", **fields):
    """A sentence such as "[Rebels|Agent] [attacked|Attack]": every other mark is a role."""
    document = parse_marked(line)
    roles = [
        Argument(role=e.type, start=e.start, end=e.end) for e in document.events if e.type != name
    ]
    events = [
        e.model_copy(update={"arguments": tuple(roles)}) for e in document.events if e.type == name
    ]
    return document.model_copy(update={"events": events, **fields})


def roles_in(text, event):
    return {argument.role: text[argument.start : argument.end] for argument in event.arguments}
