"""A wheel, installed with what it declares into a new environment, beside a stranger's model.py."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution, distributions
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ls_backend.demo.corpus import built_in
from ls_backend.services.model_export import export_model
from ls_backend.settings import Settings
from tests.support.marked import teach_roles
from tests.support.needs import answers, eventually, free_port
from tests.support.offline import Offline
from tests.support.stand_in import StandIn

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys, eventscout
print(eventscout.load("exported")("Rebels attacked the town.").to_line())
assert not {"flask", "rq", "redis", "sqlalchemy", "ls_backend"} & set(sys.modules)
"""


def link_requirements(requirements, site, done, extras=("",)):
    """Put our copies of these packages, and of no others, in a new environment. It is as strict as
    fetching them again, and minutes quicker."""
    for wanted in map(Requirement, requirements or ()):
        needed = not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in extras)
        if needed and (key := (canonicalize_name(wanted.name), *sorted(wanted.extras))) not in done:
            done.add(key)
            package = distribution(wanted.name)
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(package.locate_file(top))
            link_requirements(package.requires, site, done, ("", *wanted.extras))


@pytest.fixture
def project(tmp_path):
    """With a round that knows roles."""
    offline = Offline(Settings(model_dir=tmp_path / "project"), StandIn(built_in()[:90]))
    teach_roles(offline)
    offline.run()
    return offline.project


def test_from_an_exported_model_to_the_same_events_with_a_wheel(tmp_path, project):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment |= {"MODEL_DIR": str(tmp_path / "data"), "EVENTSCOUT_WORKBENCH_PASSWORD": "word"}
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
    )
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "./source")
    shutil.rmtree(tmp_path / "source")
    run(sys.executable, "-m", "venv", "--without-pip", "new")
    (wheel,), (site,) = tmp_path.glob("*.whl"), tmp_path.glob("new/lib/*/site-packages")
    (built,) = distributions(path=[str(wheel)])
    link_requirements(built.requires, site, set())
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        "new/bin/python",
        "install",
        "-q",
        "--no-index",
        wheel,
    )

    (tmp_path / "model.py").write_text("raise SystemExit('the wrong model.py')")
    (tmp_path / "a.jsonl").write_text("\n".join(document.to_line() for document in built_in()[:90]))
    (tmp_path / "b.csv").write_text("text\nRebels attacked the town.")
    run("new/bin/eventscout", "train", "a.jsonl", "--out", "trained")
    assert (
        json.loads(run("new/bin/eventscout", "predict", "trained", "b.csv"))["events"][0]["type"]
        == "Attack"
    )

    export_model(project, tmp_path / "exported")
    shutil.rmtree(tmp_path / "project")
    environment["HF_HUB_OFFLINE"] = "1"
    (predicted,) = map(
        json.loads, run("new/bin/eventscout", "predict", "exported", "b.csv").splitlines()
    )
    assert [own["role"] for own in predicted["events"][0]["arguments"]] == ["Attacker", "Target"]
    (tmp_path / "script.py").write_text(SCRIPT)
    assert json.loads(run("new/bin/python", "script.py"))["events"] == predicted["events"]

    url = f"http://127.0.0.1:{(port := free_port())}"
    serve = ["new/bin/eventscout", "serve", "--port", str(port)]
    with subprocess.Popen([*serve, "--model", "exported"], cwd=tmp_path, env=environment) as server:
        try:
            eventually(lambda: answers(url))
            auth = "eventscout", (tmp_path / "data/secrets/backend").read_text().strip()
            answer = httpx.post(
                f"{url}/extract", json={"texts": [predicted["text"]]}, auth=auth, timeout=60
            )
            assert answer.json()["events"] == predicted["events"]
            assert [path.name for path in (tmp_path / "data").iterdir()] == ["secrets"]
        finally:
            server.terminate()

    with subprocess.Popen(serve, cwd=tmp_path, env=environment) as server:
        try:
            eventually(lambda: answers(url))
            page = httpx.post(
                f"{url}/workbench/sign-in",
                data={"password": "word"},
                follow_redirects=True,
                timeout=60,
            )
            assert (page.status_code, "Sign out" in page.text) == (200, True)
            with httpx.Client(
                base_url=url,
                timeout=60,
                auth=auth,
            ) as client:
                client.post("/webhook", json={"project": {"id": 1}})
                # Only a child process that has loaded our own package can say this.
                assert (
                    "LABEL_STUDIO_API_KEY"
                    in eventually(lambda: client.get("/status/1").json()["last"])["outcome"]
                )
        finally:
            server.terminate()
