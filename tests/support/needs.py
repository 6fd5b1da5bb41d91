import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

_FIRST_PORT = 11_000 + 200 * (os.getpid() % 100)
_PORTS = iter(range(_FIRST_PORT, _FIRST_PORT + 200))
"""A port may be bound a minute after it is chosen. So each test process has its own, below those
that the system hands out."""


def require(present, reason):
    """Skip for want of a system program, except in CI, where everything must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return present


def free_port():
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is left")


def eventually(condition, seconds=180, pause=0.25):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def installed_apart(folder, *arguments):
    """Packages that cannot share our environment, in a folder to put on PYTHONPATH."""
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target", folder]
    done = subprocess.run([*install, *arguments], capture_output=True)
    require(done.returncode == 0, f"needs a package index, for {arguments}")
    return str(folder)


def answers(url):
    with suppress(OSError), urlopen(f"{url}/health") as answer:
        return answer.status == 200
    return False
