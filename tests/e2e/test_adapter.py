"""The adapter, started by the published `label-studio-ml`."""

import os
import signal
import subprocess
import sys

import httpx

from ls_backend.demo.corpus import built_in
from ls_backend.demo.project import find_or_create
from tests.support.needs import answers, eventually, installed_apart
from tests.support.stack import labels_in


def test_it_pre_labels_and_start_training_runs_a_round(stack, tmp_path):
    # Its pins are years old, but it runs beside ours.
    packages = installed_apart(
        tmp_path / "site", "--no-deps", "label-studio-ml", "label-studio-tools", "colorama"
    )
    (tmp_path / "scout.py").write_text("from ls_backend.adapter import Eventscout\n")
    with stack.beside(tmp_path / "models", eventscout_adapter=True) as other:
        options = {"cwd": tmp_path, "env": os.environ | other.settings.as_environment()}
        options["env"]["PYTHONPATH"] = os.pathsep.join([packages, *sys.path])
        command = [sys.executable, "-c", "from label_studio_ml.server import main; main()"]
        subprocess.run(
            [*command, "init", "ml", "--script", "scout.py:Eventscout"], check=True, **options
        )
        start = [
            sys.executable,
            "ml/_wsgi.py",
            "--host",
            "127.0.0.1",
            "--port",
            str(other.backend_port),
        ]
        server = subprocess.Popen(start, process_group=0, **options)
        try:
            eventually(lambda: answers(other.settings.eventscout_backend_url))
            project = find_or_create(other.studio, "adapter", built_in()[50:110])
            other.connect(project)
            ml = other.call("GET", "ml/", project=project)[0]["id"]
            other.call("POST", f"ml/{ml}/train")
            first = eventually(lambda: other.settle(project, failures=True))
            assert other.predictions(project)
            other.call("POST", f"projects/{project}/import", [{"text": "Zealots attacked us."}])
            prediction = other.task_with(project, "Zealots")["predictions"][0]
            assert labels_in(prediction["result"]) == {"attacked": "Attack"}
            assert other.settle(project) > first
            url, folder = other.settings.eventscout_backend_url, other.settings.model_dir
            for route in ("predict", "webhook", "setup"):
                assert httpx.post(f"{url}/{route}", json={}, trust_env=False).status_code == 401
            assert (folder.stat().st_mode & 0o777, list(folder.glob("[0-9]*"))) == (0o700, [])
            assert other.run("doctor", project).returncode == 0
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
