"""The loop through Redis, RQ and PostgreSQL, with two workers and two projects."""

import json
import random
import re
import time

import pytest
from rq import Callback

from eventscout.data.corpus import Document
from ls_backend.demo.corpus import built_in, fully_labelled, parse_marked
from ls_backend.domain.queue import SPARE
from ls_backend.services.models import Models
from ls_backend.store.database import open_store
from ls_backend.store.jobs import jobs_of
from ls_backend.store.projects import find_project
from tests.support.crowd import label_together, next_task
from tests.support.needs import eventually
from tests.support.stack import labels_in

MARKETS = [parse_marked(f"{who} [bought|Deal] a rival.") for who in ("The bank", "A firm", "Acme")]


def test_the_loop_with_two_workers_and_two_projects(cluster, newest_rq):
    news = cluster.connected_project("news", built_in()[:260], settle=False)
    texts = [*MARKETS, Document(text="Rebels attacked, and a bank bought the town.")]
    markets = cluster.connected_project("markets", texts, settle=False)
    # A worker that an earlier test killed counts as present for some seconds more.
    eventually(lambda: cluster.status(news)["obstacle"])
    assert "No worker is listening" in cluster.run("doctor", news).stdout

    queue, secret = cluster.rounds_queue(), cluster.settings.label_studio_api_key.get_secret_value()
    store = open_store(cluster.settings)
    jobs = [f"job{jobs_of(store, own)['waiting'].id}" for own in (news, markets)]

    def entries_for_each():  # An earlier test's project may be due a check too.
        queued = [entry.partition("-")[0] for entry in queue.job_ids]
        return [queued.count(job) for job in jobs]

    eventually(lambda: entries_for_each() == [1, 1])
    for entry in queue.jobs:
        assert entry.timeout == -1
        assert json.loads(entry.data)[2] == [int(entry.id[3:].partition("-")[0])]
        assert secret not in str(entry.to_dict())

    cluster.start("worker", "pinned", wait=False)
    cluster.start("worker", "newest", PYTHONPATH=newest_rq)
    eventually(lambda: all(cluster.status(project)["running"] for project in (news, markets)))
    assert [cluster.settle(project) for project in (news, markets)] == [1, 1]
    assert labels_in(cluster.task_with(markets, "Rebels")["predictions"][0]["result"]) == {
        "bought": "Deal"
    }

    cluster.accept(cluster.task_with(news, " resigned "), name="Resign")
    assert cluster.settle(news) > 1
    assert (
        "Resign"
        in labels_in(cluster.task_with(news, " resigned ")["predictions"][0]["result"]).values()
    )
    assert cluster.labels(markets) == ["Deal", "New type"]
    assert cluster.run("doctor", news).returncode == 0
    for name in ("pinned", "newest"):
        cluster.kill(name)


def test_with_no_worker_the_stream_outlasts_locks_skips_and_postponed_tasks(cluster):
    """Label Studio says that no task is left if every task with a prediction is closed."""
    project = cluster.connected_project("stream", built_in()[70:260], settle=False)
    idle, *others = (cluster.sign_up(f"stream{number}@example.com") for number in range(4))
    assert next_task(idle, project).is_success
    eventually(lambda: len(cluster.predictions(project)) > SPARE + len(others))

    for number, prediction in enumerate(cluster.predictions(project)[:20]):
        kind, flag = (
            ("drafts", "was_postponed") if number % 2 else ("annotations/", "was_cancelled")
        )
        cluster.call("POST", f"tasks/{prediction['task']}/{kind}", {"result": [], flag: True})
    eventually(lambda: len(cluster.predictions(project)) > SPARE + len(others) + 20)

    visits = label_together(others, project, lambda: False, pause=1, most=18)
    assert {visit.status for visit in visits} == {201}
    tasks = [own["task"] for own in cluster.predictions(project)]
    assert len(set(tasks)) == len(tasks)
    assert cluster.status(project)["round"] is None
    cluster.delete_project(project)


def test_an_entry_cannot_name_what_to_run(cluster, newest_rq, tmp_path):
    """Whoever can write to Redis could otherwise run any function, with the backend's token."""
    queue, hook = cluster.rounds_queue(), Callback("builtins.print")

    def is_taken():
        entry = queue.enqueue_call(
            "os.mkdir", (str(tmp_path / "made"),), on_failure=hook, on_success=hook
        )
        time.sleep(1)
        return entry.get_status() in ("finished", "failed")

    for environment in ({}, {"PYTHONPATH": newest_rq}):
        cluster.start("worker", "guarded", wait=False, PYTHONUNBUFFERED="1", **environment)
        eventually(is_taken)
        cluster.kill("guarded")
    assert not (tmp_path / "made").exists()
    assert "<redis." not in (cluster.folder / "guarded.log").read_text()


@pytest.fixture
def workers(cluster):
    cluster.start("worker", wait=False)
    cluster.start("gpu-worker", wait=False)
    yield
    cluster.kill("worker")
    cluster.kill("gpu-worker")


def test_a_fine_tune_runs_beside_quick_rounds_and_is_used_only_if_it_wins(cluster, workers):
    documents = [*fully_labelled()[:260], *built_in()[-20:]]
    project = cluster.connected_project("tuning", documents)

    def tuning():
        return cluster.status(project)["finetune"]

    cluster.workbench(project, "training/finetune")
    eventually(lambda: (tuning()["running"] or {}).get("stage") == "fine-tuning")
    cluster.start_training(project)
    assert (cluster.settle(project), bool(tuning()["running"])) == (2, True)

    last = eventually(lambda: not tuning()["running"] and tuning()["last"], 300)
    without, with_it = map(float, re.search(r"from (\S+) to (\S+)\. It", last["outcome"]).groups())
    won, models = "rounds now build on it" in last["outcome"], Models(cluster.settings)
    assert with_it >= without if won else with_it <= without
    assert cluster.settle(project) == 2 + won
    served = models.served(find_project(open_store(cluster.settings), project))
    assert (served.pipeline.encoder.fingerprint != models.encoder().fingerprint) == won

    cluster.workbench(project, "training/finetune")
    eventually(lambda: tuning()["running"])
    cluster.workbench(project, "training/finetune", do="cancel")
    eventually(lambda: "cancelled" in tuning()["last"]["outcome"])


def test_workers_share_a_survey_and_one_that_dies_loses_nothing(cluster):
    lines = [document.text for document in built_in()[80:]]
    pool = [Document(text=" ".join(random.Random(n).sample(lines, 100))) for n in range(240)]
    project = cluster.connected_project("survey", [*built_in()[:40], *pool], settle=False)
    names = "one", "other"
    for name in names:
        cluster.start("worker", name, wait=False)
    helper = eventually(
        lambda: next(
            (
                name
                for name in names
                if f"Project {project}: helping" in (cluster.folder / f"{name}.log").read_text()
            ),
            None,
        )
    )
    cluster.kill(helper)
    assert cluster.settle(project) == 1
    index = find_project(open_store(cluster.settings), project).index()
    assert index.fact("unread", None) == 0
    assert len(index.tasks()) >= len(pool)
    cluster.kill(next(name for name in names if name != helper))
