"""A mistake that an annotator fixed is not made again in a like context."""

from dataclasses import replace

import pytest

from eventscout.data.corpus import Rejection
from eventscout.storage import load_detector, save_detector
from eventscout.training.trainer import train
from eventscout.triggers.memory import Memory
from ls_backend.demo.corpus import SEEN_TYPES, built_in, parse_marked

WRONG = "Critics attacked the budget in a long and angry speech to parliament."
MISSED = "The convoy [was|Travel] on the coast road to the capital all through the night."


@pytest.fixture(scope="module")
def detector(encoder):
    fixed = parse_marked(WRONG).model_copy(
        update={"rejected": [Rejection(start=8, end=16, type="Attack")]}
    )
    return train(
        [*built_in()[:80], fixed, parse_marked(MISSED)], encoder, types=SEEN_TYPES
    ).detector


def types_in(detector, text):
    return [event.type for event in next(detector.predict([text])) if event.type != "New type"]


def test_corrections_hold_in_like_contexts_only(detector):
    assert types_in(detector, "Critics attacked the budget in an angry speech to the senate.") == []
    assert types_in(detector, "Gunmen attacked a police post at dawn.") == ["Attack"]
    assert types_in(
        detector, "The convoy was on the coast road to the capital all through the day."
    ) == ["Travel"]
    assert types_in(detector, "The weather was fine.") == []


def test_it_is_the_memory_that_holds_them_and_it_is_saved(detector, encoder, tmp_path):
    text = parse_marked(MISSED).text
    assert types_in(replace(detector, memory=Memory.empty()), text) == []
    save_detector(detector, tmp_path / "model")
    assert types_in(load_detector(tmp_path / "model", lambda *_: encoder), text) == ["Travel"]
