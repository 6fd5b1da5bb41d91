"""Roles, read from Label Studio's results and written to them."""

import pytest

from eventscout.data.agreement import Opinion, agree
from ls_backend.demo.project import config_for
from ls_backend.domain.imports import task_for, with_labels_for
from ls_backend.domain.label_config.edits import with_roles as with_role_labels
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.results import span_result, still_valid, write_arguments
from ls_backend.domain.tasks import Annotation
from tests.support.marked import roles_in, with_roles

PLAIN = config_for(["Attack"])
LABELLED = parse_config(with_role_labels(PLAIN))
ENTITIES = '<Labels name="who" toName="text"><Label value="Group" alias="G"/></Labels>'
LINKED = parse_config(
    PLAIN.replace("</View>", f'{ENTITIES}<Relations><Relation value="Agent"/></Relations></View>')
)
SENTENCE = with_roles("[Rebels|Agent] [attacked|Attack] [it|Patient].")


def written(document, config):
    triggers = [span_result(event, document.text, config) for event in document.events]
    return triggers + write_arguments(document.events, document.text, config)


def read(result, text, config):
    regions = Annotation(id=1, created_at=0, result=result).spans(text, config).triggers
    return [roles_in(text, region.event) for region in regions]


def test_argument_labels_go_out_linked_and_come_back():
    result = written(SENTENCE, LABELLED)
    assert [item["from_id"] for item in result if item["type"] == "relation"] == ["es7-15"] * 2
    assert read(result, SENTENCE.text, LABELLED) == [{"Agent": "Rebels", "Patient": "it"}]


def test_a_role_on_a_link_keeps_its_spans_label_and_an_unknown_role_is_left_out():
    (event,) = SENTENCE.events
    arguments = [argument.model_copy(update={"label": "Group"}) for argument in event.arguments]
    event = event.model_copy(update={"arguments": arguments})
    _, span, link = result = written(SENTENCE.model_copy(update={"events": [event]}), LINKED)
    assert (span["value"]["labels"], link["labels"]) == (["G"], ["Agent"])
    assert read(result, SENTENCE.text, LINKED) == [{"Agent": "Rebels"}]
    link["from_id"], link["to_id"] = link["to_id"], link["from_id"]
    assert read(result, SENTENCE.text, LINKED) == [{"Agent": "Rebels"}]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[We|Agent] [hit|Attack] it. They [shot|Attack].", [{"Agent": "We"}, {}]),
        ("[We|Agent] [hit|Attack] it and they [shot|Attack].", [{}, {}]),
    ],
)
def test_an_unlinked_argument_needs_a_sentence_with_one_trigger(line, expected):
    document = with_roles(line)
    spans = [i | {"id": f"by hand {i['id']}"} for i in written(document, LABELLED) if "value" in i]
    assert read(spans, document.text, LABELLED) == expected


def test_the_role_of_a_deleted_trigger_is_not_given_to_the_other():
    document = with_roles("[We|Agent] [hit|Attack] it and they [shot|Attack].")
    _, shot, agent = (item for item in written(document, LABELLED) if "value" in item)
    by_hand = [item | {"id": f"by hand {item['id']}"} for item in (shot, agent)]
    for result, deleted in (([shot, agent], ()), (by_hand, document.events[:1])):
        spans = Annotation(id=1, created_at=0, result=result).spans(
            document.text, LABELLED, deleted
        )
        assert (spans.triggers[0].event.arguments, len(spans.unlinked)) == ((), 1)


@pytest.mark.parametrize(
    ("line", "roles", "unclear"),
    [
        ("[Rebels|Agent] [attacked|Attack].", [{"Agent": "Rebels"}], 0),
        ("[Rebels|Agent] came. They [attacked|Attack].", [{}], 1),
    ],
)
def test_a_role_that_also_got_the_selected_triggers_label_is_no_trigger(line, roles, unclear):
    document = with_roles(line)
    trigger, agent, _ = written(document, LABELLED)
    stray = trigger | {"id": "drawn", "value": agent["value"] | {"labels": ["Attack"]}}
    result = [trigger, stray, agent | {"id": "drawn"}]
    assert read(result, document.text, LABELLED) == roles
    assert (
        len(Annotation(id=1, created_at=0, result=result).spans(document.text, LABELLED).unclear)
        == unclear
    )


def test_a_withdrawn_pre_label_leaves_no_loose_link_or_argument():
    result, xml = written(SENTENCE, LABELLED), with_role_labels(PLAIN)
    trigger, agent, _, link, _ = result

    def left(xml):
        return still_valid(result, SENTENCE.text, parse_config(xml))

    assert left(xml) == result
    assert left(xml.replace('"Patient"', '"Target"')) == [trigger, agent, link]
    assert left(xml.replace('"Attack"', '"Raid"')) == []


def test_another_labels_tag_is_no_role_and_the_template_is_added_once():
    assert not parse_config(PLAIN.replace("</View>", f"{ENTITIES}</View>")).has_roles
    assert with_role_labels(with_role_labels(PLAIN)) == with_role_labels(PLAIN)


def test_a_role_needs_most_of_the_annotators():
    fewer = with_roles("[Rebels|Agent] [attacked|Attack] it.")
    (event,) = agree(1, fewer.text, [Opinion(SENTENCE.events), Opinion(fewer.events)]).events
    assert roles_in(fewer.text, event) == {"Agent": "Rebels"}


@pytest.mark.parametrize("more", ["", '<Relations><Relation value="Buyer"/></Relations>'])
def test_an_import_adds_the_role_labels_that_it_needs(more):
    document = with_roles("[Acme|Buyer] [bought|Deal] [it|Goods].", "Deal")
    old = config_for(["Deal"]).replace("</View>", f"{more}</View>")
    xml, added = with_labels_for(old, document.events)
    config = parse_config(xml)
    (annotation,) = task_for(document, config, ["Deal"])["annotations"]
    (region,) = Annotation(id=1, created_at=0, **annotation).spans(document.text, config).triggers
    assert roles_in(document.text, region.event) == {"Buyer": "Acme", "Goods": "it"}
    assert added[:2] == ["the role Buyer", "the role Goods"]
    assert with_labels_for(xml, document.events) == (xml, [])
