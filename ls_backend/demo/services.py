"""Starting and stopping Label Studio and the backend as processes on loopback."""

import importlib.util
import ipaddress
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from eventscout.errors import EventscoutError
from ls_backend.settings import SCHEMES, Settings
from ls_backend.store.secrets import stored_secret
from ls_backend.studio.own_server import await_health

LOOPBACK = "127.0.0.1"
USER = "demo@example.com"
STARTUP_SECONDS = 400


@dataclass
class Service:
    name: str
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise EventscoutError(f"{self.name} has stopped: see {self.log}.")

    def wait_until_ready(self) -> None:
        if not await_health(self.url, STARTUP_SECONDS, self.check_alive):
            raise EventscoutError(f"{self.name} did not start: see {self.log}.")


def label_studio(folder: Path, port: int) -> AbstractContextManager[Service]:
    """With its reporting off, and allowed to call no address but this machine's own."""
    if importlib.util.find_spec("label_studio") is None:
        raise EventscoutError(
            'The demo needs Label Studio, the `demo` extra: `pip install ".[demo]"` in a checkout.'
        )
    others = ipaddress.IPv4Network("0.0.0.0/0").address_exclude(ipaddress.IPv4Network(LOOPBACK))
    environment = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder / "label-studio"),
        "LABEL_STUDIO_USERNAME": USER,
        "LABEL_STUDIO_PASSWORD": stored_secret(folder, "password"),
        "LABEL_STUDIO_USER_TOKEN": stored_secret(folder, "token"),
        "USE_DEFAULT_BANNED_SUBNETS": "false",
        "USER_ADDITIONAL_BANNED_SUBNETS": ",".join([*map(str, others), "::/0"]),
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    start = ["-c", "from label_studio.server import main; main()", "start", "--no-browser"]
    options = ["--internal-host", LOOPBACK, "--port", str(port), "--enable-legacy-api-token"]
    return _running(
        "Label Studio", [*start, *options], environment, port, folder / "label-studio.log"
    )


def backend(settings: Settings, port: int) -> AbstractContextManager[Service]:
    arguments = ["-m", "ls_backend", "serve", "--port", str(port)]
    return _running(
        "The backend", arguments, settings.as_environment(), port, settings.model_dir / "server.log"
    )


@contextmanager
def _running(
    name: str, arguments: Sequence[str], environment: Mapping[str, str], port: int, log: Path
) -> Iterator[Service]:
    # Label Studio would move to the next free port without a word.
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise EventscoutError(
            f"Port {port} is in use: choose others with --port and --backend-port."
        ) from None
    log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", *arguments],
            env={k: v for k, v in os.environ.items() if k.lower() not in SCHEMES}
            | dict(environment),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield Service(name, f"http://{LOOPBACK}:{port}", process, log)
    finally:
        process.terminate()
        process.wait()
