"""A lead's changes to the schema, through the workbench's forms."""

import math
import re
from collections import Counter
from urllib.parse import urlencode

import pytest
from PIL.ImageColor import getrgb

from eventscout.data.schema import EventType, Schema
from ls_backend.domain.guidelines import with_guidelines
from ls_backend.domain.imports import task_for
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.label_config.schema import with_schema
from ls_backend.services.export import export_corpus, export_schema
from ls_backend.services.listing import schema_now
from tests.support.marked import roles_in, with_roles
from tests.support.stack import labels_in

ROLES = "[Rebels|Agent] [attacked|Attack] [it|Patient]."


def page_of(news, name):
    return f"types/{news.project.state.types[name].id}"


def mentions(news):
    return Counter(event.type for d in news.exported().values() for event in d.events)


def everything(news):
    news.sync()
    results = {
        key: sorted(map(repr, own["result"])) for key, own in news.studio.annotations.items()
    }
    config = parse_config(news.studio.config)
    return results, config.attributes, sorted(config.roles), news.exported()


@pytest.fixture
def with_arguments(news):
    """One more task, whose Attack has two roles, on labels and on a link."""
    xml = with_schema(
        news.studio.config, Schema(types=[EventType(name="Attack", roles=["Agent", "Patient"])])
    )
    news.studio.config = (
        xml.removesuffix("</View>") + '<Relations><Relation value="Agent"/></Relations></View>'
    )
    document = with_roles(ROLES)
    (annotation,) = task_for(document, parse_config(news.studio.config), ["Attack"])["annotations"]
    task = news.studio.add_task(document.text)
    news.studio.submit(task, annotation["result"])
    news.run()
    return lambda: [roles_in(document.text, event) for event in news.exported()[task].events]


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({"do": "rename", "name": "Raid"}, ["Arrest", "Raid", "Death", "Election", "Travel"]),
        ({"do": "merge", "into": "Death"}, ["Arrest", "Death", "Election", "Travel"]),
        ({"do": "retire"}, ["Arrest", "Death", "Election", "Travel"]),
    ],
)
def test_a_change_is_previewed_carried_out_and_undone(news, with_arguments, fields, labels):
    before, counts, heir = (
        everything(news),
        mentions(news),
        fields.get("name") or fields.get("into"),
    )
    late = news.open_tasks(" attacked ")[0], news.pre_labels(news.open_tasks(" attacked ")[0])
    assert f"{counts['Attack']} Attack spans in submitted tasks" in news.confirm(
        page_of(news, "Attack"), fields
    )
    news.sync()
    assert (news.labels, "Attack" in str(news.studio.annotations)) == (labels, False)
    assert mentions(news) == counts - Counter(Attack=counts["Attack"]) + Counter(
        {heir: counts["Attack"]} if heir else {}
    )
    assert with_arguments() == [{"Agent": "Rebels", "Patient": "it"}] * bool(heir)
    assert labels_in(news.pre_labels(late[0])).get("attacked") == heir
    assert export_corpus(news.project, news.studio).remarks == []

    news.undo("“Attack”")
    assert everything(news) == before
    news.confirm(page_of(news, "Attack"), fields)
    news.sync()
    annotation = news.submit(*late)
    news.sync()
    assert labels_in(news.result(annotation)).get("attacked") == heir


@pytest.mark.parametrize("by", ["trigger", "line", "sense"])
def test_a_split_moves_the_chosen_mentions_and_their_tasks_stay_complete(news, by):
    before, counts, path = everything(news), mentions(news), f"{page_of(news, 'Attack')}/split"
    page = news.get(f"{path}?by={by}").text
    lines = re.findall(r'name="line" value="(.*?)"', page.partition("</section>")[0])
    said = news.confirm(
        path, {"trigger": "attack"} if by == "trigger" else {"line": lines[:4]}, name="Raid"
    )
    news.run()
    moved = mentions(news)["Raid"]
    assert 0 < moved == counts["Attack"] - mentions(news)["Attack"] < counts["Attack"]
    assert f"{moved} Attack spans in submitted tasks will be relabelled “Raid”" in said
    assert news.exported()[1].complete_for is None
    assert schema_now(news.project).types[-1].examples
    if by == "trigger":
        assert labels_in(news.pre_labels("Gunmen attacked the base."))["attacked"] == "Raid"
    news.undo("split off")
    assert everything(news) == before


