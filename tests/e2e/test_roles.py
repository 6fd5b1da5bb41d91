"""One sentence labelled with roles in Chromium, and what follows from it."""

import json

from playwright.sync_api import expect

from eventscout.data.corpus import Document
from ls_backend.demo.project import config_for
from tests.support.workbench import Lead

SEED = "Armed rebels attacked the village on Monday."
SIMILAR = [
    "Masked gunmen attacked the town on Friday.",
    "The camp was attacked by armed men on Sunday.",
]
OTHERS = ["The minister opened a new school.", "Prices rose again last month."]


def test_roles_reach_a_similar_sentence_and_the_workbench(stack, annotator, parser, tmp_path):
    project = stack.new_project(config_for(["Raid"]), [{"text": SEED}])
    assert "--roles" in stack.run("connect", project, "--dry-run").stdout
    assert stack.run("connect", project, "--roles").returncode == 0
    stack.settle(project)
    annotator.open_stream(project)
    for words, _ in annotator.spans():
        annotator.delete(words)
    marks = {
        "attacked": "Raid",
        "Armed rebels": "Agent",
        "the village": "Patient",
        "Monday": "Time",
    }
    for words, label in marks.items():
        annotator.draw(SEED.index(words), SEED.index(words) + len(words), label)
    stack.call("POST", f"projects/{project}/import", [{"text": t} for t in SIMILAR + OTHERS])
    annotator.submit()
    stack.settle(project)

    for _ in range(4):
        annotator.open_stream(project) if annotator.text == SIMILAR[0] else annotator.skip()
        if annotator.text == SIMILAR[0]:
            break
    assert dict(annotator.spans()) == {
        "Masked gunmen": "Agent",
        "attacked": "Raid",
        "the town": "Patient",
        "Friday": "Time",
    }
    expect(annotator.page.locator(".relations-overlay path[marker-end]")).to_have_count(3)
    annotator.page.screenshot(path=tmp_path / "roles.png")

    lines = stack.run("expand", "--project", project).stdout.splitlines()
    assert [Document.model_validate_json(line).text for line in lines] == SIMILAR

    page = annotator.page.context.new_page()
    lead = Lead(page, stack.settings.eventscout_backend_url, project, stack.password)
    lead.go("projections")
    expect(page.locator(".links line")).to_have_count(8)
    page.locator(".line", has_text="The camp").get_by_role("checkbox").uncheck()
    page.screenshot(path=tmp_path / "projections.png")
    lead.press("Accept the ticked, reject the rest…")
    assert "1 rejected projection" in lead.confirm("Save the review")
    stack.settle(project)
    lead.go("projections")
    expect(page.get_by_text("No projections to review")).to_be_visible()

    exported = {
        d["text"]: d for d in map(json.loads, stack.run("export", project).stdout.splitlines())
    }
    accepted, rejected = (exported[text] for text in SIMILAR)
    assert (len(accepted["events"][0]["arguments"]), accepted["complete_for"]) == (3, [])
    assert rejected["rejected"][0]["type"] == "Raid"
    assert stack.studio.project(project)["total_annotations_number"] == 1
