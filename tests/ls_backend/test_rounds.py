from eventscout.data.corpus import Document, is_held_out
from eventscout.storage import save_detector
from eventscout.training.trainer import train, types_in
from ls_backend.demo.corpus import fully_labelled
from ls_backend.project.index import Contents
from ls_backend.project.stream import SPARE, UNQUEUED, plan_scores
from ls_backend.rounds.gate import judge
from ls_backend.rounds.reading import Snapshot
from ls_backend.store.tables import Round


def test_the_gate_holds_back_a_worse_round_but_not_a_promotion(backend, workspace):
    clean, types = fully_labelled(), types_in(fully_labelled())
    good = train(clean, backend.encoder(), types=types)
    save_detector(good.detector, backend.round_folder(workspace.project, 1) / "model")
    save_detector(good.trial, backend.round_folder(workspace.project, 1) / "trial")
    workspace.index(1).write(Contents(facts={"clusters": []}))
    with backend.store.begin() as session:
        session.add(
            Round(
                project_id=workspace.project.id, number=1, fingerprint="", schema="same", figures={}
            )
        )
    workspace.update(published=1)

    spoilt = [d if is_held_out(d) else Document(text=d.text, events=[]) for d in clean]
    bad = train(spoilt, backend.encoder(), types=types)
    assert (
        "clearly below" in judge(workspace, Snapshot([], spoilt, types, {}, "same"), bad).withheld
    )
    assert judge(workspace, Snapshot([], clean, types, {}, "same"), good).withheld is None
    assert judge(workspace, Snapshot([], spoilt, types, {}, "promoted"), bad).withheld is None
    bad.held_out = bad.held_out[:20]
    assert judge(workspace, Snapshot([], spoilt, types, {}, "same"), bad).withheld is None


def test_the_best_task_gets_the_lowest_score_and_no_stored_task_is_dropped():
    scores = plan_scores(list(range(100)), {50: 0.01, 500: UNQUEUED}, SPARE)
    assert sorted(scores, key=scores.get)[:3] == [0, 1, 2]
    assert scores[0] < scores[50] < scores[500]


def test_the_queue_stays_short_however_the_order_changes():
    scores = {}
    for start in range(0, 50_000, 100):
        scores = plan_scores(list(range(start, start + 100)), scores, SPARE)
    assert len(scores) <= 2 * SPARE + 3
