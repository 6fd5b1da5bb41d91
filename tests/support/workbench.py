"""The workbench, worked as a lead works it."""

from playwright.sync_api import expect


class Lead:
    def __init__(self, page, backend_url, project, password):
        self.page, self.url = page, f"{backend_url}/workbench/{project}/"
        page.goto(self.url)
        page.get_by_label("Password").fill(password)
        self.press("Sign in")

    def go(self, path=""):
        self.page.goto(self.url + path)

    def press(self, name, within=None):
        with self.page.expect_navigation():
            (within or self.page).get_by_role("button", name=name, exact=True).first.click()

    def key(self, key):
        with self.page.expect_navigation():
            self.page.keyboard.press(key)

    def confirm(self, name):
        """Press the button of a page that says what will change, and give what it said."""
        expect(self.page.get_by_text("Nothing has changed yet")).to_be_visible()
        said = self.page.locator("main").inner_text()
        self.press(name)
        return said

    def clusters(self):
        """Each proposed cluster's top triggers, by its name."""
        self.go()
        rows = [
            row.split("\t") for row in self.page.locator("#clusters tbody tr").all_inner_texts()
        ]
        return {row[0].strip(): row[2].split(", ") for row in reversed(rows)}

    def open_cluster(self, name):
        self.go()
        with self.page.expect_navigation():
            self.page.locator("#clusters").get_by_role("link", name=name, exact=True).first.click()

    def untick_trigger(self, trigger):
        self.page.locator(f"[name=trigger][value='{trigger}']").uncheck()

    def promote(self, name):
        self.page.get_by_label("Name of the new type").fill(name)
        self.press("Promote…")

    def merge_into(self, start_of_label):
        option = self.page.locator("option", has_text=start_of_label).first
        self.page.get_by_label("Merge into").select_option(option.get_attribute("value"))
        self.press("Merge…")

    def undo(self, words):
        self.go("history")
        self.press("Undo…", self.page.locator("#history tr", has_text=words).first)
        return self.confirm("Undo")
