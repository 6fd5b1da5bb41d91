"""Annotators who take tasks from the label stream and accept their pre-labels, all at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial


@dataclass
class Visit:
    task: int | None
    """None if Label Studio failed, or said that there was none."""
    prediction: dict | None
    wait: float
    status: int
    submit_wait: float = 0


def next_task(client, project):
    return client.post("/api/dm/actions", params={"id": "next_task", "project": project}, json={})


def label_together(clients, project, stop, *, pause=1.0, most=200):
    """Each client labels until `stop()` is true, or for `most` turns that gave no server error.

    They start one after another, over the length of a pause.
    """
    with ThreadPoolExecutor(len(clients)) as pool:
        work = partial(_label, project=project, stop=stop, pause=pause, most=most)
        delays = [pause * place / len(clients) for place in range(len(clients))]
        return [visit for visits in pool.map(work, clients, delays) for visit in visits]


def _label(client, delay, project, stop, pause, most):
    visits = []
    time.sleep(delay)
    while not stop() and sum(bool(v.task) or v.status == 404 for v in visits) < most:
        answer = next_task(client, project)
        wait = answer.elapsed.total_seconds()
        if answer.status_code == 404 or answer.is_server_error:
            visits.append(Visit(None, None, wait, answer.status_code))
            time.sleep(1)
            continue
        task = answer.raise_for_status().json()
        prediction = next(iter(task["predictions"]), None)
        time.sleep(pause)
        body = {"result": [], "lead_time": pause}
        if prediction:
            body |= {"result": prediction["result"], "parent_prediction": prediction["id"]}
        answer = client.post(f"/api/tasks/{task['id']}/annotations/", json=body)
        submit_wait = answer.elapsed.total_seconds()
        visits.append(Visit(task["id"], prediction, wait, answer.status_code, submit_wait))
    return visits
