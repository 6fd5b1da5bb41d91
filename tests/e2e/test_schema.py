"""A schema file given to `connect`, as an annotator then meets it in Chromium."""

import json
from collections import Counter

from playwright.sync_api import expect

from ls_backend.demo.corpus import built_in
from ls_backend.demo.project import config_for
from tests.support.stack import labels_in
from tests.support.workbench import Lead

DEFINITION = 'Somebody poses as a "trusted" party, to steal $money or <passwords> & more.'
SCHEMA = {
    "name": "Phishing",
    "definition": DEFINITION,
    "examples": ["Staff were [phished] with a fake invoice."],
    "roles": [{"name": "Victim", "definition": "Who is tricked."}],
}


def test_a_schema_gives_buttons_hints_and_pre_labels_before_any_label(stack, annotator, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps({"types": [SCHEMA]}))
    text = "The bank's customers were phished with a fake email."
    project = stack.new_project(config_for(["Attack"]), [{"text": text}])
    for _ in range(2):
        assert stack.run("connect", project, "--labels", tmp_path / "schema.json").returncode == 0
    stack.settle(project, failures=True)
    assert stack.labels(project).count("Phishing") == 1

    annotator.open_stream(project)
    assert ("phished", "Phishing") in annotator.spans()
    for label, hint in {"Phishing": DEFINITION, "Victim": "Who is tricked."}.items():
        annotator.page.locator(".lsf-label__text").get_by_text(label, exact=True).hover()
        expect(annotator.page.get_by_text(hint)).to_be_visible(timeout=10_000)
    *_, exported = json.loads(stack.run("export", project, "--format", "schema").stdout)["types"]
    assert SCHEMA.items() <= exported.items()


def test_rename_merge_split_and_undo(stack, annotator):
    project = stack.connected_project("types", built_in()[:130])
    lead = Lead(
        annotator.page.context.new_page(),
        stack.settings.eventscout_backend_url,
        project,
        stack.password,
    )

    def in_studio():
        stack.settle(project)
        tasks = stack.studio.tasks(project, "id,annotations,result")
        results = [item for task in tasks for own in task["annotations"] for item in own["result"]]
        return set(stack.labels(project)) - {"New type"}, Counter(
            item["value"]["labels"][0] for item in results
        )

    def open_type(name):
        lead.go("types")
        lead.page.locator("#schema").get_by_role("link", name=name, exact=True).click()

    labels, spans = first = in_studio()
    open_type("Attack")
    lead.page.get_by_label("Definition").fill("Somebody uses force & <arms>.")
    lead.press("Save")
    lead.page.get_by_label("New name").fill("Violence")
    lead.press("Rename…")
    assert f"{spans['Attack']} Attack spans" in lead.confirm("Rename")
    renamed = in_studio()
    assert (renamed[0] ^ labels, renamed[1]["Violence"]) == (
        {"Attack", "Violence"},
        spans["Attack"],
    )

    open_type("Death")
    lead.merge_into("Violence")
    lead.confirm("Merge")
    merged = in_studio()
    assert (merged[0] ^ renamed[0], merged[1]["Violence"]) == (
        {"Death"},
        spans["Attack"] + spans["Death"],
    )

    open_type("Violence")
    lead.page.get_by_role("link", name="Split…").click()
    lead.page.locator("[name=trigger][value=kill]").check()
    lead.page.get_by_label("Type to move them to").fill("Killing")
    lead.press("Split off the ticked…")
    said, split = lead.confirm("Split"), in_studio()
    assert f"{split[1]['Killing']} Violence spans" in said
    assert split[1]["Killing"] + split[1]["Violence"] == merged[1]["Violence"]
    assert (
        labels_in(stack.task_with(project, " killed ")["predictions"][0]["result"])["killed"]
        == "Killing"
    )

    annotator.open_task(project, stack.task_with(project, " killed ")["id"])
    assert "%" not in "".join(annotator.page.locator(".lsf-annotation-button").all_inner_texts())
    annotator.page.get_by_role("button", name="Instructions").click()
    for words in ("How to annotate", "Somebody uses force & <arms>.", "Killing"):
        expect(annotator.page.locator("section.eventscout")).to_contain_text(words)

    for words, expected in (("split off", merged), ("merged into", renamed), ("renamed", first)):
        lead.undo(words)
        assert in_studio() == expected
