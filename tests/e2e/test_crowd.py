"""Ten annotators at once while rounds publish."""

from ls_backend.demo.corpus import built_in
from tests.support.crowd import label_together, next_task


def test_rounds_reach_ten_annotators_and_fail_no_submit(stack):
    project = stack.connected_project("crowd", built_in())
    clients = [stack.sign_up(f"annotator{number}@example.com") for number in range(10)]
    visits = label_together(
        clients, project, lambda: stack.status(project)["round"] >= 4, pause=4, most=25
    )
    visits += label_together(clients, project, lambda: False, pause=0, most=1)

    # On SQLite, Label Studio's next task can fail when it meets another writer.
    visits = [visit for visit in visits if visit.task or visit.status < 500]
    assert {visit.status for visit in visits} == {201}
    assert all(visit.prediction for visit in visits)
    rounds = {item["meta"]["round"] for visit in visits for item in visit.prediction["result"]}
    assert len(rounds) >= 2
    stack.settle(project)
    assert stack.studio.project(project)["model_version"] == "eventscout"
    assert stack.run("doctor", project).returncode == 0

    labelled = {visit.task for visit in visits}
    best = next(p for p in stack.predictions(project) if p["task"] not in labelled)
    assert next_task(clients[0], project).json()["id"] == best["task"]
