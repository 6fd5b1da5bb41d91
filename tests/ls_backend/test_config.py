import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventscout.data.names import check_name
from eventscout.errors import EventscoutError
from ls_backend.domain.label_config.edits import with_label, with_new_type, without_label
from ls_backend.domain.label_config.parsing import parse_config

TEXT = '<Text name="t" value="$body"/>'
LABELS = '<Labels name="{}" toName="t"><Label value="Café" alias="C" hint="a > b"/></Labels>'
CONFIG = with_new_type(f"<View>{LABELS.format('l')}{TEXT}</View>")


@pytest.mark.parametrize(
    "labels",
    [
        "",
        '<Labels name="l" toName="t" />',
        '<Labels name="l" toName="t"></Labels>',
        LABELS.format("l"),
    ],
)
def test_new_type_is_added_once(labels):
    changed = with_new_type(f"<View><!-- é </Labels> -->{labels}{TEXT}</View>")
    assert parse_config(changed).stored("New type") == "New type"
    assert changed.startswith("<View><!-- é </Labels> -->")
    assert with_new_type(changed) == changed


def test_the_trigger_tag_must_be_clear():
    xml = f"<View>{LABELS.format('one')}{LABELS.format('two')}{TEXT}</View>"
    with pytest.raises(EventscoutError, match=r"one, two.*--labels-tag"):
        parse_config(xml)
    assert parse_config(with_new_type(xml, "two")).control == "two"


def test_an_unsupported_tag_is_named():
    with pytest.raises(EventscoutError, match="<Choices>"):
        parse_config(f'<View>{TEXT}<Choices name="c" toName="t"/></View>')


def test_encoded_texts_are_refused():
    encoded = TEXT.replace("<Text ", '<Text encoding="base64" ')
    with pytest.raises(EventscoutError, match="has an encoding"):
        parse_config(f"<View>{LABELS.format('one')}{encoded}</View>")


def test_aliases_and_missing_texts():
    config = parse_config(CONFIG)
    assert (config.types, config.stored("Café"), config.label_like(" CAF É")) == (
        ["Café"],
        "C",
        "Café",
    )
    assert [
        config.plain(config.content_of(data)) for data in ({"body": "x"}, {}, {"body": 3}, None)
    ] == [
        "x",
        "",
        "",
        "",
    ]


@given(st.text(max_size=12) | st.sampled_from(["R&D", "it's", "=1+1", '<b>"&', "$text"]))
def test_a_typed_name_stays_text_or_is_refused(typed):
    try:
        name = check_name(typed)
    except EventscoutError:
        return
    changed = with_label(CONFIG, name)
    assert parse_config(changed).types == ["Café", name]
    assert without_label(changed, name) == CONFIG


@pytest.mark.parametrize("typed", ["$text", "<b>", "new  TYPE", " ", "x" * 61])
def test_refused_names(typed):
    with pytest.raises(EventscoutError):
        check_name(typed)


def test_the_naming_box_shows_only_for_new_type_spans():
    assert 'whenTagName="l" whenLabelValue="New type"' in CONFIG
