"""Real Label Studio and a real backend, shared by the end-to-end tests."""

import copy
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import httpx

from ls_backend.demo import services
from ls_backend.demo.project import find_or_create
from ls_backend.demo.run import demo_settings
from ls_backend.domain.label_config.edits import with_attributes
from ls_backend.services.wiring import Wiring
from ls_backend.settings import Settings
from ls_backend.store.secrets import backend_credentials, stored_secret
from ls_backend.studio.client import Studio, StudioError
from tests.support.needs import eventually, free_port

COMMAND = str(Path(sys.executable).with_name("eventscout"))
_HTTP = httpx.Client(timeout=60)


class Stack:
    def __init__(self, folder):
        self.folder, self.port, self.backend_port = folder, free_port(), free_port()
        self.settings = demo_settings(folder, self.port, self.backend_port)
        self.password = stored_secret(folder, "password")
        self.studio = Studio(self.settings)
        self.url, self.call = self.studio.url, self.studio.call
        self._studio, self._backend = ExitStack(), ExitStack()

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            studio = self._studio.enter_context(services.label_studio(self.folder, self.port))
            self.restart_backend()
            studio.wait_until_ready()
            undo.pop_all()
        return self

    def __exit__(self, *_):
        self._backend.close()
        self._studio.close()

    def restart_backend(self):
        self._backend.close()
        service = services.backend(self.settings, self.backend_port)
        self._backend.enter_context(service).wait_until_ready()

    @contextmanager
    def beside(self, model_dir, **changes):
        """This Label Studio, with another backend that has no Redis and no PostgreSQL."""
        other = copy.copy(self)
        other.backend_port, other._backend = free_port(), ExitStack()
        own = {"model_dir": model_dir, "redis_url": None, "database_url": None}
        own["eventscout_backend_url"] = f"http://127.0.0.1:{other.backend_port}"
        other.settings = Settings(**dict(self.settings) | own | changes)
        with other._backend:
            if not other.settings.eventscout_adapter:
                other.restart_backend()
            yield other

    def project_key(self, project):
        """What Label Studio sends of a project when it asks for pre-labels."""
        about = self.studio.project(project)
        created = int(datetime.fromisoformat(about["created_at"]).timestamp())
        return {"project": f"{project}.{created}", "label_config": about["label_config"]}

    def run(self, *arguments, **environment):
        return subprocess.run(
            [COMMAND, *map(str, arguments)],
            env=os.environ | self.settings.as_environment() | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def new_project(self, config, tasks=()):
        project = self.call("POST", "projects/", {"title": "test", "label_config": config})["id"]
        if tasks:
            self.call("POST", f"projects/{project}/import", list(tasks))
        return project

    def connected_project(self, title, documents, *, settle=True, budget=1000):
        """By default, every mention of the best clusters is a `New type` span."""
        project = find_or_create(self.studio, title, documents)
        # Take the demo's mark off, so that the next test gets a project of its own.
        self.studio.update_project(project, description=title)
        if budget is not None:
            xml = self.studio.project(project)["label_config"]
            xml = with_attributes(xml, "trigger", "New type", {"budget": str(budget)})
            self.studio.update_project(project, label_config=xml)
        self.connect(project)
        if settle:
            self.settle(project)
        return project

    def delete_project(self, project):
        """Label Studio fails to, if a prediction arrives meanwhile."""

        def is_gone():
            try:
                self.call("DELETE", f"projects/{project}/")
            except StudioError as error:
                return error.status == 404
            return True

        eventually(is_gone, 30)

    def connect(self, project):
        wiring = Wiring(self.settings, project)
        wiring.mend([link for link in wiring.links() if link.change])

    def ask(self, method, path, **options):
        """Call the backend as Label Studio does."""
        url, auth = self.settings.eventscout_backend_url + path, backend_credentials(self.settings)
        return _HTTP.request(method, url, auth=auth, **options)

    def start_training(self, project):
        self.ask("POST", "/webhook", json={"action": "START_TRAINING", "project": {"id": project}})

    @contextmanager
    def signed_in(self):
        with httpx.Client(
            base_url=f"{self.settings.eventscout_backend_url}/workbench/", timeout=60
        ) as client:
            client.post("sign-in", data={"password": self.password})
            yield client

    def workbench(self, project, path, **form):
        """Send one of the workbench's forms."""
        with self.signed_in() as client:
            token = re.search('name="token" value="(.*?)"', client.get("").text)[1]
            assert client.post(f"{project}/{path}", data=form | {"token": token}).is_redirect

    def status(self, project):
        return self.ask("GET", f"/status/{project}").json()

    def settle(self, project, *, failures=False):
        """Wait until no round is running or waiting, and give the published round."""

        def idle():
            status = self.status(project)
            assert failures or not (status["last"] or {}).get("failed"), status
            return not status["running"] and not status["waiting"] and status

        return eventually(idle, 300)["round"]

    def predictions(self, project):
        rows = self.call("GET", "predictions/", project=project)
        assert {row["model_version"] for row in rows} <= {self.settings.version}
        return sorted(rows, key=lambda row: row["score"])

    def task_with(self, project, words, skip=0):
        """An unlabelled task whose text holds these words, with its pre-labels."""
        tasks = self.studio.tasks(project, "id,data,is_labeled")
        found = [t for t in tasks if words in str(t["data"]) and not t["is_labeled"]]
        return self.call("GET", f"tasks/{found[skip]['id']}/")

    def accept(self, task, name=None, **fields):
        """Submit a task's pre-labels, typing `name` on its first `New type` span."""
        prediction = task["predictions"][0]
        result = [item | {"origin": "prediction"} for item in prediction["result"]]
        if name:
            span = next(item for item in result if item["value"]["labels"] == ["New type"])
            value = {"start": span["value"]["start"], "end": span["value"]["end"], "text": [name]}
            span["origin"] = "prediction-changed"
            result.append(
                span | {"from_name": "eventscout_name", "type": "textarea", "value": value}
            )
        body = {"result": result, "parent_prediction": prediction["id"], "lead_time": 1} | fields
        return self.call("POST", f"tasks/{task['id']}/annotations/", body)

    def labels(self, project):
        return self.studio.project(project)["parsed_label_config"]["trigger"]["labels"]

    def sign_up(self, email):
        """A signed-in HTTP client for a new member of the organisation."""
        token = self.call("GET", "invite")["token"]
        client = httpx.Client(base_url=self.url, timeout=120)
        client.get("/user/signup/", params={"token": token})
        form = {
            "email": email,
            "password": self.password,
            "how_find_us": "Other",
            "elaborate": "tests",
        }
        form["csrfmiddlewaretoken"] = client.cookies["csrftoken"]
        assert client.post("/user/signup/", params={"token": token}, data=form).is_redirect
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client


def labels_in(result):
    """Each span's label, by its words."""
    return {i["value"]["text"]: i["value"]["labels"][0] for i in result if i["type"] == "labels"}
