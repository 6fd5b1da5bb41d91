from eventscout.data.corpus import Argument
from ls_backend.demo.corpus import parse_marked
from ls_backend.domain.imports import with_labels_for
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.results import span_result, write_arguments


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


def attacks():
    return [
        with_roles(f"[{who}|Attacker] [{verb}|Attack] [the {what}|Target].")
        for who in ("Troops", "Gunmen", "Militants", "Rebels")
        for verb, what in (("attacked", "base"), ("shelled", "village"), ("bombed", "port"))
    ]


def teach_roles(offline):
    offline.studio.config = with_labels_for(offline.studio.config, attacks()[0].events)[0]
    config = parse_config(offline.studio.config)
    for own in attacks():
        result = [span_result(event, own.text, config) for event in own.events]
        result += write_arguments(own.events, own.text, config)
        offline.studio.submit(offline.studio.add_task(own.text), result)
