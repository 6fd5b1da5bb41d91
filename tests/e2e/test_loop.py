"""The main job, in real Label Studio, in Chromium, with the real encoder."""

from eventscout.data.corpus import Document
from ls_backend.demo.corpus import built_in, fully_labelled, parse_marked
from tests.support.needs import eventually
from tests.support.stack import labels_in


def advance_to(annotator, wanted, most=30):
    """Accept tasks until one shows a span that is `wanted`, and give that span's words."""
    for _ in range(most):
        for words, label in annotator.spans():
            if wanted(words, label):
                return words
        annotator.submit()
    raise AssertionError(f"no such span in {most} tasks")


def annotation_of(stack, task):
    return stack.call("GET", f"tasks/{task['id']}/annotations/")[0]


def test_correct_promote_retrain_and_get_the_new_type(stack, annotator):
    project = stack.connected_project("loop", built_in(), budget=None)
    first_round = stack.settle(project)
    queue = stack.predictions(project)
    annotator.open_stream(project)
    assert annotator.task["id"] == queue[0]["task"]

    words = advance_to(
        annotator, lambda _, label: label in ("Attack", "Death", "Arrest", "Election")
    )
    assert dict(annotator.spans()) == labels_in(annotator.task["predictions"][0]["result"])
    annotator.relabel(words, "Travel")
    assert labels_in(annotation_of(stack, annotator.submit())["result"])[words] == "Travel"

    words = advance_to(annotator, lambda _, label: label == "New type")
    annotator.name(words, "Discovered")
    annotator.page.get_by_text("mentions)").first.wait_for()
    named = annotator.submit()
    annotator.start_training(project)
    assert stack.settle(project) > first_round
    assert stack.labels(project)[-1] == "Discovered"
    assert labels_in(annotation_of(stack, named)["result"])[words] == "Discovered"

    # The stream was never reloaded, so its pre-labels have the new type before its buttons do.
    for _ in range(80):
        annotator.submit()
        result = annotator.task["predictions"][0]["result"]
        if promoted := [item for item in result if item["value"]["labels"] == ["Discovered"]]:
            break
    assert promoted[0]["meta"]["round"] > first_round
    assert promoted[0]["value"]["text"] in dict(annotator.spans())
    annotator.open_stream(project)
    assert (promoted[0]["value"]["text"], "Discovered") in annotator.spans()


def test_spans_are_exactly_their_words_after_emoji_and_line_breaks(stack, annotator):
    text = "💥 Late news.\r\nFrom the 👩‍👩‍👧 border.\r\n<b>Rebels</b> attacked the town."
    seeds = [
        parse_marked(f"{who} [attacked|Attack] the base.") for who in ("Gunmen", "Jets", "They")
    ]
    annotator.open_stream(stack.connected_project("offsets", [*seeds, Document(text=text)]))
    assert annotator.spans() == [("attacked", "Attack")]


def test_a_correction_shows_on_a_like_task_before_any_round(stack, annotator):
    texts = "Rebels attacked the town at dawn.", "Rebels attacked the village at dusk."
    project = stack.connected_project(
        "update", [*fully_labelled()[:160], *(Document(text=t) for t in texts)]
    )
    first, like = (
        stack.task_with(project, words)["id"] for words in ("town at dawn", "village at dusk")
    )
    annotator.open_task(project, first)
    annotator.relabel("attacked", "Travel")
    annotator.save()
    eventually(
        lambda: (
            labels_in(stack.task_with(project, "village at dusk")["predictions"][0]["result"])[
                "attacked"
            ]
            == "Travel"
        )
    )
    annotator.open_task(project, like)
    assert ("attacked", "Travel") in annotator.spans()
    assert stack.settle(project) == 1
