"""Two annotators in Chromium, from their disagreement through the lead's rulings to the export."""

import json

from playwright.sync_api import expect

from eventscout.data.corpus import Document
from ls_backend.demo.corpus import parse_marked
from tests.support.browser import Annotator, open_page
from tests.support.offline import types_by_words
from tests.support.workbench import Lead

TEXTS = ["Rebels attacked the town and fled.", "Gunmen attacked the bus and fled."]
SEEDS = [
    parse_marked(f"{who} [attacked|Attack] the base and [fled|Escape].")
    for who in ("Troops", "Jets", "They")
]


def test_from_disagreement_to_export(stack, annotator, browser):
    project = stack.connected_project("quality", SEEDS, settle=False, budget=0)
    for task in stack.studio.tasks(project, "id,annotations,result"):
        seed = {"result": task["annotations"][0]["result"]}
        stack.call("POST", f"tasks/{task['id']}/annotations/", seed)
    stack.studio.update_project(project, maximum_annotations=2)
    stack.call("POST", f"projects/{project}/import", [{"text": text} for text in TEXTS])
    stack.settle(project)
    stack.sign_up("second@example.com")
    second = Annotator(open_page(browser), stack.url, "second@example.com", stack.password)
    tasks = [task["id"] for task in stack.studio.tasks(project, "id")][len(SEEDS) :]

    for person in (annotator, second):
        person.open_stream(project)
        for left in (1, 0):
            assert person.text in TEXTS
            assert dict(person.spans()) == {"attacked": "Attack", "fled": "Escape"}
            if person is second:
                person.delete("fled")
            person.submit() if left else person.save()
    second.page.context.close()
    stack.settle(project)
    annotations = [stack.call("GET", f"tasks/{task}/annotations/") for task in tasks]
    assert "Left out 2 disputes" in stack.run("export", project).stderr
    figures = json.loads(stack.run("agreement", "--project", project, "--json").stdout)
    assert (round(figures["exact_f1"]), figures["disagreements"]["event"]) == (89, 2)

    lead = Lead(annotator.page, stack.settings.eventscout_backend_url, project, stack.password)
    lead.go("agreement")
    expect(lead.page.locator("#by-pair")).to_contain_text("second@example.com")
    lead.go()
    lead.page.get_by_role("link", name="Settle 2 disputes").click()
    expect(lead.page.locator("tr", has_text="No event")).to_contain_text("second@example.com")
    expect(lead.page.locator("#models-view")).to_contain_text("Escape")
    lead.key("n")
    lead.key("u")
    stack.settle(project)
    lead.go("disputes")
    lead.page.keyboard.press("l")
    lead.key("a")
    expect(lead.page.get_by_text("No dispute is open")).to_be_visible()

    stack.settle(project)
    done = stack.run("export", project)
    exported = [Document.model_validate_json(line) for line in done.stdout.splitlines()]
    assert [types_by_words(own) for own in exported[len(SEEDS) :]] == [
        {"attacked": "Attack", "fled": "Escape"}
    ] * 2
    assert "Left out" not in done.stderr
    assert [stack.call("GET", f"tasks/{task}/annotations/") for task in tasks] == annotations
