"""Three ways to publish a round, each under ten annotators in real Label Studio.

    python -m scripts.benchmarks.publishing

A stand-in backend answers at once, so that only the way of publishing is measured.
"""

import logging
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from flask import Flask, request
from werkzeug.serving import make_server

from eventscout.data.corpus import Document
from ls_backend.demo.project import find_or_create
from ls_backend.project.stream import SPARE, plan_scores
from ls_backend.studio.client import where
from scripts.benchmarks.report import print_table
from tests.support.crowd import label_together
from tests.support.stack import Stack

PUBLISHES, PAUSE = 6, 5


class Trial:
    def __init__(self, stack: Any, name: str) -> None:
        self.stack, self.version = stack, "v0"
        documents = [Document(text=f"{name} {number}") for number in range(600)]
        self.project = find_or_create(stack.studio, name, documents)
        app = Flask(name)
        app.add_url_rule("/<route>", view_func=self._answer, methods=["GET", "POST"])
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.link = {"url": f"http://127.0.0.1:{self.server.port}", "project": self.project}
        self.row = stack.call("POST", "ml/", self.link | {"title": self.version})["id"]
        self.extra_row = None
        stack.studio.update_project(self.project, sampling="Uncertainty sampling")

    def _answer(self, route: str) -> dict[str, Any]:
        tasks = request.get_json()["tasks"] if route == "predict" else []
        results = [{"result": [], "score": 1, "model_version": self.version} for _ in tasks]
        return {"model_version": self.version, "results": results}

    def _order(self) -> list[int]:
        tasks = self.stack.studio.tasks(self.project, "id", where("total_annotations", "equal", 0))
        return random.Random(self.version).sample([task["id"] for task in tasks], 200)

    def _import(self, scores: dict[int, float], version: str) -> None:
        rows = [
            {"task": t, "result": [], "score": s, "model_version": version}
            for t, s in scores.items()
        ]
        self.stack.call("POST", f"projects/{self.project}/import/predictions", rows)

    def rename(self, version: str) -> None:
        self._import(dict.fromkeys(self._order()[:SPARE], 0.1), version)
        self.version = version
        self.stack.call("PATCH", f"ml/{self.row}", self.link | {"title": version})

    def second_row(self, version: str) -> None:
        self._import(dict.fromkeys(self._order()[:SPARE], 0.1), version)
        row = self.stack.call("POST", "ml/", self.link | {"title": version})["id"]
        self.stack.studio.update_project(self.project, model_version=version)
        self.version = version
        if self.extra_row:
            self.stack.call("DELETE", f"ml/{self.extra_row}")
        self.extra_row = row

    def in_place(self, _: str) -> None:
        open_tasks = (
            where("total_annotations", "equal", 0),
            where("total_predictions", "greater", 0),
        )
        tasks = self.stack.studio.tasks(self.project, "id,predictions,score", *open_tasks)
        stored = {task["id"]: task["predictions"][0] for task in tasks}
        scores = plan_scores(self._order(), {task: p["score"] for task, p in stored.items()}, SPARE)
        self._import({task: s for task, s in scores.items() if task not in stored}, self.version)
        for task, prediction in stored.items():
            if prediction["score"] != scores[task]:
                self.stack.call(
                    "PATCH", f"predictions/{prediction['id']}/", {"score": scores[task]}
                )


def measure(stack: Any, clients: list[Any], way: str) -> list[object]:
    trial, done, stuck = Trial(stack, way), threading.Event(), 0
    getattr(trial, way)("v1")
    with ThreadPoolExecutor() as pool:
        crowd = pool.submit(
            label_together, clients, trial.project, done.is_set, pause=PAUSE, most=35
        )
        try:
            for number in range(PUBLISHES):
                getattr(trial, way)(f"v{number + 2}")
                time.sleep(PAUSE)
                stuck += stack.studio.project(trial.project)["model_version"] != trial.version
        finally:
            done.set()
        visits = [visit for visit in crowd.result() if visit.task]
    trial.server.shutdown()
    queued = sum(bool(visit.prediction) and visit.prediction["score"] < 1 for visit in visits)
    return [
        way.replace("_", " ").capitalize(),
        f"{stuck} of {PUBLISHES}",
        f"{queued} of {len(visits)}",
        sum(visit.status != 201 for visit in visits),
        median(visit.wait for visit in visits),
        len(stack.call("GET", "predictions/", project=trial.project)),
    ]


def main() -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        clients = [stack.sign_up(f"annotator{number}@example.com") for number in range(10)]
        rows = [measure(stack, clients, way) for way in ("rename", "second_row", "in_place")]
    print_table(
        [
            "Way",
            "Publishes that stuck",
            "Tasks served from the queue",
            "Failed submits",
            "Next task, median s",
            "Predictions stored",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
