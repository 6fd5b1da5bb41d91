"""The whole backend in this process, with Label Studio's API played from memory."""

import html
import re
from functools import cached_property

from eventscout.data.corpus import Document
from eventscout.data.formats.writers.text import corpus_lines
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.server.app import create_app
from ls_backend.services.export import export_corpus
from ls_backend.services.listing import proposed_clusters
from ls_backend.services.models import Models
from ls_backend.services.prelabels import answer
from ls_backend.services.projects import look_up
from ls_backend.services.round import run_round
from ls_backend.services.sync import sync
from ls_backend.store.database import open_store
from ls_backend.store.jobs import ROUND, claim, finish, jobs_of
from ls_backend.store.projects import find_project
from ls_backend.store.secrets import workbench_password
from tests.support.stand_in import StandIn


class Offline:
    def __init__(self, settings, studio=None):
        self.settings, self.studio = settings, studio or StandIn([])
        self.store, self.models = open_store(settings), Models(settings)

    @property
    def project(self):
        return find_project(self.store, 1) or look_up(self.store, self.studio, 1)

    def run(self, **options):
        """A round, which takes the job that is waiting."""
        if waiting := jobs_of(self.store, 1).get("waiting"):
            finish(self.store, claim(self.store, waiting.id, ROUND), "")
        return run_round(look_up(self.store, self.studio, 1), self.studio, self.models, **options)

    def sync(self):
        return sync(self.project, self.studio)[1].state

    def pre_labels(self, task):
        data = {"text": task} if isinstance(task, str) else self.studio.rows[task]["data"]
        asked = [(None if isinstance(task, str) else task, data)]
        return answer(self.project, self.studio, self.models, self.studio.config, asked)[0][
            "result"
        ]

    def open_tasks(self, words):
        rows = self.studio.rows.values()
        return [
            row["id"] for row in rows if words in row["data"]["text"] and not row["annotations"]
        ]

    def submit(self, task, result, who=1):
        """As from the editor, which had the task's pre-labels."""
        result = [{"origin": "prediction"} | item for item in result]
        return self.studio.submit(task, result, who, parent_prediction=1, lead_time=0.001)

    def result(self, annotation):
        return self.studio.annotations[annotation]["result"]

    def exported(self, **options):
        """By task."""
        lines = corpus_lines(export_corpus(self.project, self.studio, **options).documents)
        return {int(d.id): d for d in map(Document.model_validate_json, lines)}

    @property
    def labels(self):
        return parse_config(self.studio.config).types

    @cached_property
    def app(self):
        return create_app(self.store, self.studio, self.models)[0]

    @cached_property
    def client(self):
        client = self.app.test_client()
        client.post("/workbench/sign-in", data={"password": workbench_password(self.settings)})
        return client

    def get(self, path=""):
        return self.client.get(f"/workbench/1/{path}")

    def post(self, path, form=(), **fields):
        with self.client.session_transaction() as session:
            defaults = {"token": session["token"], "last_action": self.project.state.last}
        return self.client.post(f"/workbench/1/{path}", data=defaults | dict(form) | fields)

    def confirm(self, path, form=(), **fields):
        """Send a form, and confirm it. Gives the words of its preview."""
        asked = self.post(path, form, **fields)
        assert "Nothing has changed yet" in asked.text, words_of(asked)
        button = html.unescape(re.search(r'name="confirmed" value="(.*?)"', asked.text)[1])
        assert self.post(path, form_in(asked), confirmed=button).status_code == 303
        return words_of(asked)

    def undo(self, words):
        decisions = reversed(self.project.state.decisions)
        number = next(own.number for own in decisions if own.stands and words in own.describe())
        return self.confirm(f"history/{number}/undo")

    def cluster_of(self, trigger):
        return max(proposed_clusters(self.project), key=lambda c: c.triggers.get(trigger, 0)).id

    def decide_on(self, trigger, **fields):
        """On the cluster that has most of a trigger's mentions."""
        path = f"clusters/{self.cluster_of(trigger)}"
        return self.confirm(path, form_in(self.get(path)), **fields)


def form_in(response, holding='name="token"'):
    """What a browser would send from the first form with these words, if nothing is touched."""
    form, fields = next(own for own in response.text.split("</form>") if holding in own), {}
    for kind, name, value, rest in re.findall(
        r'<input type="(\w+)" name="(\w+)" value="(.*?)"(.*?)>', form, re.S
    ):
        if kind == "hidden" or "checked" in rest:
            fields.setdefault(name, []).append(html.unescape(value))
    return fields


def words_of(response):
    main = re.search(r"<main.*</main>", response.text, re.S)[0]
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", main, flags=re.S)).split())


def changed(result, words, label=None, name=None):
    """With the span of these words relabelled, named or, with neither, deleted."""
    items = []
    for item in result:
        if item.get("value", {}).get("text") != words:
            items.append(item)
        elif label or name:
            value = item["value"] | {"labels": [label or "New type"]}
            items.append(item | {"origin": "prediction-changed", "value": value})
            if name:
                place = {key: value[key] for key in ("start", "end")}
                box = {
                    "from_name": "eventscout_name",
                    "type": "textarea",
                    "value": place | {"text": [name]},
                }
                items.append(items[-1] | box)
    return items


def types_by_words(document):
    return {document.text[event.start : event.end]: event.type for event in document.events}
