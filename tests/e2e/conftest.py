import importlib.util
import shutil

import pytest
from playwright.sync_api import sync_playwright

from ls_backend.demo.services import USER
from tests.support.browser import CHROMIUM_FLAGS, Annotator, open_page
from tests.support.demo import run_demo
from tests.support.needs import require
from tests.support.stack import Stack


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    require(
        importlib.util.find_spec("label_studio"), "needs Label Studio: install the [demo] extra"
    )
    return run_demo(tmp_path_factory.mktemp("stack"))


@pytest.fixture(scope="session")
def stack(demo):
    """In the demo's folder, which saves Label Studio's slow first start."""
    with Stack(demo.folder) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    path = require(
        shutil.which("chromium") or shutil.which("chromium-browser"), "needs Chromium on PATH"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, tmp_path):
    page = open_page(browser)
    yield page
    page.screenshot(path=tmp_path / "last.png")
    page.context.close()


@pytest.fixture
def annotator(page, stack):
    return Annotator(page, stack.url, USER, stack.password)


@pytest.fixture(scope="module", autouse=True)
def no_projects_left(stack):
    """A backend that restarts reads every project again."""
    yield
    for project in stack.call("GET", "projects/", include="id")["results"]:
        stack.delete_project(project["id"])
