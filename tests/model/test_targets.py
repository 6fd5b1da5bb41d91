import pytest

from eventscout.data.corpus import Document, Rejection, Span
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.settings import Settings
from eventscout.triggers.targets import targets_in
from ls_backend.demo.corpus import parse_marked

TYPES = ["Attack", "Disaster"]


@pytest.fixture
def taught(encoder):
    def classes_of(word, *documents):
        """What the first document allows the word to be; None if it teaches nothing."""
        table = TokenTable([document.text for document in documents], encoder, ["en"])
        space = Space(encoder, Settings())
        space.fit(table)
        targets = targets_in(documents, Vectors(space, table), TYPES)
        start = documents[0].text.index(word)
        row = table.rows(0, Span(start=start, end=start + len(word))).start
        for allowed in targets.allowed[targets.rows == row]:
            return {
                name for name, on in zip(["none", *TYPES, "unseen"], allowed, strict=True) if on
            }
        return None

    return classes_of


def marked(line, **fields):
    return parse_marked(line).model_copy(update=fields)


def test_a_span_is_its_type_and_an_unmarked_word_is_no_seen_type(taught):
    document = marked("Rebels [attacked|Attack] and fled.")
    assert taught("attacked", document) == {"Attack"}
    assert taught("fled", document) == {"none", "unseen"}


def test_a_kept_new_type_span_is_an_unseen_event(taught):
    document = Document(text="They fled.", events=[{"type": "New type", "start": 5, "end": 9}])
    assert taught("fled", document) == {"unseen"}


def test_a_deleted_span(taught):
    def deleted(name):
        return marked(
            "They fled.", complete_for=[], rejected=[Rejection(start=5, end=9, type=name)]
        )

    assert taught("fled", deleted("New type")) == {"none"}
    assert taught("fled", deleted("Attack")) == {"none", "Disaster", "unseen"}


def test_an_older_text_is_no_negative_for_a_later_type(taught):
    older = marked("Rebels fled when the river flooded.", complete_for=["Attack"])
    assert taught("flooded", older, marked("A [flood|Disaster] came.")) == {
        "none",
        "Disaster",
        "unseen",
    }


def test_disputed_spans_and_the_pool_teach_nothing(taught):
    assert taught("fled", marked("They fled.", disputed=[Span(start=5, end=9)])) is None
    assert taught("fled", Document(text="They fled.")) is None
