from dataclasses import replace

from eventscout.data.corpus import Document
from eventscout.data.folds import is_held_out
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled
from ls_backend.domain.decisions import Promote
from ls_backend.domain.queue import SPARE, UNQUEUED, plan_scores
from ls_backend.services.gate import judge
from ls_backend.services.snapshot import look
from tests.support.stand_in import StandIn


def test_the_gate_holds_back_a_worse_round_but_not_a_promotion(backend):
    backend.studio = StandIn(fully_labelled())
    backend.run()
    snapshot, encoder = (
        look(backend.project, backend.studio, backend.models),
        backend.models.encoder(),
    )
    spoilt = [d if is_held_out(d) else Document(text=d.text, events=[]) for d in snapshot.documents]
    good, bad = (
        train(own, encoder, schema=snapshot.schema) for own in (snapshot.documents, spoilt)
    )

    def withheld(trained, snapshot=snapshot):
        return judge(backend.project, backend.models, snapshot, trained).withheld

    assert "clearly below" in withheld(bad)
    assert withheld(good) is None
    assert (
        withheld(bad, replace(snapshot, records=snapshot.records.after(Promote(name="A")))) is None
    )
    assert withheld(replace(bad, cross_validated=bad.held_out[:20])) is None


def test_the_best_task_gets_the_lowest_score_and_no_stored_task_is_dropped():
    scores = plan_scores(list(range(100)), {50: 0.01, 500: UNQUEUED}, SPARE)
    assert sorted(scores, key=scores.get)[:3] == [0, 1, 2]
    assert scores[0] < scores[50] < scores[500]


def test_the_queue_stays_short_however_the_order_changes():
    scores = {}
    for start in range(0, 50_000, 100):
        scores = plan_scores(list(range(start, start + 100)), scores, SPARE)
    assert len(scores) <= 2 * SPARE + 3
