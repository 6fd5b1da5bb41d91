"""Schema files, and the schema's way through a labelling config."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventscout.data.formats.schema import read_schema
from eventscout.data.schema import EventType, Role, Schema
from eventscout.errors import EventscoutError
from ls_backend.demo.project import config_for
from ls_backend.domain.label_config.edits import with_new_type
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.label_config.schema import schema_of, with_schema

PHISHING = EventType(name="Phishing", definition="Posing, by mail, as a friend.")
PLAIN = Schema(types=(PHISHING, EventType(name="Ransom")))
FULL = Schema(
    types=(
        EventType(
            **PHISHING.model_dump()
            | {"examples": ["We were [phished].", "scam"], "roles": ["Victim", "Tool"]}
        ),
    )
)
CONFIG = with_new_type(config_for(["Attack", "phishing"]))


@pytest.fixture
def read(tmp_path):
    def from_file(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return read_schema(tmp_path / name)

    return from_file


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", FULL.model_dump_json(), FULL),
        ("a.txt", "\ufeff" + PLAIN.model_dump_json(indent=1), PLAIN),
        (
            "a.json",
            json.dumps([{"Name": "Phishing", "description": PHISHING.definition}, "Ransom"]),
            PLAIN,
        ),
        (
            "a.csv",
            'name,definition\r\nPhishing,"Posing, by mail, as a friend."\r\nRansom,\r\n,\r\n',
            PLAIN,
        ),
        ("a.csv", "Phishing;Posing, by mail, as a friend.\nRansom", PLAIN),
        (
            "a.csv",
            "\ufeffsep=;\nDefinition ; Event type\nPosing, by mail, as a friend.;Phishing\n;Ransom",
            PLAIN,
        ),
        ("a.tsv", "Phishing \tPosing, by mail, as a friend.\n\nRansom\t\n", PLAIN),
        ("a.txt", "Phishing\tPosing, by mail, as a friend.\nRansom\n", PLAIN),
        (
            "a.tsv",
            "type\thint\texample 1\texample 2\troles\n"
            "Phishing\tPosing, by mail, as a friend.\tWe were [phished].\tscam\tVictim, Tool",
            FULL,
        ),
        (
            "a.txt",
            " Sale, partial\r\n\r\nRansom\t\r\nransom\r\nNew type",
            Schema.of(["Sale, partial", "Ransom"]),
        ),
    ],
)
def test_a_schema_as_people_save_it(read, name, content, expected):
    assert read(name, content) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"labels": []}', "expected a schema"),
        ("a.json", '{"types": ["A", {"definition": "x"}]}', "type 2: name"),
        ("a.json", '[{"name": "A", "examples": ["It was [bad."]}]', "type 1: examples: a bracket"),
        ("a.csv", "A,One, two", "line 1: 3 cells under 2 columns"),
        ("a.csv", "A,One\na,Two", "line 2: 'a' is described twice"),
        ("a.csv", "Our schema,\nname,definition\nA,One", "line 2: this row names the columns"),
    ],
)
def test_an_unclear_schema_is_refused_with_its_place(read, name, content, cause):
    with pytest.raises(EventscoutError, match=cause):
        read(name, content)


@given(st.text("ab <>&\"'$\\{}=/é💥", min_size=1).filter(str.strip))
def test_any_text_comes_back_from_the_config_and_a_second_pass_changes_nothing(text):
    own = EventType(
        name="Leak",
        definition=text,
        examples=[f"[a] {text}"],
        roles=[Role(name="Victim", definition=text)],
    )
    xml = with_schema(CONFIG, Schema(types=(own,)))
    assert schema_of(parse_config(xml)).types[-1] == own
    assert with_schema(xml, Schema(types=(own,))) == xml


def test_a_label_keeps_its_spelling_and_what_the_schema_leaves_unsaid():
    config = parse_config(with_schema(with_schema(CONFIG, FULL), Schema.of(["Phishing"])))
    assert schema_of(config).types[1] == FULL.types[0].model_copy(update={"name": "phishing"})
    assert list(config.argument_labels["argument"]) == ["Victim", "Tool"]


def test_a_hint_is_a_definition_and_a_bad_example_names_its_label():
    def typed(attribute):
        return schema_of(parse_config(CONFIG.replace('"Attack"', f'"Attack" {attribute}'))).types[0]

    assert typed('hint="Violence."').definition == "Violence."
    assert typed('examples="[Raids] went on."').examples == ("[Raids] went on.",)
    with pytest.raises(EventscoutError, match="Mend the label 'Attack'"):
        typed('examples="A [raid"')


def test_a_label_is_as_old_as_it_says(backend):
    backend.studio.config = with_schema(backend.studio.config, Schema.of(["Death", "Ransom"]), 1234)
    assert {name: own.since for name, own in backend.sync().types.items()} == {
        "Attack": 0,
        "Death": 0,
        "Ransom": 1234,
    }
    backend.studio.config = with_schema(backend.studio.config, Schema.of(["Leak"]), 0)
    assert backend.sync().types["Leak"].since == 0


def test_a_title_above_a_table_with_no_header_is_not_taken_for_a_type(tmp_path):
    (tmp_path / "a.tsv").write_text("Our types\nAttack\tSomebody uses force.\n")
    with pytest.raises(EventscoutError, match=r"line 1: .* may be a title"):
        read_schema(tmp_path / "a.tsv")
