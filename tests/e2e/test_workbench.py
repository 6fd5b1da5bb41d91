"""The workbench in Chromium, checked in real Label Studio. The tests share a project."""

import json
import re

import pytest
from playwright.sync_api import expect

from ls_backend.demo.corpus import built_in
from tests.support.browser import open_page
from tests.support.stack import labels_in
from tests.support.workbench import Lead


@pytest.fixture(scope="module")
def project(stack):
    return stack.connected_project("workbench", built_in())


@pytest.fixture
def sign_in(stack, project, browser):
    pages, errors = [], []

    def new_lead():
        pages.append(open_page(browser))
        pages[-1].on("pageerror", lambda error: errors.append(error))
        pages[-1].on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        return Lead(pages[-1], stack.settings.eventscout_backend_url, project, stack.password)

    yield new_lead
    for page in pages:
        page.context.close()
    assert errors == []


@pytest.fixture
def lead(sign_in):
    return sign_in()


@pytest.fixture
def offered(stack, project):
    def pre_label(words):
        """Once rounds have settled: the label and meta that Label Studio has for these words."""
        stack.settle(project)
        result = stack.task_with(project, f" {words} ", 1)["predictions"][0]["result"]
        item = next((item for item in result if item["value"]["text"] == words), None)
        return item and (item["value"]["labels"][0], item["meta"].get("cluster"))

    return pre_label


def annotation_labels(stack, task):
    return labels_in(stack.call("GET", f"tasks/{task}/annotations/")[0]["result"])


def test_the_labelling_screen_and_the_instructions_link_here(stack, project, annotator):
    annotator.open_stream(project)
    with annotator.page.context.expect_page() as opened:
        annotator.page.get_by_text("Review proposed types").click()
    expect(opened.value.get_by_role("heading", name="Sign in")).to_be_visible()
    assert opened.value.url in stack.studio.project(project)["expert_instruction"]


def test_promote_add_to_older_tasks_and_undo(stack, project, sign_in, offered):
    accepted = stack.accept(stack.task_with(project, " resigned "))
    stack.settle(project)
    lead, rival = sign_in(), sign_in()
    for person in (lead, rival):
        person.open_cluster("Resign")
    left_out = next(
        line
        for line in lead.page.locator(".line[data-trigger=resign]").all()
        if not stack.call("GET", f"tasks/{line.locator('.task').inner_text()[1:]}/")["is_labeled"]
    )
    left_out.get_by_role("checkbox").uncheck()
    left_out_task = int(left_out.locator(".task").inner_text()[1:])
    rival.promote("Quitting")

    # A round lands in the middle of the review.
    stack.call("POST", f"ml/{stack.call('GET', 'ml/', project=project)[0]['id']}/train")
    stack.settle(project)
    lead.promote("R&D's exit")
    assert "1 New type span in submitted tasks" in lead.confirm("Promote")
    rival.confirm("Promote")
    expect(rival.page.get_by_role("alert")).to_contain_text("Somebody got there first")

    assert offered("resigned") == ("R&D's exit", None)
    assert stack.labels(project)[-2:] == ["New type", "R&D's exit"]
    assert annotation_labels(stack, accepted["task"])["resigned"] == "R&D's exit"
    assert "R&D's exit" not in str(stack.call("GET", f"tasks/{left_out_task}/")["predictions"])
    assert stack.studio.project(project)["num_tasks_with_annotations"] == 81

    lead.go()
    lead.page.get_by_role("link", name="in older tasks").click()
    lines = lead.page.locator(".line")
    added, refused = (int(lines.nth(n).locator(".task").inner_text()[1:]) for n in (0, 1))
    lines.nth(1).get_by_role("checkbox").uncheck()
    lead.press("Add the ticked spans…")
    lead.confirm("Add spans")
    stack.settle(project)
    assert "R&D's exit" in annotation_labels(stack, added).values()
    assert "R&D's exit" not in annotation_labels(stack, refused).values()

    assert "Older tasks reviewed" in lead.undo("promoted as")
    assert offered("resigned")[0] == "New type"
    assert stack.labels(project)[-1] == "New type"
    assert annotation_labels(stack, accepted["task"])["resigned"] == "New type"
    assert "R&D's exit" not in annotation_labels(stack, added).values()


