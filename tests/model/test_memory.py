"""A mistake that an annotator fixed is not made again in a like context."""

import pytest

from eventscout.data.corpus import Rejection
from eventscout.data.schema import Schema
from eventscout.storage import load_pipeline, save_pipeline
from eventscout.training.round import train
from eventscout.triggers.memory import Memory
from ls_backend.demo.corpus import SEEN_TYPES, built_in, parse_marked

WRONG = "Critics attacked the budget in a long and angry speech to parliament."
MISSED = "The convoy [was|Travel] on the coast road to the capital all through the night."


@pytest.fixture(scope="module")
def pipeline(encoder):
    fixed = parse_marked(WRONG).model_copy(
        update={"rejected": [Rejection(start=8, end=16, type="Attack")]}
    )
    return train(
        [*built_in()[:80], fixed, parse_marked(MISSED)], encoder, schema=Schema.of(SEEN_TYPES)
    ).pipeline


def types_in(pipeline, text, *, for_annotators=True):
    (events,) = pipeline.predict([text], for_annotators=for_annotators)
    return [event.type for event in events if event.type != "New type"]


def test_corrections_hold_in_like_contexts_only(pipeline):
    assert types_in(pipeline, "Critics attacked the budget in an angry speech to the senate.") == []
    assert types_in(pipeline, "Gunmen attacked a police post at dawn.") == ["Attack"]
    assert types_in(
        pipeline, "The convoy was on the coast road to the capital all through the day."
    ) == ["Travel"]
    assert types_in(pipeline, "The weather was fine.") == []


def test_it_is_the_memory_that_holds_them_and_it_is_saved(pipeline, encoder, tmp_path):
    save_pipeline(pipeline, tmp_path / "model")
    loaded = load_pipeline(tmp_path / "model", lambda *_: encoder)
    assert types_in(loaded, WRONG, for_annotators=False) == []
    loaded.triggers.memory = Memory.empty()
    assert types_in(loaded, WRONG, for_annotators=False) == ["Attack"]
