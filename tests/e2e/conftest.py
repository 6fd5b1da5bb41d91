import shutil

import pytest
from playwright.sync_api import sync_playwright

from ls_backend.demo.services import USER
from tests.support.browser import CHROMIUM_FLAGS, Annotator, open_page
from tests.support.needs import require


@pytest.fixture(scope="session")
def stack(label_studio, tmp_path_factory):
    with label_studio.backend(tmp_path_factory.mktemp("backend")) as running:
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
