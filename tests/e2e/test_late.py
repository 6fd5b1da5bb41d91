"""Editors that are open in Chromium while decisions are made, and saves that cross our own."""

from eventscout.data.corpus import Document
from ls_backend.demo.corpus import built_in, parse_marked
from ls_backend.demo.project import config_for
from ls_backend.domain.decisions import Rename
from ls_backend.services import sync as syncing
from ls_backend.store.database import open_store
from ls_backend.store.projects import find_project
from ls_backend.studio.tasks import write_annotation
from tests.support.marked import roles_in
from tests.support.stack import labels_in
from tests.support.workbench import Lead


def spans_of(stack, task):
    (annotation,) = stack.call("GET", f"tasks/{task}/annotations/")
    return labels_in(annotation["result"])


def test_late_saves_follow_the_decisions_as_they_now_stand(stack, annotator):
    project = stack.connected_project("late", built_in()[:260])
    lead = Lead(
        annotator.page.context.new_page(),
        stack.settings.eventscout_backend_url,
        project,
        stack.password,
    )
    first, second = (stack.task_with(project, " resigned ", skip) for skip in (0, 1))
    stack.accept(first)
    annotator.open_task(project, first["id"])
    lead.open_cluster("Resign")
    lead.promote("Quit")
    lead.confirm("Promote")
    stack.settle(project)
    annotator.draw(0, annotator.text.index(" "), "Travel")
    annotator.save()
    stack.settle(project)
    assert {"Travel", "Quit"} <= set(spans_of(stack, first["id"]).values())

    annotator.open_task(project, first["id"])
    annotator.relabel("resigned", "New type")
    annotator.save()
    stack.settle(project)
    assert spans_of(stack, first["id"])["resigned"] == "New type"

    annotator.open_task(project, second["id"])
    assert ("resigned", "Quit") in annotator.spans()
    lead.undo("promoted as")
    stack.settle(project)
    annotator.save()
    stack.settle(project)
    assert (spans_of(stack, second["id"])["resigned"], stack.labels(project)[-1]) == (
        "New type",
    ) * 2
    stack.call(
        "POST",
        f"projects/{project}/validate/",
        {"label_config": stack.studio.project(project)["label_config"]},
    )


def test_a_save_between_our_read_and_our_write_is_put_back(stack, monkeypatch):
    project = stack.connected_project(
        "crossed", [parse_marked("Rebels [attacked|Attack] and fled.")]
    )
    stored, saves = find_project(open_store(stack.settings), project), ["fled"]

    def crossed(studio, annotation, result):
        if saves:
            (span,) = stack.call("GET", f"annotations/{annotation}/")["result"]
            value = {"start": 20, "end": 24, "text": saves.pop(), "labels": ["New type"]}
            write_annotation(studio, annotation, [span, span | {"id": "theirs", "value": value}])
        return write_annotation(studio, annotation, result)

    monkeypatch.setattr(syncing, "write_annotation", crossed)
    with stored.lock:
        stored.decide(lambda state: state.after(Rename(type=1, name="Raid", old_name="Attack")))
        syncing.sync(stored, stack.studio)
    stack.settle(project)
    (task,) = stack.studio.tasks(project, "id")
    assert (saves, spans_of(stack, task["id"])) == ([], {"attacked": "Raid", "fled": "New type"})


def test_a_role_drawn_while_a_trigger_is_selected_is_a_role(stack, annotator):
    project = stack.new_project(
        config_for(["Attack"]), [{"text": "Armed rebels attacked the town."}]
    )
    assert stack.run("connect", project, "--roles").returncode == 0
    stack.settle(project)
    annotator.open_task(project, next(stack.studio.tasks(project, "id"))["id"])
    annotator.select("attacked")
    annotator.draw(0, 12, "Agent")
    annotator.save()
    document = Document.model_validate_json(stack.run("export", project).stdout)
    assert [(e.start, roles_in(document.text, e)) for e in document.events] == [
        (13, {"Agent": "Armed rebels"})
    ]
