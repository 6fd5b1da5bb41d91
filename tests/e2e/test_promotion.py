"""What a promotion does to annotations in real Label Studio, and what it must leave alone."""

import pytest

from ls_backend.demo.corpus import built_in
from tests.support.stack import labels_in

OTHER_TAGS = """
<Labels name="who" toName="text"><Label value="Person"/></Labels>
<Choices name="tone" toName="text"><Choice value="Calm"/></Choices>
<TextArea name="remarks" toName="text"/>
"""


@pytest.fixture(scope="module")
def project(stack):
    project = stack.connected_project("promotion", built_in(), settle=False)
    start, end, _ = stack.studio.project(project)["label_config"].rpartition("</View>")
    stack.studio.update_project(project, label_config=start + OTHER_TAGS + end)
    stack.settle(project)
    return project


def result_of(stack, annotation):
    return stack.call("GET", f"annotations/{annotation['id']}/")["result"]


def test_promotion_relabels_its_cluster_and_undo_restores_it(stack, project):
    tasks = [stack.task_with(project, " resigned ", skip) for skip in range(6)]
    tasks = [
        t
        for t in tasks
        if list(labels_in(t["predictions"][0]["result"]).values()).count("New type") == 1
    ]
    kept, edited, drafted = (stack.accept(task) for task in tasks[:3])
    person = {"start": 0, "end": 3, "labels": ["Person"]}
    other_tags = [
        {"id": "a", "from_name": "tone", "type": "choices", "value": {"choices": ["Calm"]}},
        {"id": "b", "from_name": "remarks", "type": "textarea", "value": {"text": ["Check"]}},
        {"id": "c", "from_name": "who", "type": "labels", "value": person},
    ]
    other_tags = [item | {"to_name": "text"} for item in other_tags]
    body = {"result": [*kept["result"], *other_tags]}
    kept = stack.call("PATCH", f"annotations/{kept['id']}/", body)
    draft = {"result": drafted["result"], "lead_time": 1}
    draft = stack.call("POST", f"tasks/{drafted['task']}/annotations/{drafted['id']}/drafts", draft)
    named = stack.accept(tasks[3], name=" Stepping  down ")
    stack.settle(project)

    assert stack.labels(project)[-1] == "Stepping down"
    for annotation in (kept, edited, named):
        triggers = [own for own in result_of(stack, annotation) if own["from_name"] == "trigger"]
        assert labels_in(triggers)["resigned"] == "Stepping down"
    assert result_of(stack, kept)[-3:] == other_tags
    assert result_of(stack, drafted) == drafted["result"]
    assert stack.call("GET", f"drafts/{draft['id']}/")["result"] == draft["result"]
    fresh = stack.task_with(project, " resigned ", 5)
    assert labels_in(fresh["predictions"][0]["result"])["resigned"] == "Stepping down"

    newer = result_of(stack, edited)
    next(item for item in newer if item["value"]["text"] == "resigned")["value"]["labels"] = [
        "Travel"
    ]
    stack.call("PATCH", f"annotations/{edited['id']}/", {"result": newer})
    undo = stack.run("undo", project, "stepping down")
    assert undo.returncode == 0, undo.stderr
    stack.call("DELETE", f"drafts/{draft['id']}/")
    stack.studio.update_project(project, title="Deleting a draft sends no webhook")
    stack.settle(project)
    assert result_of(stack, edited) == newer
    assert result_of(stack, kept) == kept["result"]
    assert sorted(map(str, result_of(stack, named))) == sorted(map(str, named["result"]))
    assert "Stepping down" not in stack.labels(project)
    assert "Stepping down" not in str(
        [p for p in stack.predictions(project) if p["task"] == fresh["id"]]
    )


def test_a_name_like_a_label_is_that_label_and_an_unsafe_one_is_refused(stack, project):
    labels = stack.labels(project)
    like = stack.accept(stack.task_with(project, " injured "), name="ATTACK")
    unsafe = stack.accept(stack.task_with(project, " sued "), name="$text")
    stack.settle(project)
    assert stack.labels(project) == labels
    assert all(item["type"] == "labels" for item in result_of(stack, like))
    assert result_of(stack, unsafe) == unsafe["result"]


def test_start_training_runs_one_round_and_a_restart_keeps_it(stack, project):
    before = stack.settle(project)
    backend = stack.call("GET", "ml/", project=project)[0]
    stack.call("POST", f"ml/{backend['id']}/train")
    assert stack.settle(project) == before + 1
    predictions = stack.predictions(project)

    stack.restart_backend()
    stack.restart_backend()
    stack.studio.update_project(project, title="An edit that comes back as a webhook")
    assert stack.settle(project) == before + 1
    assert [p["id"] for p in stack.predictions(project)] == [p["id"] for p in predictions]
    assert len({p["task"] for p in predictions}) == len(predictions)


def test_a_config_that_label_studio_refuses_stops_the_promotion_and_not_the_rounds(stack, project):
    before, labels = stack.settle(project), stack.labels(project)
    stray = {"from_name": "gone", "to_name": "text", "type": "choices", "value": {"choices": ["A"]}}
    task = stack.task_with(project, " bought ")
    stack.call("POST", f"tasks/{task['id']}/annotations/", {"result": [stray]})
    named = stack.accept(stack.task_with(project, " bought "), name="Deal")
    assert stack.settle(project) > before
    assert (stack.labels(project), result_of(stack, named)) == (labels, named["result"])
    with stack.signed_in() as lead:
        assert "from_name=gone" in lead.get(f"{project}/history").text
