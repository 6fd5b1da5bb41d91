"""The services of docker/compose.yaml, with its commands and settings, as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from rq import Queue
from rq.serializers import JSONSerializer

from ls_backend.settings import Settings
from ls_backend.studio.client import Studio
from ls_backend.workers.on_redis import Line
from tests.support.needs import eventually, free_port, require
from tests.support.stack import Stack

DOCKER = Path(__file__).parents[2] / "docker"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def compose_config(folder, *, secrets=True):
    """What `docker compose config` makes of the file."""
    program = require(shutil.which("docker-compose", path=PATH), "needs docker-compose on PATH")
    if secrets:
        subprocess.run(["sh", DOCKER / "make-env.sh", "a@example.com", folder / ".env"], check=True)
    (folder / ".env").touch()
    options = ["--file", DOCKER / "compose.yaml", "--env-file", folder / ".env", "--profile", "gpu"]
    return subprocess.run(
        [program, *options, "config", "--format", "json"], capture_output=True, text=True, env={}
    )


class ComposeStack(Stack):
    """Only hosts, ports and folders differ from the file's."""

    def __init__(self, folder, database):
        require(shutil.which("redis-server"), "needs redis-server on PATH")
        ports = {"5432": urlsplit(database).port} | {
            p: free_port() for p in ("6379", "8080", "9090")
        }
        text = compose_config(folder).stdout.replace("127.0.0.0/8,", "")
        text = re.sub(r'(?<=[":])(5432|6379|8080|9090)(?=["/])', lambda m: str(ports[m[1]]), text)
        text = re.sub(
            r"(?<=[/@])(postgres|redis|label-studio|backend.internal)(?=:\d{4,})", "127.0.0.1", text
        )
        text = text.replace('"0.0.0.0"', '"127.0.0.1"')
        text = text.replace('"POSTGRE_HOST": "postgres"', '"POSTGRE_HOST": "127.0.0.1"')
        text = re.sub(r'"(/data/models|/label-studio/data)"', rf'"{folder}\1"', text)
        self.services, self.folder, self.processes = json.loads(text)["services"], folder, {}
        self.database = database
        given = self.services["backend"]["environment"]
        self.settings = Settings(**{name.lower(): value for name, value in given.items() if value})
        self.password = given["EVENTSCOUT_WORKBENCH_PASSWORD"]
        self.studio = Studio(self.settings)
        self.url, self.call = self.studio.url, self.studio.call

    def __enter__(self):
        script = ["psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", DOCKER / "create-database.sql"]
        subprocess.run([*script, self.database], env=self._environment("postgres"), check=True)
        try:
            for name in ("label-studio", "redis", "backend"):
                self.start(name, wait=False)
            for name in ("postgres", "redis", "backend", "label-studio"):
                self.wait_until_healthy(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def start(self, service, name=None, *, wait=True, **environment):
        with (self.folder / f"{name or service}.log").open("ab") as log:
            self.processes[name or service] = subprocess.Popen(
                self.services[service]["command"],
                env=self._environment(service) | environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_until_healthy(service)

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def rounds_queue(self):
        line = Line(self.settings, "round")
        return Queue(line.name, line.redis, serializer=JSONSerializer)

    def wait_until_healthy(self, service):
        check = self.services[service]["healthcheck"]["test"][1:]
        environment = self._environment(service)
        eventually(
            lambda: not subprocess.run(check, env=environment, capture_output=True).returncode,
            pause=1.5,
        )

    def _environment(self, service):
        return os.environ | {"PATH": PATH} | self.services[service]["environment"]
