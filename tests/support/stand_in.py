"""The part of Label Studio's API that a round uses, in memory: for rounds by the hundred."""

import time
from datetime import datetime

from ls_backend.demo.project import config_for
from ls_backend.studio.config import parse_config
from ls_backend.studio.config_edits import with_new_type
from ls_backend.studio.regions import span_result


class StandIn:
    def __init__(self, documents):
        types = sorted({event.type for d in documents for event in d.events or ()})
        self.config, self.predictions = with_new_type(config_for(types)), {}
        self.rows = {
            n: {"id": n, "data": {"text": d.text}, "annotations": [], "updated": 0}
            for n, d in enumerate(documents, 1)
        }
        for number, document in enumerate(documents, 1):
            if document.events is not None:
                config = parse_config(self.config)
                self.submit(
                    number, [span_result(e, document.text, config) for e in document.events]
                )

    def submit(self, task, result):
        annotation = {"id": task, "result": result, "created_at": time.time()}
        self.rows[task] |= {"annotations": [annotation], "is_labeled": True, "updated": time.time()}

    def now(self):
        return time.time()

    def project(self, number):
        about = {"id": number, "title": "Stand-in", "created_at": "1970-01-01T00:16:40Z"}
        return about | {
            "label_config": self.config,
            "model_version": "eventscout",
            "task_number": len(self.rows),
        }

    def tasks(self, project, include, *filters, among=()):
        if among:
            rows = (self.rows[task] | {"predictions": []} for task in among)
            return [row for row in rows if not row["annotations"]]
        if "predictions" in include:
            waiting = (task for task in self.predictions if not self.rows[task]["annotations"])
            aside = {"cancelled_annotations": 0, "draft_exists": False}
            return [{"id": t, "predictions": [self.predictions[t]], **aside} for t in waiting]
        since = [
            datetime.fromisoformat(f["value"]).timestamp()
            for f in filters
            if f["type"] == "Datetime"
        ]
        return [row for row in self.rows.values() if row["updated"] >= max(since, default=0)]

    def call(self, method, path, body=None):
        if path == "users/":
            return []
        if method == "POST":
            assert body["task"] not in self.predictions
            self.predictions[body["task"]] = body | {"id": body["task"]}
        else:
            assert method == "PATCH"
            self.predictions[int(path.split("/")[1])] |= body
        return None
