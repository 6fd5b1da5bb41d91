"""Guidelines for annotators, written from the schema."""

import hashlib
import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from eventscout.data.schema import Schema
from ls_backend.domain.label_config.edits import LINK_WORDS, workbench_link
from ls_backend.domain.label_config.parsing import Config
from ls_backend.domain.label_config.schema import schema_of

HOW_TO = (
    "Mark the word or short phrase that names each event, with its type. Mark every one: a word "
    "that you leave unmarked teaches the model that it is none of the types.",
    "Tasks open with the model's guesses. Leave a right one alone. To change one, click it and "
    "press another label. To delete one, click it and press Backspace.",
    "A grey New type span is a guess at an event that has no type yet. Leave it if it is an event, "
    "delete it if it is not, or click it and type a name to propose a type.",
    "Skip a task that you cannot judge: a skip teaches nothing. If a span has no label, reload.",
)
HOW_TO_ROLES = (
    "Mark who and what takes part with the role labels, after pressing Escape to let go of the "
    "trigger. Where a sentence has several triggers, link each role: click the trigger, press "
    "Alt+R, and click the role."
)
_STYLE = (
    "<style>.eventscout :is(h2, h3, p) { margin: 0.7em 0 0.2em; } "
    ".eventscout ul { list-style: disc; padding-left: 1.3em; }</style>"
)
_BLOCK = re.compile(
    rf'<section class="eventscout ?(\w*)">.*?</section>|<p><a [^>]*>{LINK_WORDS}</a></p>', re.DOTALL
)


def _outline(config: Config, schema: Schema) -> Iterator[tuple[str, str]]:
    """Each line with its HTML tag."""
    yield "h2", "How to annotate"
    yield from (("li", line) for line in (*HOW_TO, *[HOW_TO_ROLES] * config.has_roles))
    yield "h2", "Types"
    for own in schema.types:
        yield "h3", own.name
        yield from [("p", own.definition)] * bool(own.definition)
        yield from (("li", f"Yes: {example}") for example in own.examples)
        yield from (("li", f"No: {example}") for example in own.counter_examples)
        yield from (
            ("li", f"Role {role.name}: {role.definition}".removesuffix(": ")) for role in own.roles
        )


def in_markdown(text: str, brackets: str = r"\[\]") -> str:
    return re.sub(rf"[\\`*<>#|&!{brackets}]|(?<!\w)_|_(?!\w)|^[-+=~]", r"\\\g<0>", text)


def as_markdown(title: str, config: Config, schema: Schema) -> str:
    marks, blocks = {"h1": "# ", "h2": "## ", "h3": "### ", "li": "- ", "p": ""}, []
    for tag, lines in groupby([("h1", title), *_outline(config, schema)], lambda line: line[0]):
        bold = (_with_triggers(tag, in_markdown(line, ""), "**", "**") for _, line in lines)
        written = (marks[tag] + re.sub(r"[\[\]]", r"\\\g<0>", line) for line in bold)
        blocks.append(("\n" if tag == "li" else "\n\n").join(written))
    return "\n\n".join(blocks) + "\n"


def has_guidelines(instructions: str) -> bool:
    return bool(_BLOCK.search(instructions))


def with_guidelines(instructions: str, config: Config, workbench: str) -> str:
    """Ours are one section, and the rest is the lead's. Label Studio respells the HTML that it
    stores, so a digest tells whether ours is up to date."""
    body = _STYLE
    for kind, lines in groupby(_outline(config, schema_of(config)), lambda line: line[0]):
        part = "".join(
            f"<{tag}>{_with_triggers(tag, escape(line), '<b>', '</b>')}</{tag}>"
            for tag, line in lines
        )
        body += f"<ul>{part}</ul>" if kind == "li" else part
    body += f"<p>For the lead: {workbench_link(workbench)}</p>"
    digest, old = (
        hashlib.blake2b(body.encode(), digest_size=6).hexdigest(),
        _BLOCK.search(instructions),
    )
    if old and old[1] == digest:
        return instructions
    start, end = old.span() if old else (len(instructions),) * 2
    section = f'<section class="eventscout {digest}">{body}</section>'
    return instructions[:start] + section + instructions[end:]


def _with_triggers(tag: str, line: str, opening: str, closing: str) -> str:
    is_example = tag == "li" and line.startswith(("Yes: ", "No: "))
    return re.sub(r"\[([^\[\]]*)\]", rf"{opening}\1{closing}", line) if is_example else line