def test_merge_split_dismiss_and_undo(lead, offered):
    assert offered("evacuated") != offered("rescued")
    assert offered("bought")[0] == offered("protested")[0] == "New type"

    lead.open_cluster("Protest")
    lead.merge_into("Attack")
    lead.confirm("Merge")
    lead.open_cluster("Evacuation")
    lead.merge_into("Rescue (")
    lead.confirm("Merge")
    lead.open_cluster("Buy")
    lead.press("Dismiss…")
    lead.confirm("Dismiss")
    assert offered("protested") == ("Attack", None)
    assert offered("evacuated") == offered("rescued")
    assert offered("bought") is None
    assert not {"Buy", "Evacuation"} & set(lead.clusters())

    lead.open_cluster("Rescue")
    lead.untick_trigger("evacuate")
    lead.press("Split off the unticked…")
    lead.confirm("Split")
    assert offered("evacuated")[1] != offered("rescued")[1]
    assert lead.clusters()["Evacuate"][0] == "evacuate"

    for words in ("split in two", "dismissed", "merged into the type"):
        lead.undo(words)
    assert offered("bought")[0] == offered("protested")[0] == "New type"
    assert offered("evacuated") == offered("rescued")
    lead.undo("merged into the cluster")
    assert offered("evacuated") != offered("rescued")


def test_a_typed_promotion_can_wait_for_approval(stack, project, lead):
    lead.go("history")
    lead.press("Make them wait for approval")
    named = stack.accept(stack.task_with(project, " sued "), name="Lawsuit")
    stack.settle(project)
    assert "Lawsuit" not in stack.labels(project)
    lead.go()
    lead.press("Approve…")
    lead.confirm("Approve")
    stack.settle(project)
    assert "Lawsuit" in annotation_labels(stack, named["task"]).values()
    lead.go("history")
    expect(lead.page.locator("#history tr", has_text="Lawsuit")).to_contain_text("Label Studio")


def test_search_makes_a_type_then_rollback_cancel_and_retrain(stack, project, lead, offered):
    def fresh_round(words):
        """The round behind the pre-labels of a task that is opened now for the first time."""
        stored = {prediction["task"] for prediction in stack.predictions(project)}
        tasks = (stack.task_with(project, words, skip) for skip in range(20))
        task = next(t for t in tasks if t["id"] not in stored and t["predictions"][0]["result"])
        return task["predictions"][0]["result"][0]["meta"]["round"]

    before = stack.settle(project)
    lead.go("search?q=earthquakes")
    for box in lead.page.locator("[data-all]").all():
        box.check()
    lead.page.get_by_label("Name of the type").fill("Quake")
    lead.press("Make a type…")
    lead.confirm("Make the type")
    assert offered("earthquake") == ("Quake", None)

    lead.go("training")
    row = lead.page.locator("#rounds tr").filter(
        has=lead.page.get_by_role("link", name=str(before), exact=True)
    )
    lead.press("Roll back…", row)
    assert "does not know Quake" in lead.confirm("Roll back")
    stack.accept(stack.task_with(project, " killed "))
    assert stack.settle(project) == before
    assert fresh_round(" arrested ") == before
    expect(lead.page.locator("#rounds")).to_contain_text("held after a rollback")

    lead.press("Retrain")
    lead.press("Cancel")
    assert stack.settle(project) == before
    lead.go("training")
    lead.press("Retrain")
    # The page looks less often than a quick machine gets through a stage.
    stages = re.compile("Encoding|Learning|Scoring|Publishing")
    expect(lead.page.locator("#stage")).to_contain_text(stages)
    expect(lead.page.locator("#stage")).to_contain_text("is published", timeout=120_000)
    newest = stack.settle(project)
    assert fresh_round(" elected ") == newest > before


def test_the_map_the_keyboard_and_export(stack, project, lead):
    lead.go("map")
    lead.page.locator("#map .cluster circle").last.hover(force=True)
    expect(lead.page.locator("#tip")).to_contain_text("[")
    with lead.page.expect_navigation():
        lead.page.locator("#map > a").first.press("Enter")
    for key in "jjx":
        lead.page.keyboard.press(key)
    assert [box.is_checked() for box in lead.page.locator("[name=line]").all()[:3]] == [
        True,
        False,
        True,
    ]

    stack.accept(stack.task_with(project, " injured "))
    lead.page.keyboard.press("7")
    with lead.page.expect_download() as download:
        lead.page.get_by_label("Download Corpus lines").click()
    exported = download.value.path().read_text(encoding="utf-8")
    assert exported == stack.run("export", project).stdout
    lines = [json.loads(line) for line in exported.splitlines()]
    assert {event["type"] for line in lines for event in line["events"]} == {
        *stack.labels(project)
    } - {"New type"}
    assert any(line.get("complete_for") == [] for line in lines)
    assert '"New type"' in stack.run("export", project, "--new-type").stdout
