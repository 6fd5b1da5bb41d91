"""Projects as they really are: other tags, texts by URL, imports, edits and deletions."""

import json
import sqlite3
from contextlib import closing

import httpx
import pytest

from eventscout.data.corpus import Document
from ls_backend.demo.corpus import parse_marked
from ls_backend.demo.project import config_for
from ls_backend.domain.label_config.edits import without_label
from ls_backend.domain.label_config.parsing import SURFACES
from tests.support.marked import with_roles
from tests.support.needs import eventually
from tests.support.stack import labels_in

SEEDS = [parse_marked(f"{who} [attacked|Raid] the base.") for who in ("Gunmen", "Jets", "They")]
HTML = (
    "<html><head><title>Title</title></head><body>\r\n<style>p {margin: 0}</style>"
    "<h1>💥 News</h1><script>let a</script><!-- note -->"
    "<p>R&amp;D<br>staff <b>left</b>.</p><p>Rebels attacked it.</p>"
)
CONTENTS = {
    "Paragraphs": [
        {"author": "A", "text": "💥 News."},
        {"author": "B", "text": "💥💥 left. Rebels attacked it."},
    ],
    "HyperText": HTML,
}
SELECT_LEFT = """root => {
    const walker = root.ownerDocument.createTreeWalker(root, 4);
    const range = root.ownerDocument.createRange();
    while (!walker.nextNode().data.includes("left"));
    const at = walker.currentNode.data.indexOf("left");
    range.setStart(walker.currentNode, at), range.setEnd(walker.currentNode, at + 4);
    root.ownerDocument.getSelection().removeAllRanges();
    root.ownerDocument.getSelection().addRange(range);
    walker.currentNode.parentNode.dispatchEvent(new MouseEvent("mouseup", {bubbles: true}));
}"""


def import_lines(stack, project, documents, path):
    path.write_text("\n".join(document.to_line() for document in documents))
    done = stack.run("import", project, path)
    assert done.returncode == 0, done.stderr
    return done.stdout


def exported(stack, project):
    lines = map(json.loads, stack.run("export", project).stdout.splitlines())
    return [[(d["text"][e["start"] : e["end"]], e["type"]) for e in d["events"]] for d in lines]


@pytest.mark.parametrize("surface", CONTENTS)
def test_offsets_hold_both_ways_in_the_browser(stack, annotator, tmp_path, surface):
    control = SURFACES[surface]
    config = (
        f'<View><{control} name="trigger" toName="t"><Label value="Leave"/></{control}>'
        f'<{surface} name="t" value="$body"/></View>'
    )
    project = stack.new_project(config, [{"body": CONTENTS[surface]}])
    import_lines(stack, project, SEEDS, tmp_path / "seeds.jsonl")
    stack.connect(project)
    stack.settle(project)

    page = annotator.page
    page.goto(f"{stack.url}/projects/{project}/data")
    page.get_by_text("Label All Tasks").click()
    shown = page.frame_locator("iframe.lsf-htx-richtext") if surface == "HyperText" else page
    shown.locator(".htx-highlight", has_text="attacked").wait_for()
    before = shown.locator(".htx-highlight").all_text_contents()
    assert set(before) - {"left"} == {"attacked"}
    if "left" in before:
        shown.locator(".htx-highlight", has_text="left").click()
        page.keyboard.press("Backspace")
    annotator.press_label("Leave")
    shown.locator("body" if surface == "HyperText" else ".lsf-paragraphs").evaluate(SELECT_LEFT)
    shown.locator(".htx-highlight", has_text="left").wait_for()
    with page.expect_response(lambda response: "/annotations" in response.url):
        page.get_by_test_id("bottombar-submit-button").click()
    assert exported(stack, project)[0] == [("left", "Leave"), ("attacked", "Raid")]

    tasks = stack.call("GET", f"projects/{project}/export", exportType="JSON")
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    line = next(
        d
        for d in map(json.loads, stack.run("convert", tmp_path / "export.json").stdout.splitlines())
        if "left" in d["text"]
    )
    assert [line["text"][e["start"] : e["end"]] for e in line["events"]] == ["left", "attacked"]

    if surface == "HyperText":  # Older versions saved only the XPaths.
        (annotation,) = next(t for t in tasks if t["data"]["body"] == HTML)["annotations"]
        for item in annotation["result"]:
            del item["value"]["globalOffsets"]
        stack.call("PATCH", f"annotations/{annotation['id']}/", {"result": annotation["result"]})
        assert exported(stack, project)[0] == [("left", "Leave"), ("attacked", "Raid")]


