import numpy as np
import pytest
from scipy.special import logit

from eventscout.data.corpus import Document, Event
from eventscout.priors import Reliability
from eventscout.triggers.calibration import Calibration, Fold, calibrate
from eventscout.triggers.candidates import FEATURES, Candidates

TYPES = ["A", "B", "C"]
AS_GIVEN = Reliability(exact={"exact": 1, "ceiling": 9}, near={"near": 1, "ceiling": 9})


def candidates(*rows):
    """One a text, each given as its type and the network's chances of exact and near."""
    features = np.zeros((len(rows), len(FEATURES)))
    features[:, FEATURES.index("bias")] = 1
    features[:, [FEATURES.index("exact"), FEATURES.index("near")]] = logit([r[1:] for r in rows])
    starts, columns = np.arange(len(rows)), np.array([TYPES.index(row[0]) for row in rows])
    return Candidates(TYPES, starts, starts + 1, columns, features, [(n, 0, 4) for n in starts])


def fold(name, right, wrong):
    documents = [
        Document(text=f"word {name}{n}", events=[Event(type=name, start=0, end=4)] * (n < right))
        for n in range(right + wrong)
    ]
    return Fold(documents, candidates(*[(name, 0.95, 0.95)] * len(documents)))


def test_a_score_becomes_the_share_that_was_right():
    ((_, event),) = calibrate([fold("A", 350, 150)], AS_GIVEN).events(candidates(("A", 0.95, 0.95)))
    assert event.score == pytest.approx(0.7, abs=0.02)


def test_annotators_get_what_saves_edits_and_extraction_what_raises_f1():
    plain = Calibration(exact=AS_GIVEN.exact, near=AS_GIVEN.near, threshold=0.35)
    chances = candidates(("A", 0.3, 0.9), ("A", 0.3, 0.6), ("A", 0.45, 0.45), ("A", 0.55, 0.55))
    assert [text for text, _ in plain.events(chances, for_annotators=True)] == [0, 3]
    assert [text for text, _ in plain.events(chances)] == [2, 3]


def test_annotators_start_with_the_safer_pre_labels():
    chances = candidates(("A", 0.54, 0.54), ("A", 0.7, 0.7))
    first, later = calibrate([], AS_GIVEN), calibrate([fold("A", 950, 50)], AS_GIVEN)
    assert [text for text, _ in first.events(chances, for_annotators=True)] == [1]
    assert 0 < later.margin < first.margin / 10


def test_the_threshold_is_half_the_f1_and_starts_from_the_prior():
    assert calibrate([], AS_GIVEN).threshold == 0.25
    assert calibrate([fold("A", 900, 100)], AS_GIVEN).threshold == pytest.approx(0.47, abs=0.01)


def test_hidden_texts_do_not_shape_the_calibration_that_scores_them():
    good, bad = fold("A", 45, 5), fold("B", 0, 50)
    hidden = frozenset(document.text for document in bad.documents)
    assert calibrate([good, bad], AS_GIVEN, hidden) == calibrate([good], AS_GIVEN)
    assert calibrate([good, bad], AS_GIVEN) != calibrate([good], AS_GIVEN)


def test_a_type_that_costs_more_than_it_saves_is_silent():
    calibration = calibrate([fold("A", 90, 10), fold("B", 2, 14), fold("C", 0, 2)], AS_GIVEN)
    shown = calibration.events(candidates(*((n, 0.95, 0.95) for n in TYPES)), for_annotators=True)
    assert [event.type for _, event in shown] == ["A", "C"]
