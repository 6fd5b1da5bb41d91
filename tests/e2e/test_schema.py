"""A schema file given to `connect`, as an annotator then meets it in Chromium."""

import json

from playwright.sync_api import expect

from ls_backend.demo.project import config_for

DEFINITION = 'Somebody poses as a "trusted" party, to steal $money or <passwords> & more.'
SCHEMA = {
    "name": "Phishing",
    "definition": DEFINITION,
    "examples": ["Staff were [phished] with a fake invoice."],
    "roles": [{"name": "Victim", "definition": "Who is tricked."}],
}


def test_a_schema_gives_buttons_hints_and_pre_labels_before_any_label(stack, annotator, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps({"types": [SCHEMA]}))
    text = "The bank's customers were phished with a fake email."
    project = stack.new_project(config_for(["Attack"]), [{"text": text}])
    for _ in range(2):
        assert stack.run("connect", project, "--labels", tmp_path / "schema.json").returncode == 0
    stack.settle(project, failures=True)
    assert stack.labels(project).count("Phishing") == 1

    annotator.open_stream(project)
    assert ("phished", "Phishing") in annotator.spans()
    for label, hint in {"Phishing": DEFINITION, "Victim": "Who is tricked."}.items():
        annotator.page.locator(".lsf-label__text").get_by_text(label, exact=True).hover()
        expect(annotator.page.get_by_text(hint)).to_be_visible(timeout=10_000)
    *_, exported = json.loads(stack.run("export", project, "--format", "schema").stdout)["types"]
    assert SCHEMA.items() <= exported.items()
