"""Making a Label Studio project from corpus documents."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle
from xml.sax.saxutils import quoteattr

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.names import label_for
from eventscout.data.schema import Schema
from ls_backend.domain.label_config.colours import COLOURS
from ls_backend.domain.label_config.edits import with_new_type
from ls_backend.domain.label_config.schema import with_schema
from ls_backend.services.importing import import_documents
from ls_backend.studio.client import Studio

IN_REACH = "position: sticky; top: 0; z-index: 101; background: var(--color-neutral-background)"
"""The buttons stay on the screen, and above the arrows, while a long text scrolls."""


def config_for(types: Sequence[str]) -> str:
    labels = "".join(
        f'\n      <Label value={quoteattr(name)} background="{colour}"/>'
        for name, colour in zip(types, cycle(COLOURS))
    )
    return (
        f'<View>\n  <View style="{IN_REACH}">\n'
        f'    <Labels name="trigger" toName="text">{labels}\n    </Labels>\n  </View>\n'
        "  <Style>.lsf-htx-richtext { font-size: 18px; line-height: 2.1; }</Style>\n"
        '  <Text name="text" value="$text" showLabels="true"/>\n</View>'
    )


def find_or_create(
    studio: Studio,
    title: str,
    documents: Sequence[Document],
    say: Callable[[str], None] = lambda _: None,
    schema: Schema | None = None,
) -> int:
    """The project of these documents. An import that was cut short is resumed."""
    digest = hashlib.blake2b("\n".join(d.to_line() for d in documents).encode(), digest_size=6)
    mark = f"Made by `eventscout demo` from the corpus {digest.hexdigest()}."
    projects = studio.call("GET", "projects/", page_size=100)["results"]
    project = next((p for p in projects if (p["description"] or "").startswith(mark)), None)
    counts = Counter(e.type for d in documents for e in d.events or () if e.type != NEW_TYPE)
    if project is None:
        schema = schema or Schema()
        names = schema.covering(name for name, _ in counts.most_common()).names
        xml = with_schema(with_new_type(config_for(list(map(label_for, names)))), schema)
        fields = {"title": title[:50], "description": f"{mark} Importing.", "label_config": xml}
        project = studio.call("POST", "projects/", fields)
    if project["description"] != mark:
        for line in import_documents(studio, project["id"], documents, lambda *_: None):
            say(line)
        studio.update_project(project["id"], description=mark)
    return int(project["id"])
