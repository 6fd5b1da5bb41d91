"""A project's model and data, on their way out."""

import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import eventscout
from eventscout.data.corpus import Document
from ls_backend.cli.main import app
from ls_backend.demo.corpus import built_in
from ls_backend.domain.imports import task_for
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.services.model_export import export_model
from tests.support.marked import attacks, roles_in, teach_roles, with_roles

AUTH, ROOT = ("eventscout", "secret"), Path(__file__).parents[2]


def extract(offline, **body):
    return offline.app.test_client().post("/extract", json=body, auth=AUTH)


def test_an_exported_model_gives_the_backends_events_and_holds_no_text(news, tmp_path):
    teach_roles(news)
    news.decide_on("resign", do="promote", name="Quit")
    news.run()
    assert export_model(news.project, tmp_path / "plain") == []
    export_model(news.project, tmp_path / "full", with_examples=True)
    zipfile.ZipFile(io.BytesIO(news.get("export?format=model").data)).extractall(tmp_path)
    texts = [row["data"]["text"] for row in news.studio.rows.values()]
    served = list(map(Document.model_validate_json, extract(news, texts=texts).text.splitlines()))
    shutil.rmtree(news.settings.model_dir)

    def quoted(folder):
        held = re.sub(
            rb"[\[\]]", b"", b"".join(path.read_bytes() for path in (tmp_path / folder).iterdir())
        )
        return [text for text in texts if text[-25:].encode() in held]

    assert quoted("full")
    assert quoted("plain") == quoted("project-1-model") == []
    found = list(eventscout.load(tmp_path / "plain").pipe(texts))
    assert [[(e.key, roles_in(d.text, e)) for e in d.events] for d in found] == [
        [(e.key, roles_in(d.text, e)) for e in d.events] for d in served
    ]
    assert {e.type for d in found for e in d.events} == set(news.labels)
    assert set(roles_in(texts[-1], found[-1].events[0])) == {"Attacker", "Target"}
    assert re.search(
        r"\| Triggers, exact \| \d+ \| \d+\.\d", (tmp_path / "plain/README.md").read_text()
    )


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"texts": "One."}, 400, "texts"),
        ({"texts": ["a"] * 10_001}, 413, "10,000 texts"),
        ({"texts": ["a" * 200_001]}, 413, "200,000 characters"),
        ({"texts": ["a" * 200_000] * 26}, 413, "5,000,000"),
        ({"texts": ["a"], "project": 7}, 422, "7"),
        ({"texts": ["a"], "project": 1}, 422, "No round"),
    ],
)
def test_what_extract_refuses(backend, body, status, words):
    backend.sync()
    answer = extract(backend, **body)
    assert (answer.status_code, words in answer.json["error"]) == (status, True)
    assert backend.app.test_client().post("/extract", json=body).status_code == 401


def test_a_tasks_own_id_and_fields_survive(backend):
    given = with_roles(
        "[Rebels|Agent] [attacked|Attack] it.", id="wire-7", source="wire", page={"n": 3}
    )
    config = parse_config(backend.studio.config)
    task = backend.studio.add_task(given.text)
    backend.studio.rows[task] |= task_for(given.model_copy(update={"events": None}), config, [])
    backend.submit(task, [])
    backend.sync()
    assert json.loads(backend.get("export?format=jsonl").text) == {
        "id": "wire-7",
        "text": given.text,
        "events": [],
        "source": "wire",
        "page": {"n": 3},
        "task_id": task,
    }
    names = zipfile.ZipFile(io.BytesIO(backend.get("export?format=brat&split=on").data)).namelist()
    assert "project-1-corpus.brat/train/wire-7.txt" in names


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labelled.jsonl").write_text("\n".join(d.to_line() for d in built_in()[:80] + attacks()))
    Path("news.txt").write_text("Rebels attacked <b>the town.\nNothing else.")
    blocks = re.findall(
        r"```python\n(.*?)```",
        (ROOT / "docs/python.md").read_text() + (ROOT / "README.md").read_text(),
        re.S,
    )
    names = {}
    for block in sorted(blocks, key=lambda own: "eventscout.train" not in own):
        exec(block, names)
    document, doc = names["document"], names["doc"]
    assert roles_in(document.text, document.events[0]) == {
        "Attacker": "Rebels",
        "Target": "the town",
    }
    assert [(own.text, own.label_) for own in doc.spans["sc"]] == [("attacked", "Attack")]
    assert [own.label_ for own in doc.spans["roles"]] == ["Attacker", "Target"]

    page = CliRunner().invoke(app, ["predict", "my-model", "news.txt", "--format", "html"]).stdout
    assert names["extractor"]("Rebels attacked <b>the town.")._repr_html_() in page
    assert (">Attack 1<" in page, "<b>" in page) == (True, False)
