from collections import Counter

import pytest

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Document, Event
from eventscout.induction.clusters import choose_shown
from eventscout.settings import Settings
from eventscout.triggers.calibration import Calibration, Guess, calibrate


def guess(name, exact=0.95, near=0.95):
    return Guess(Event(type=name, start=0, end=4), exact, near)


def outcomes(name, right, wrong):
    hit = Document(text="word", events=[guess(name).event])
    return [(hit, [guess(name)])] * right + [
        (Document(text="word", events=[]), [guess(name)])
    ] * wrong


def test_a_score_becomes_the_share_that_was_right():
    (event,) = calibrate(outcomes("A", 350, 150)).pre_labels([guess("A")])
    assert event.score == pytest.approx(0.7, abs=0.02)


def test_a_guess_shows_when_it_saves_edits():
    plain = Calibration((1, 0, 50), (1, 0, 50))
    shown = [
        len(plain.pre_labels([guess("A", *p)]))
        for p in [(0.3, 0.9), (0.3, 0.6), (0.45, 0.45), (0.55, 0.55)]
    ]
    assert shown == [1, 0, 0, 1]


def test_a_type_that_costs_more_than_it_saves_is_silent():
    calibration = calibrate(
        outcomes("Good", 90, 10) + outcomes("Bad", 2, 14) + outcomes("Rare", 0, 2)
    )
    shown = calibration.pre_labels([guess(name) for name in ("Good", "Bad", "Rare")])
    assert [event.type for event in shown] == ["Good", "Rare"]


@pytest.mark.parametrize(("kept", "deleted", "shown"), [(0, 0, 10), (60, 30, 10), (0, 100, 1)])
def test_fewer_clusters_are_shown_to_people_who_delete_them(kept, deleted, shown):
    examples = [{"before": "", "trigger": "x", "after": ""}] * 12
    clusters = [
        Cluster(name="X", size=20, triggers={}, examples=examples, score=1, codes={})
        for _ in range(15)
    ]
    choose_shown(clusters, Counter(kept=kept, deleted=deleted), Settings())
    assert sum(cluster.shown for cluster in clusters) == shown
