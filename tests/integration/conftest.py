from importlib.util import find_spec

import pytest

from tests.support.compose import ComposeStack
from tests.support.needs import installed_apart, require
from tests.support.servers import postgres


@pytest.fixture(scope="session")
def newest_rq(tmp_path_factory):
    """A folder with the newest rq and redis. Label Studio holds ours at older ones."""
    return installed_apart(tmp_path_factory.mktemp("rq"), "rq", "redis")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Label Studio and the backend on PostgreSQL and Redis, with no worker yet."""
    require(find_spec("label_studio"), "needs Label Studio: install the [demo] extra")
    with (
        postgres() as new_database,
        ComposeStack(tmp_path_factory.mktemp("compose"), new_database()) as running,
    ):
        yield running
