import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support.compose import ComposeStack
from tests.support.needs import require
from tests.support.servers import postgres


@pytest.fixture(scope="session")
def newest_rq(tmp_path_factory):
    """A folder with the newest rq and redis. Label Studio holds ours at older ones."""
    folder = tmp_path_factory.mktemp("rq")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target", folder]
    done = subprocess.run([*install, "rq", "redis"], capture_output=True, text=True)
    require(done.returncode == 0, "needs a package index, for the newest rq")
    return str(folder)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Label Studio and the backend on PostgreSQL and Redis, with no worker yet."""
    require(find_spec("label_studio"), "needs Label Studio: install the [demo] extra")
    with (
        postgres() as new_database,
        ComposeStack(tmp_path_factory.mktemp("compose"), new_database()) as running,
    ):
        yield running
