"""What Label Studio has deleted leaves our files, and nothing else does."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from eventscout.data.schema import Schema
from eventscout.hooks import cache_key
from eventscout.storage import load_pipeline, save_pipeline
from eventscout.training.round import train
from ls_backend.demo.corpus import built_in
from ls_backend.services.gate import is_sound
from ls_backend.services.listing import schema_now
from ls_backend.settings import Settings
from ls_backend.store.database import open_store
from ls_backend.store.projects import stored_projects
from ls_backend.store.vectors import VectorFile
from ls_backend.studio.client import StudioError
from tests.support.offline import Offline, form_in
from tests.support.stand_in import StandIn


def files_with(folder, words):
    return [
        path for path in folder.rglob("*") if path.is_file() and words.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_deleted_or_edited_tasks_text_leaves_every_file(news, is_deleted):
    cluster = next(c for c in news.project.index().clusters() if c.id == news.cluster_of("resign"))
    quote = max(cluster.examples, key=lambda own: len(own.after))
    news.decide_on("resign", do="promote", name="Quit")
    news.run()
    assert len(files_with(news.settings.model_dir, quote.after)) >= 4
    for task, row in list(news.studio.rows.items()):
        if quote.after in row["data"]["text"] and is_deleted:
            del news.studio.rows[task]
        elif quote.after in row["data"]["text"]:
            row |= {"data": {"text": "Redacted."}, "updated": time.time()}
    news.sync()
    assert files_with(news.settings.model_dir, quote.after) == []
    assert news.project.kept_rounds() == [2, 1]
    assert is_sound(news.project, news.models)


def test_an_example_that_was_drafted_from_a_task_goes_with_it(news):
    news.decide_on("resign", do="promote", name="Quit")
    news.run()
    first, *others = schema_now(news.project).types[-1].examples
    words = max(re.split(r"[][…]", first), key=len).strip()
    assert files_with(news.settings.model_dir, words)
    news.studio.rows = {
        n: row for n, row in news.studio.rows.items() if words not in row["data"]["text"]
    }
    news.sync()
    assert (files_with(news.settings.model_dir, words), words in news.studio.config) == ([], False)
    assert list(schema_now(news.project).types[-1].examples) == others


def test_the_cache_forgets_a_text_and_its_sentences(tmp_path):
    first = "This first sentence has more than the twelve words that make a run of its own."
    text, cache = f"{first} {first.replace('first', 'second')}", VectorFile(tmp_path / "cache")
    keys = [cache_key(text, "vectors"), cache_key(first, "parse"), cache_key("Other.", "vectors")]
    cache.update(dict.fromkeys(keys, b"value"))
    cache.forget([text])
    assert [cache.get(key) for key in keys] == [None, None, b"value"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_deleted_project_leaves_no_text_and_no_row(news, request, database):
    news.decide_on("resign", do="promote", name="Quit")
    news.run()
    if database == "postgresql":
        settings = Settings(
            model_dir=news.settings.model_dir,
            database_url=request.getfixturevalue("new_database")(),
        )
        news = Offline(settings, news.studio)
    news.studio.about = None
    with pytest.raises(StudioError):
        news.run()
    assert stored_projects(open_store(news.settings)) == []
    assert files_with(news.settings.model_dir, "resigned") == []


@pytest.mark.parametrize(
    "cause", ["another organisation", "a stray 404", "an error", "no permission"]
)
def test_an_error_or_a_lost_permission_is_no_deletion(news, monkeypatch, cause):
    call, about, folder = news.studio.call, news.studio.about, news.project.folder
    status = {"an error": 500, "no permission": 403}.get(cause, 404)

    def failing(method, path, body=None, **query):
        if path == "projects/1/":
            raise StudioError("No.", status)
        return call(method, path, body, **query)

    with monkeypatch.context() as patch:
        patch.setattr(news.studio, "call", failing)
        if cause == "another organisation":
            news.studio.about, news.studio.organisation_id = None, 2
        with pytest.raises(StudioError):
            news.run()
    assert folder.exists()
    news.studio.about = about
    assert news.run() == "Nothing has changed since the last round."


def test_a_cookie_is_refused_after_signing_out(backend):
    backend.sync()
    cookie, thief = backend.client.get_cookie("eventscout").value, backend.app.test_client()
    thief.set_cookie("eventscout", cookie)
    assert thief.get("/workbench/1/export?format=jsonl").status_code == 200
    backend.client.post("/workbench/sign-out", data=form_in(backend.get(), "Sign out"))
    assert thief.get("/workbench/1/export?format=jsonl").status_code == 401


def test_a_model_folder_that_exists_becomes_private(tmp_path):
    tmp_path.chmod(0o755)
    open_store(Settings(model_dir=tmp_path))
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_every_task_is_read_where_label_studio_caps_a_page(backend):
    backend.studio = StandIn(built_in()[:250])
    backend.studio.largest_page = 30
    backend.sync()
    assert (len(backend.project.mirror.ids()), len(backend.exported())) == (250, 80)


def test_onnx_runtime_is_told_not_to_report_home_before_it_is_imported(
    tiny_encoder_folder, tmp_path
):
    script = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, own: event == 'import' and own[0] == 'onnxruntime'"
        " and print(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "from eventscout.features.encoder import Encoder\n"
        "Encoder(sys.argv[1], None, 'int8')"
    )
    environment = {key: own for key, own in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run(
        [sys.executable, "-c", script, tiny_encoder_folder],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["1"], done.stderr


@pytest.mark.parametrize("steps", range(4))
def test_a_crash_while_a_model_is_replaced_leaves_one_of_them_whole(
    demo_pipeline, tmp_path, monkeypatch, steps
):
    other = train(built_in()[:30], demo_pipeline.encoder, schema=Schema.of(["Attack"])).pipeline
    save_pipeline(demo_pipeline, tmp_path)
    left = iter(range(steps))

    def crashing(step):
        return lambda *arguments: (next(left), step(*arguments))

    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(os, "fsync", crashing(os.fsync))
        patch.setattr(Path, "replace", crashing(Path.replace))
        save_pipeline(other, tmp_path)
    loaded = load_pipeline(tmp_path, lambda *_: other.encoder)
    assert loaded.types == (other if steps == 3 else demo_pipeline).types
    save_pipeline(demo_pipeline, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
