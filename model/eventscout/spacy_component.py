"""`nlp.add_pipe("eventscout", config={"model": folder})`. spaCy imports this by itself."""

from collections.abc import Iterable, Iterator
from itertools import tee

from spacy.language import Language
from spacy.tokens import Doc

import eventscout
from eventscout.data.formats.writers.spacy import add_spans

Doc.set_extension("events", default=None, force=True)


class EventComponent:
    """`doc._.events` has the events as dictionaries. The triggers are also spans under `key`, and
    the arguments under `roles`, each with its trigger's id."""

    def __init__(self, model: str, key: str) -> None:
        self.extractor, self.key = eventscout.load(model), key

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        ahead, behind = tee(docs)
        for document, doc in zip(
            self.extractor.pipe(own.text for own in ahead), behind, strict=True
        ):
            doc._.events = document.model_dump(mode="json", exclude_defaults=True)["events"]
            add_spans(doc, document.events or (), self.key)
            yield doc


def make_component(nlp: Language, name: str, model: str, spans_key: str) -> EventComponent:
    return EventComponent(model, spans_key)


Language.factory("eventscout", default_config={"spans_key": "sc"}, func=make_component)
