"""Each process killed in a round, in publishing and in a promotion; a full disk; damaged files."""

import subprocess
import time

import pytest

from ls_backend.demo.corpus import built_in
from ls_backend.store.annotations import records_of
from ls_backend.store.database import open_store
from ls_backend.store.projects import find_project
from tests.support.needs import eventually, require
from tests.support.stack import labels_in

WORDS = {"redis": "resigned", "backend": "protested", "label-studio": "sued", "worker": "bought"}
"""For each victim, a trigger of the cluster that is being promoted when it dies."""


@pytest.fixture(scope="module")
def project(cluster):
    cluster.start("worker", wait=False)
    yield cluster.connected_project("faults", built_in()[50:])
    cluster.kill("worker")


def annotations(stack, project):
    tasks = stack.studio.tasks(project, "id,annotations,result")
    return {own["id"]: own["result"] for task in tasks for own in task["annotations"]}


def served_round(stack, project):
    """The round behind the pre-labels that the backend gives now."""
    about = stack.project_key(project)
    tasks = [{"id": 10**6, "data": {"text": "Rebels attacked the town."}}]
    (row,) = stack.ask("POST", "/predict", json=about | {"tasks": tasks}).json()["results"]
    assert labels_in(row["result"]) == {"attacked": "Attack"}
    return row["result"][0]["meta"]["round"]


def await_stage(stack, project, stage):
    eventually(
        lambda: (stack.status(project)["running"] or {}).get("stage", "").startswith(stage),
        pause=0.08,
    )


def recover(stack, project):
    """Nobody asks for anything: the work must resume by itself."""
    stack.settle(project, failures=True)
    assert not stack.status(project)["last"]["failed"]
    return stack.status(project)["round"]


@pytest.mark.parametrize("victim", WORDS)
def test_a_kill_loses_nothing_and_work_resumes(cluster, project, victim):
    stored, word = find_project(open_store(cluster.settings), project), WORDS[victim]

    def kill_and_restart(published):
        cluster.kill(victim)
        if victim in ("redis", "worker"):
            assert served_round(cluster, project) >= published
        if victim == "redis":
            eventually(lambda: "Cannot reach Redis" in (cluster.status(project)["obstacle"] or ""))
        cluster.start(victim, wait=victim != "worker")
        assert served_round(cluster, project) >= published

    before, published = annotations(cluster, project), cluster.settle(project)
    cluster.start_training(project)
    await_stage(cluster, project, "learning")
    if victim == "redis":
        cluster.start_training(project)
    kill_and_restart(published)
    assert recover(cluster, project) > published

    labelled = {t["id"] for t in cluster.studio.tasks(project, "id,is_labeled") if t["is_labeled"]}
    for prediction in [p for p in cluster.predictions(project) if p["task"] not in labelled][:10]:
        cluster.call("PATCH", f"predictions/{prediction['id']}/", {"result": [], "score": 0.4})
    cluster.start_training(project)
    await_stage(cluster, project, "publishing")
    kill_and_restart(published)
    recover(cluster, project)
    predictions = cluster.predictions(project)
    assert 0.4 not in [own["score"] for own in predictions]
    assert len({own["task"] for own in predictions}) == len(predictions)
    assert annotations(cluster, project) == before

    tasks = [cluster.task_with(project, f" {word} ", skip) for skip in range(6)]
    tasks = [
        t
        for t in tasks
        if [*labels_in(t["predictions"][0]["result"]).values()].count("New type") == 1
    ]
    made = [cluster.accept(task) for task in tasks[1:]]
    made.append(cluster.accept(tasks[0], name=word.title()))

    def is_half_done():
        journal = records_of(stored).journal
        done = [own for own in made if any(e.state == "made" for e in journal.get(own["id"], ()))]
        return 0 < len(done) < len(made)

    eventually(is_half_done, pause=0.03)
    kill_and_restart(published)
    recover(cluster, project)
    after = annotations(cluster, project)
    assert cluster.labels(project).count(word.title()) == 1
    for own in made:
        assert labels_in(after.pop(own["id"])) == labels_in(own["result"]) | {word: word.title()}
    assert after == before


def test_a_job_that_redis_loses_is_offered_again(cluster, project):
    published = cluster.settle(project)
    cluster.kill("worker")
    eventually(lambda: cluster.status(project)["obstacle"])
    cluster.start_training(project)
    eventually(lambda: len(cluster.rounds_queue()))
    cluster.kill("redis")
    cluster.start("redis")
    cluster.start("worker", wait=False)
    assert recover(cluster, project) == published + 1


def test_the_token_is_in_no_log_page_or_file(cluster, project):
    token = cluster.settings.label_studio_api_key.get_secret_value()
    files = [*cluster.settings.model_dir.rglob("*"), *cluster.folder.glob("[bw]*.log")]
    assert len(files) > 20
    assert [path for path in files if path.is_file() and token.encode() in path.read_bytes()] == []
    pages = [cluster.ask("GET", path) for path in ("/metrics", f"/status/{project}")]
    with cluster.signed_in() as lead:
        pages += [lead.get(f"{project}/{path}") for path in ("", "training", "history", "export")]
    assert [page.url for page in pages if token in page.raise_for_status().text] == []


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path]
    require(subprocess.run(mount, capture_output=True).returncode == 0, "needs to mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_damaged_files_and_a_restart_on_one_machine(cluster, small_disk):
    with cluster.beside(small_disk) as stack:
        project = stack.connected_project("disk", built_in()[40:140])
        before, filler = annotations(stack, project), small_disk / "filler"
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(64 * 2**20))
        made = stack.accept(stack.task_with(project, " killed "))
        stack.start_training(project)
        time.sleep(4)
        assert served_round(stack, project) == 1
        filler.unlink()
        eventually(lambda: stack.status(project)["round"] == 2)
        assert recover(stack, project) == 2

        (home,) = small_disk.glob("projects/*")
        for path in (
            small_disk / "vectors.sqlite",
            home / "tasks.sqlite",
            *home.glob("rounds/2/*/w*"),
        ):
            path.write_bytes(b"garbage" * 1000)
        stack.restart_backend()
        assert served_round(stack, project) == 1
        await_stage(stack, project, "learning")
        stack.restart_backend()  # Its child, and the round, end with it.
        assert recover(stack, project) == served_round(stack, project) == 3
        assert annotations(stack, project) == before | {made["id"]: made["result"]}
