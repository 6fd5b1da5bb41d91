"""Annotators who take tasks from the label stream and accept their pre-labels, all at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial


@dataclass
class Visit:
    task: int | None
    """None if Label Studio failed to give one."""
    prediction: dict | None
    wait: float
    status: int


def label_together(clients, project, stop, *, pause=1.0, most=200):
    """Each client labels until `stop()` is true, or it has done `most` tasks."""
    with ThreadPoolExecutor(len(clients)) as pool:
        work = partial(_label, project=project, stop=stop, pause=pause, most=most)
        return [visit for visits in pool.map(work, clients) for visit in visits]


def _label(client, project, stop, pause, most):
    visits = []
    while not stop() and len(visits) < most:
        began = time.monotonic()
        answer = client.post(
            "/api/dm/actions", params={"id": "next_task", "project": project}, json={}
        )
        if answer.status_code == 404:
            break
        if answer.is_server_error:
            visits.append(Visit(None, None, time.monotonic() - began, answer.status_code))
            continue
        task, wait = answer.raise_for_status().json(), time.monotonic() - began
        prediction = next(iter(task["predictions"]), None)
        time.sleep(pause)
        body = {"result": [], "lead_time": pause}
        if prediction:
            body |= {"result": prediction["result"], "parent_prediction": prediction["id"]}
        status = client.post(f"/api/tasks/{task['id']}/annotations/", json=body).status_code
        visits.append(Visit(task["id"], prediction, wait, status))
    return visits
