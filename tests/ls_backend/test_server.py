import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from eventscout.data.schema import Schema
from eventscout.storage import save_pipeline
from eventscout.training.round import train
from ls_backend.demo.corpus import built_in
from ls_backend.domain.label_config.edits import without_label
from ls_backend.logs import start_logging
from ls_backend.server.base import LARGEST_BODY
from ls_backend.settings import load_settings
from ls_backend.store.jobs import jobs_of
from ls_backend.studio.client import Studio
from ls_backend.workers.run import run_job

AUTH = ("eventscout", "secret")


@pytest.fixture
def app(backend):
    return backend.app


@pytest.fixture
def predict(app, backend):
    schema = Schema.of(backend.sync().types)
    pipeline = train(built_in()[:80], backend.models.encoder(), schema=schema).pipeline
    save_pipeline(pipeline, backend.project.index(1).folder / "model")
    backend.project.update(published=1)

    def labels(*data, **fields):
        tasks = [{"id": number, "data": own} for number, own in enumerate(data, 1)]
        body = {"project": "1.1000", "label_config": backend.studio.config, "tasks": tasks}
        answer = app.test_client().post("/predict", json=body | fields, auth=AUTH).json
        return [[item["value"]["labels"][0] for item in row["result"]] for row in answer["results"]]

    return labels


@pytest.mark.parametrize("auth", [None, ("eventscout", "wrong"), ("é", "é")])
def test_every_route_but_health_needs_credentials(app, auth):
    answers = {
        (method, rule.rule): app.test_client()
        .open(re.sub("<.*?>", "1", rule.rule), method=method, auth=auth)
        .status_code
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert answers.pop(("GET", "/health")) == 200
    assert set(answers.values()) == {401}


def test_one_answer_a_task_in_order(predict):
    assert predict({"text": ""}, {"text": "Gunmen attacked."}, {}, {"text": None}) == [
        [],
        ["Attack"],
        [],
        [],
    ]


def test_nothing_is_predicted_for_a_deleted_label_another_project_or_interactively(
    predict, backend
):
    task = {"text": "Gunmen attacked."}
    assert predict(task, label_config=without_label(backend.studio.config, "Attack")) == [[]]
    assert predict(task, project="2.1000") == predict(task, project="1.2000") == [[]]
    assert predict(task, params={"context": {"result": []}}) == [[]]


def test_health_setup_and_webhooks_answer_while_a_model_is_busy(app, backend):
    def calls():
        client = app.test_client()
        return [
            client.get("/health").status_code,
            client.post("/setup", json={"project": "1.1000"}, auth=AUTH).status_code,
            client.post("/webhook", json={"project": {"id": 1}}, auth=AUTH).status_code,
        ]

    with ThreadPoolExecutor() as pool, backend.models.lock:
        assert pool.submit(calls).result(timeout=30) == [200] * 3


def test_a_burst_of_webhooks_leaves_one_job(app, backend):
    def send(action):
        body = {"action": action, "project": {"id": 7}}
        return app.test_client().post("/webhook", json=body, auth=AUTH).status_code

    with ThreadPoolExecutor(10) as pool:
        assert set(pool.map(send, ["ANNOTATION_CREATED"] * 49 + ["START_TRAINING"])) == {200}
    assert {slot: job.forced for slot, job in jobs_of(backend.store, 7).items()} == {
        "waiting": True
    }


@pytest.mark.parametrize("body", [b"", b"[]", b'{"project": "../x"}', b"[" * 100_000])
def test_a_malformed_body_is_refused(app, body):
    assert app.test_client().post("/setup", data=body, auth=AUTH).status_code == 400


def test_a_label_renamed_by_hand_is_predicted_at_once(predict, backend):
    renamed = backend.studio.config.replace('"Attack"', '"Raid"')
    assert predict({"text": "Gunmen attacked."}, label_config=renamed) == [["Raid"]]


def test_input_past_a_limit_is_refused(app, predict, backend):
    def status(**options):
        return app.test_client().post("/predict", auth=AUTH, **options).status_code

    body = {"project": "1.1000", "label_config": backend.studio.config, "tasks": []}
    deep = json.dumps(body | {"params": {"a": "DEEP"}}).replace('"DEEP"', "[" * 300 + "]" * 300)
    assert status(json=body) == 200
    assert status(data=deep) == 400
    assert status(json=body | {"label_config": "<View>" * 5000 + "</View>" * 5000}) == 422
    assert status(data=b"", environ_overrides={"CONTENT_LENGTH": str(LARGEST_BODY + 1)}) == 413
    assert predict({"text": "Gunmen attacked. " * 12_000}) == [[]]


def test_a_forged_webhook_only_has_the_project_read(app, backend):
    before = backend.sync().decisions
    forged = {
        "action": "ANNOTATION_CREATED",
        "project": {"id": 1, "label_config": "<View/>"},
        "annotation": {"result": [{"from_name": "eventscout_name", "value": {"text": ["X"]}}]},
    }
    for body in (forged, {"action": "ANNOTATION_CREATED"}):
        assert app.test_client().post("/webhook", json=body, auth=AUTH).status_code == 200
    assert not jobs_of(backend.store, 1)["waiting"].forced
    assert (backend.project.row.label_config, backend.project.state.decisions) == (
        backend.studio.config,
        before,
    )


def test_metrics_count_requests_and_show_jobs(app):
    app.test_client().post("/webhook", json={"project": {"id": 7}}, auth=AUTH)
    families = text_string_to_metric_families(app.test_client().get("/metrics", auth=AUTH).text)
    samples = {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}
    assert samples["eventscout_request_seconds_count", "200", "protocol.webhook"] == 1
    assert samples["eventscout_jobs", "7", "round", "waiting"] == 1


def test_a_json_log_line_holds_any_message(monkeypatch, capsys):
    monkeypatch.setenv("EVENTSCOUT_LOG_FORMAT", "json")
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging(load_settings())
    logging.getLogger("ls_backend.test").info("%s", 'a\n"b"')
    (line,) = capsys.readouterr().err.splitlines()
    assert json.loads(line)["message"] == 'a\n"b"'


def test_setup_names_no_host_and_no_token_that_we_would_use(app, backend):
    body = {"project": "9.1000", "hostname": "http://127.0.0.1:1", "access_token": "theirs"}
    assert app.test_client().post("/setup", json=body, auth=AUTH).status_code == 200
    run_job(
        backend.store,
        Studio(backend.settings),
        backend.models,
        jobs_of(backend.store, 9)["waiting"].id,
        "round",
    )
    assert "Set LABEL_STUDIO_API_KEY" in jobs_of(backend.store, 9)["last"].outcome
