"""Pre-labels from a schema, before any annotation. The sentences are model-written."""

import pytest
from pydantic import ValidationError

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.schema import EventType, Schema, parse_example
from eventscout.training.round import train
from ls_backend.demo.corpus import built_in, parse_marked

SCHEMA = Schema.model_validate(
    {
        "types": [
            {
                "name": "Phishing",
                "definition": "An attacker poses as a trusted party to trick somebody by email.",
            },
            {
                "name": "Discover vulnerability",
                "definition": "A security researcher finds a flaw in software.",
                "examples": ["Researchers [uncovered] a bug that lets attackers run code."],
            },
            {"name": "Leak", "examples": ["The [data breach] exposed a million passwords."]},
        ]
    }
)


@pytest.fixture(scope="module")
def cold(encoder):
    return train([Document(text=d.text) for d in built_in()[:60]], encoder, schema=SCHEMA)


def triggers(pipeline, text, **options):
    (events,) = pipeline.predict([text], **options)
    return {text[e.start : e.end]: e.type for e in events if e.type != NEW_TYPE}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The bank was hit by a phishing attack.", {"phishing": "Phishing"}),
        (
            "Experts discovered a security flaw in the browser.",
            {"discovered": "Discover vulnerability"},
        ),
        ("Archaeologists discovered a Roman villa in Kent.", {}),
        ("Customers' passwords were lost in a data breach.", {"data breach": "Leak"}),
    ],
)
def test_names_definitions_and_examples_teach_and_context_decides(cold, text, expected):
    found = triggers(cold.pipeline, text)
    assert expected.items() <= found.items() and set(found.values()) == set(expected.values())


def test_annotators_are_shown_a_types_own_name(cold):
    text = "The bank was hit by a phishing attack."
    assert triggers(cold.pipeline, text, for_annotators=True) == {"phishing": "Phishing"}


def test_one_label_outweighs_a_name_that_seems_off_topic(encoder):
    text = "At noon, rebels attacked it."
    documents = [parse_marked("They [attacked|Raid] the base."), Document(text=text)]
    pipeline = train(documents, encoder, schema=Schema.of(["Raid"])).pipeline
    assert triggers(pipeline, text, for_annotators=True) == {"attacked": "Raid"}


def test_examples_are_never_scored(cold):
    assert cold.cross_validated == []


def test_a_bare_article_is_never_a_trigger(tiny_encoder):
    lines = [f"{who} saw [{a}|T] town." for who in ("He", "She", "We") for a in ("a", "the")]
    pipeline = train(list(map(parse_marked, lines)), tiny_encoder, schema=Schema.of("T")).pipeline
    assert not {"a", "the"} & {
        *triggers(pipeline, "He saw a town."),
        *triggers(pipeline, "We saw the town."),
    }


@pytest.mark.parametrize(
    ("example", "text", "spans"),
    [
        (
            "Staff were [phished] and [tricked].",
            "Staff were phished and tricked.",
            [(11, 18), (23, 30)],
        ),
        ("data breach", "data breach", [(0, 11)]),
        ("A [ leak.]", "A  leak.", [(3, 7)]),
    ],
)
def test_brackets_mark_an_examples_triggers(example, text, spans):
    document = parse_example(example, "T")
    assert (document.text, [(e.start, e.end) for e in document.events]) == (text, spans)


@pytest.mark.parametrize(
    ("example", "cause"),
    [
        ("They were [phished.", "no partner"),
        ("Staff were phished today.", "put .brackets."),
        ("a [] b", "no word"),
    ],
)
def test_an_unclear_example_is_refused(example, cause):
    with pytest.raises(ValidationError, match=cause):
        EventType(name="T", examples=[example])


def test_the_spelling_of_the_labels_wins_and_keeps_the_definition():
    covered = SCHEMA.covering(["discover_vulnerability", "Ransom"])
    assert set(covered.names) == {"Phishing", "Leak", "discover_vulnerability", "Ransom"}
    assert sum(bool(own.definition) for own in covered.types) == 2
