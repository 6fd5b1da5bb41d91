"""Projects whose configs differ from ours."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "ls_backend" / "cases"
TEXTS = (
    "Rebels attacked the town at dawn.",
    "Soldiers attacked the bridge.",
    "The minister resigned.",
)


def project_for(stack, name, **data):
    project = stack.new_project(
        (CASES / f"{name}.xml").read_text(), [{"text": own} | data for own in TEXTS]
    )
    if (given := CASES / f"{name}.json").exists():
        result = json.loads(given.read_text())[0]["annotations"][0]["result"]
        stack.call(
            "POST",
            f"tasks/{stack.task_with(project, 'Rebels')['id']}/annotations/",
            {"result": result},
        )
    return project


def exported(stack, project):
    return [json.loads(line)["events"] for line in stack.run("export", project).stdout.splitlines()]


def test_a_taxonomy_is_learnt_shown_added_to_and_exported(stack, annotator):
    project = project_for(stack, "taxonomy-spans")
    stack.connect(project)
    stack.settle(project)
    task = stack.task_with(project, "Soldiers")
    assert task["predictions"][0]["result"][0]["value"]["taxonomy"] == [["Conflict", "Attack"]]
    annotator.open_task(project, task["id"])
    assert [words for words, _ in annotator.spans()] == ["attacked"]
    annotator.save()

    place, ends = {"start": 13, "end": 21}, {"id": "a", "to_name": "text"}
    named = [
        ends
        | {"from_name": "kind", "type": "taxonomy", "value": place | {"taxonomy": [["New type"]]}},
        ends
        | {"from_name": "eventscout_name", "type": "textarea", "value": place | {"text": ["Quit"]}},
    ]
    path = f"tasks/{stack.task_with(project, 'minister')['id']}/annotations/"
    stack.call("POST", path, {"result": named})
    stack.settle(project)
    assert '<Choice value="Quit"' in stack.studio.project(project)["label_config"]
    assert stack.call("GET", path)[0]["result"][0]["value"]["taxonomy"] == [["Quit"]]
    assert [[own["type"] for own in events] for events in exported(stack, project)] == [
        ["Attack"],
        ["Attack"],
        ["Quit"],
    ]
    assert stack.run("doctor", project).returncode == 0


def test_linked_spans_are_arguments_and_a_control_that_is_not_read_is_named(stack):
    project = project_for(stack, "per-event-tags")
    mood = '<Choices name="mood" toName="text"><Choice value="Calm"/></Choices></View>'
    xml = stack.studio.project(project)["label_config"].replace("</View>", mood)
    stack.studio.update_project(project, label_config=xml, start_training_on_annotation_update=True)
    assert '<Choices name="mood">' in stack.run("connect", project).stdout
    assert not stack.studio.project(project)["start_training_on_annotation_update"]
    stack.settle(project)
    assert [own["role"] for own in exported(stack, project)[0][0]["arguments"]] == [
        "Attacker",
        "Target",
    ]


@pytest.mark.parametrize(
    ("name", "tag"),
    [("dynamic-labels", "label"), ("variable-labels", "label"), ("type-per-region", "kind")],
)
def test_types_that_cannot_be_read_fail_connect_and_doctor(stack, name, tag):
    project = project_for(
        stack, name, options=[{"value": "Attack"}], first="Attack", second="Arrest"
    )
    for done in (stack.run("connect", project), stack.run("doctor", project)):
        assert (done.returncode, f'name="{tag}"' in done.stdout + done.stderr) == (1, True)


@pytest.mark.parametrize("inline", ["true", "false"])
def test_a_pages_title_shifts_no_span(stack, annotator, inline):
    page = (
        "<html><head><title>Night report</title></head><body><p>Rebels "
        "attacked the town at dawn today.</p></body></html>"
    )
    project = stack.new_project(
        '<View><HyperTextLabels name="l" toName="text"><Label value="Attack"/></HyperTextLabels>'
        f'<HyperText name="text" value="$text" inline="{inline}"/></View>',
        [{"text": page}],
    )
    stack.connect(project)
    stack.settle(project)
    annotator.page.goto(f"{stack.url}/projects/{project}/data")
    annotator.page.get_by_text("Label All Tasks").click()
    shown = (
        annotator.page
        if inline == "true"
        else annotator.page.frame_locator("iframe.lsf-htx-richtext")
    )
    shown.locator(".htx-highlight").first.wait_for()
    assert shown.locator(".htx-highlight").all_text_contents() == ["attacked"]