def test_import_adds_labels_keeps_overlaps_and_can_run_twice(stack, tmp_path):
    project = stack.new_project(config_for(["Death", "raid"]))
    stack.run("connect", project, "--roles")
    twice = with_roles("[Jets|Agent] [hit|Raid] [hard|Manner].", "Raid")
    other = {"type": "=1+1", "start": 5, "end": 8}, {"type": "=1+1", "start": 5, "end": 13}
    twice = twice.model_validate(twice.model_dump() | {"events": [*twice.events, *other]})
    projected = SEEDS[0].model_copy(update={"complete_for": []})
    said = import_lines(stack, project, [twice, projected], tmp_path / "a.jsonl")
    assert "Added to the config: =1+1, the role Manner." in said
    assert "1 of them annotated" in said
    assert "unreviewed labels of 1 text." in said
    said = import_lines(stack, project, [twice, SEEDS[0]], tmp_path / "a.jsonl")
    assert ["Imported 0 tasks" in said, "Annotated 1 task " in said] == [True, True]
    stack.settle(project)

    line, late = map(json.loads, stack.run("export", project).stdout.splitlines())
    assert (late["events"][0]["start"], late["complete_for"]) == (7, ["=1+1", "raid"])
    assert [(e["end"], e["type"]) for e in line["events"]] == [
        (8, "=1+1"),
        (8, "raid"),
        (13, "=1+1"),
    ]
    assert [own["role"] for own in line["events"][1]["arguments"]] == ["Agent", "Manner"]
    assert line["complete_for"] == ["=1+1", "raid"]
    schema = json.loads(stack.run("export", project, "--format", "schema").stdout)
    assert {own["name"]: own["mentions"] for own in schema["types"]} == {
        "Death": 0,
        "raid": 2,
        "=1+1": 2,
    }
    (tmp_path / "b.jsonl").write_text(parse_marked("[a|X]").to_line().replace('"X"', '"$text"'))
    assert "'$text' cannot be a label" in stack.run("import", project, tmp_path / "b.jsonl").stderr


def test_texts_by_url_come_from_label_studio_and_from_nowhere_else(stack):
    config = config_for(["Attack"]).replace('value="$text"', 'value="$text" valueType="url"')
    project = stack.new_project(config, [{"text": "http://127.0.0.1:1/a.txt"}])
    upload = {"file": ("news.txt", "💥 News.\r\nRebels attacked the town.".encode())}
    url = f"{stack.url}/api/projects/{project}/import?commit_to_project=false"
    httpx.post(url, files=upload, headers=stack.studio.headers(), timeout=60).raise_for_status()
    (file,) = stack.call("GET", f"projects/{project}/file-uploads", all=True)
    address = "/data/" + file["file"][file["file"].index("upload/") :]
    stack.call("POST", f"projects/{project}/import", [{"text": address}])
    stack.connect(project)
    stack.settle(project)
    (span,) = stack.task_with(project, "upload")["predictions"][0]["result"]
    assert (span["value"]["start"], span["value"]["text"]) == (16, "attacked")
    assert "is not in EVENTSCOUT_TEXT_HOSTS" in stack.status(project)["last"]["outcome"]


