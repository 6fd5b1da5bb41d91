from contextlib import nullcontext

import torch

from eventscout.features.search import occurrences
from eventscout.geometry import embed, senses
from eventscout.induction.codes import honour_pins

DISMISSED = [
    "The board fired the manager for misconduct.",
    "She was fired from her job at the bank.",
    "The company fired twenty employees.",
    "His employer fired him after the audit.",
]
SHOT = [
    "Troops fired shots at the crowd.",
    "The gunman fired a rifle twice.",
    "Soldiers fired rockets across the river.",
    "The ship fired its guns at the fort.",
]


def test_a_phrase_is_found_in_any_form():
    assert occurrences("break out", "Fires Broke  out; no outbreak breaks.") == [(6, 16)]
    assert occurrences("袭击", "军队袭击了") == [(2, 4)]


def test_two_senses_of_a_word_part(demo_pipeline):
    places = [(text, text.index("fired"), text.index("fired") + 5) for text in DISMISSED + SHOT]
    groups = senses(embed(demo_pipeline, places, nullcontext(), context_only=True))
    assert sorted(map(sorted, groups)) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_unpinned_mentions_follow_the_nearest_pin_of_their_trigger():
    points = torch.tensor([[1, 0], [0, 1], [0.1, 1], [0, 1.0]])
    groups, pinned = honour_pins(
        points, torch.zeros(4).long(), ["a", "a", "a", "b"], [5, 6, None, None]
    )
    assert [pinned.get(group) for group in groups.tolist()] == [5, 6, 6, None]


def test_one_stray_pin_does_not_capture_its_word():
    groups, pinned = honour_pins(
        torch.ones(20, 2), torch.zeros(20).long(), ["a"] * 20, [5] + [None] * 19
    )
    assert [pinned.get(group) for group in groups.tolist()].count(5) == 1
