"""The label stream while rounds publish."""

from eventscout.data.corpus import Document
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


def test_the_stream_gives_one_at_most_of_a_hundred_near_copies_in_ten_tasks(stack):
    hard = "Troops fired, stormed and looted as the talks collapsed on day {}."
    copies = [Document(text=hard.format(day)) for day in range(100)]
    project = stack.connected_project("copies", [*built_in()[60:80], *copies, *built_in()[80:120]])
    visits = label_together(
        [stack.sign_up("copies@example.com")], project, lambda: False, pause=0.5, most=10
    )
    texts = {task["id"]: task["data"]["text"] for task in stack.studio.tasks(project, "id,data")}
    met = [texts[visit.task] for visit in visits if visit.task]
    assert len(met) == 10
    assert sum(text.startswith("Troops fired, stormed") for text in met) <= 1