def test_tasks_edited_and_deleted_then_the_project_and_its_id_used_again(stack):
    texts = [{"text": "Rebels attacked it."}, {"text": "Men attacked us."}]
    project = stack.connected_project("edits", SEEDS, settle=False)
    stack.call("POST", f"projects/{project}/import", texts)
    stack.settle(project)
    first, second, _, edited, gone = (task["id"] for task in stack.studio.tasks(project, "id"))
    stack.call("PATCH", f"tasks/{first}/", {"data": {"text": "At dawn, gunmen attacked the base."}})
    stack.call("PATCH", f"tasks/{edited}/", {"data": {"text": "At noon, rebels attacked it."}})
    for task in (second, gone):
        stack.call("DELETE", f"tasks/{task}/")
    stack.settle(project)
    assert exported(stack, project) == [[("attacked", "Raid")]]
    (prediction,) = stack.predictions(project)
    assert (prediction["result"][0]["value"]["start"], labels_in(prediction["result"])) == (
        16,
        {"attacked": "Raid"},
    )

    stack.delete_project(project)
    stack.start_training(project)
    assert eventually(lambda: (s := stack.status(project))["round"] is None and s["last"]["failed"])
    assert not stack.status(project)["waiting"]

    # As after Label Studio's database has been restored, or made anew.
    with closing(sqlite3.connect(stack.folder / "label-studio/label_studio.sqlite3", 30)) as data:
        data.executescript(f"UPDATE sqlite_sequence SET seq = {project - 1} WHERE name = 'project'")
    others = [parse_marked("Gunmen [attacked|Strike] the base."), Document(text="Men attacked us.")]
    assert stack.connected_project("again", others, settle=False) == project
    assert stack.settle(project, failures=True) == 1
    assert exported(stack, project) == [[("attacked", "Strike")]]
    assert [labels_in(own["result"]) for own in stack.predictions(project)] == [
        {"attacked": "Strike"}
    ]


def test_five_thousand_tasks_are_read_in_the_background_with_progress(stack):
    project = stack.connected_project("large", SEEDS)
    texts = [{"text": f"Unit {number} attacked."} for number in range(5000)]
    stack.call("POST", f"projects/{project}/import", texts)
    eventually(
        lambda: (now := stack.status(project)["running"]) and now["done"] and now["total"] > 2000
    )
    assert labels_in(stack.task_with(project, "Unit 4999 ")["predictions"][0]["result"]) == {
        "attacked": "Raid"
    }
    assert stack.settle(project) == 2
    assert len(stack.predictions(project)) < 100


def test_a_second_annotator_gets_the_same_pre_labels_less_those_that_no_longer_hold(stack):
    seeds = [
        *SEEDS,
        *(parse_marked(f"{who} [fled|Escape] the camp.") for who in ("Men", "We", "All")),
    ]
    project = stack.connected_project("twice", seeds, settle=False)
    stack.studio.update_project(project, maximum_annotations=2)
    texts = ["Rebels attacked, and people fled.", "Raiders attacked at noon."]
    stack.call("POST", f"projects/{project}/import", [{"text": text} for text in texts])
    stack.settle(project)
    both, edited = (stack.accept(stack.task_with(project, text))["task"] for text in texts)

    def offered(task):
        stack.settle(project)
        return stack.call("GET", f"tasks/{task}/")["predictions"][0]["result"]

    before, unedited = offered(both), offered(edited)
    assert labels_in(before) == {"attacked": "Raid", "fled": "Escape"}
    assert labels_in(unedited) == {"attacked": "Raid"}
    stack.call("PATCH", f"tasks/{edited}/", {"data": {"text": "At noon, raiders attacked."}})
    config = stack.studio.project(project)["label_config"]
    stack.studio.update_project(project, label_config=without_label(config, "Escape"))
    assert (offered(both), offered(edited)) == (before[:1], [])
    assert (
        stack.call("GET", f"tasks/{both}/annotations/")[0]["result"][1]["value"]
        == before[1]["value"]
    )