@pytest.mark.parametrize(
    ("name", "roles"),
    [("Attacker", {"Attacker": "Rebels", "Patient": "it"}), ("patient", {"Patient": "it"})],
)
def test_a_role_is_renamed_or_merged_and_that_is_undone(news, with_arguments, name, roles):
    before = everything(news)
    assert "1 Agent role in submitted tasks will be renamed" in news.confirm(
        "roles", old="Agent", name=name
    )
    news.sync()
    assert with_arguments() == [roles]
    assert "Agent" not in news.studio.config + str(news.studio.annotations)
    news.undo("The role")
    assert everything(news) == before


def test_a_new_type_shows_its_matches_and_a_counter_example_teaches(news):
    fields = {
        "name": "Resignation",
        "definition": "Somebody gives up a post.",
        "examples": "She [resigned] on Monday.",
    }
    assert news.get(f"types/matches?{urlencode(fields)}").text.count("<mark>resigned") > 5
    news.confirm("types", fields)
    news.run()
    text = "He resigned himself to a long wait."
    assert labels_in(news.pre_labels(text)).get("resigned") == "Resignation"

    path, before = page_of(news, "Resignation"), news.studio.config
    form = fields | {
        "counter_examples": "She [resigned] herself to a long delay.",
        "roles": "Person: who leaves",
    }
    assert news.post(path, form, do="describe", confirmed="Save").status_code == 303
    news.run()
    assert labels_in(news.pre_labels(text)).get("resigned") != "Resignation"
    assert (
        labels_in(news.pre_labels("The minister resigned on Friday."))["resigned"] == "Resignation"
    )
    assert parse_config(news.studio.config).roles == ["Person"]
    news.undo("The description")
    news.sync()
    assert parse_config(news.studio.config).attributes == parse_config(before).attributes

    refused = news.post(path, form | {"examples": "A [bracket"}, do="describe", confirmed="Save")
    assert (refused.status_code, "A [bracket</textarea>" in refused.text) == (422, True)


def test_a_promotion_drafts_examples_and_gets_a_colour_of_its_own(news):
    news.decide_on("resign", do="promote", name="Quit")
    news.sync()
    examples = schema_now(news.project).types[-1].examples
    assert len(examples) == 3 and "[resigned]" in examples[0]
    *old, new = (
        getrgb(own["background"]) for own in parse_config(news.studio.config).attributes.values()
    )
    assert min(math.dist(new, own) for own in old) > 80


def test_guidelines_follow_the_schema_and_leave_the_leads_words_alone(news):
    mine, config = "<p>Ask <b>me</b>.</p>", parse_config(news.studio.config)
    news.studio.about["expert_instruction"] = with_guidelines(mine, config, "http://a/") + mine
    form = {"definition": "Force, <b>*any*</b> kind.", "examples": "They [shelled] it."}
    news.post(page_of(news, "Attack"), form, do="describe", confirmed="Save")
    news.sync()
    instructions = news.studio.about["expert_instruction"]
    assert instructions.startswith(mine) and instructions.endswith(mine)
    assert "&lt;b&gt;*any*" in instructions and "They <b>shelled</b> it." in instructions
    markdown = export_schema(news.project, news.studio, "guidelines")
    assert (
        "### Attack\n\nForce, \\<b\\>\\*any\\*\\</b\\> kind.\n\n- Yes: They **shelled** it.\n"
        in markdown
    )

    news.studio.about["expert_instruction"] = mine
    news.sync()
    assert news.studio.about["expert_instruction"] == mine
