"""Label Studio's pages, worked as an annotator works them."""

import re

from playwright.sync_api import expect

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WORD_BOX = """([start, end]) => {
    const walker = document.createTreeWalker(document.querySelector('.lsf-htx-richtext'), 4);
    const range = document.createRange();
    for (let at = 0, node; (node = walker.nextNode()); at += node.length) {
        if (start >= at && start < at + node.length) range.setStart(node, start - at);
        if (end > at && end <= at + node.length) range.setEnd(node, end - at);
    }
    return range.getBoundingClientRect().toJSON();
}"""


def open_page(browser):
    """A page that can load nothing from beyond this machine."""
    page = browser.new_context(viewport={"width": 1280, "height": 760}).new_page()
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    return page


class Annotator:
    def __init__(self, page, url, email, password):
        self.page, self.url = page, url
        page.goto(f"{url}/user/login/")
        page.fill("#email", email)
        page.fill("#password", password)
        page.click("button[type=submit]")
        page.wait_for_url(lambda address: "login" not in address)

    def open_stream(self, project):
        self.page.goto(f"{self.url}/projects/{project}/data")
        self._next_task(self.page.get_by_text("Label All Tasks").click)

    def open_task(self, project, task):
        """From the list of tasks."""
        with self.page.expect_response(
            lambda response: f"/api/tasks/{task}" in response.url
        ) as answer:
            self.page.goto(f"{self.url}/projects/{project}/data?task={task}")
        self.task = answer.value.json()
        self.page.locator(".lsf-htx-richtext").first.wait_for()
        if not self.page.locator(".htx-highlight").count():  # A project's first page can lack them.
            self.page.reload()
        self.page.locator(".htx-highlight").first.wait_for()

    def save(self):
        """Submit or Update, outside the label stream."""

        def saved(r):
            return re.search(r"/annotations(/\d+)?/?(\?|$)", r.url) and r.request.method != "GET"

        with self.page.expect_response(saved) as answer:
            self.page.get_by_test_id(re.compile("bottombar-(submit|update)-button")).click()
        assert answer.value.ok

    def submit(self):
        """Returns the task that was submitted."""
        task = self.task
        self._next_task(self.page.get_by_test_id("bottombar-submit-button").click)
        return task

    def skip(self):
        self._next_task(self.page.get_by_role("button", name="skip").click)

    def _next_task(self, action):
        with self.page.expect_response(lambda response: "id=next_task" in response.url) as answer:
            action()
        self.task = answer.value.json()
        last_line = self.text.splitlines()[-1]
        expect(self.page.locator(".lsf-htx-richtext").first).to_contain_text(last_line)
        if self.task["predictions"] and self.task["predictions"][0]["result"]:
            self.page.locator(".htx-highlight").first.wait_for()

    @property
    def text(self):
        return self.task["data"]["text"]

    def spans(self):
        """What is highlighted on screen, as (words, label)."""
        script = """spans => spans.map(span => [
            span.textContent, span.dataset.label || getComputedStyle(span, '::after').content
        ])"""
        found = self.page.locator(".htx-highlight").evaluate_all(script)
        return [(words, re.sub(r"^\d+:", "", label.strip('"'))) for words, label in found]

    def select(self, words):
        span = self.page.locator(".htx-highlight").get_by_text(words, exact=True).first
        span.click(position={"x": 5, "y": 8})

    def press_label(self, label):
        self.page.locator(".lsf-label__text").get_by_text(label, exact=True).click()

    def relabel(self, words, label):
        self.select(words)
        self.press_label(label)
        self.page.keyboard.press("Escape")

    def delete(self, words):
        self.select(words)
        self.page.keyboard.press("Backspace")

    def draw(self, start, end, label):
        self.press_label(label)
        box = self.page.evaluate(WORD_BOX, [start, end])
        middle = box["y"] + box["height"] / 2
        self.page.mouse.move(box["left"] + 1, middle)
        self.page.mouse.down()
        self.page.mouse.move(box["right"] - 1, middle, steps=3)
        self.page.mouse.up()

    def name(self, words, name):
        self.select(words)
        box = self.page.locator("[name=eventscout_name]")
        box.fill(name)
        box.press("Enter")

    def start_training(self, project):
        """In a second tab, so that the label stream stays open."""
        tab = self.page.context.new_page()
        tab.goto(f"{self.url}/projects/{project}/settings/ml")
        tab.locator(".lsf-backend-card button").click()
        tab.get_by_text("Start Training", exact=True).first.click()
        tab.get_by_role("button", name="Start Training").click()
        tab.get_by_text("Request Sent!").wait_for()
        tab.close()
