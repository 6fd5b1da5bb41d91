import pytest

from eventscout.data.corpus import Span
from eventscout.data.metrics import Counts, count_edits, evaluate, is_clearly_worse, pair_up
from eventscout.errors import EventscoutError
from ls_backend.demo.corpus import parse_marked

GOLD = parse_marked("They [shot|Attack] and [killed|Death] him, then [ran off|Travel].")


def test_identification_ignores_the_type():
    predicted = parse_marked("They [shot|Death] and [killed|Death] him, then [ran|Travel] off.")
    report = evaluate([(GOLD, predicted.events)])
    assert (report.identification, report.classification) == (Counts(2, 3, 3), Counts(1, 3, 3))
    assert (report.by_type["Death"].precision, report.by_type["Death"].recall) == (50, 100)


def test_only_complete_types_and_undisputed_spans_are_scored():
    gold = GOLD.model_copy(
        update={"complete_for": ["Attack", "Death"], "disputed": [Span(start=0, end=4)]}
    )
    predicted = parse_marked("[They|Attack] [shot|Attack] and killed [him|Travel], then ran off.")
    assert evaluate([(gold, predicted.events)]).classification == Counts(1, 1, 2)


def test_a_move_or_a_relabelling_is_one_edit():
    predicted = parse_marked("[They|Attack] [shot|Death] and killed him, then [ran|Travel] off.")
    assert count_edits(GOLD.events, predicted.events) == 4


def test_clearly_worse_needs_more_than_noise():
    right, wrong = (GOLD, GOLD.events), (GOLD, [])
    assert is_clearly_worse([wrong] * 15 + [right] * 15, [right] * 30)
    assert not is_clearly_worse([wrong] + [right] * 29, [right] * 30)


def test_predictions_for_other_texts_are_refused():
    with pytest.raises(EventscoutError, match="has no prediction"):
        pair_up([GOLD], [parse_marked("Another text.")])
