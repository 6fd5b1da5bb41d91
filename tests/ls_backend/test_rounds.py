from eventscout.data.corpus import Document, types_in
from eventscout.data.folds import is_held_out
from eventscout.data.schema import Schema
from eventscout.storage import save_pipeline
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled
from ls_backend.project.index import Contents
from ls_backend.project.stream import SPARE, UNQUEUED, plan_scores
from ls_backend.rounds.gate import judge
from ls_backend.rounds.reading import Snapshot
from ls_backend.store.tables import Round


def test_the_gate_holds_back_a_worse_round_but_not_a_promotion(backend, workspace):
    clean, types = fully_labelled(), types_in(fully_labelled())
    good = train(clean, backend.encoder(), schema=Schema.of(types))
    save_pipeline(good.pipeline, backend.round_folder(workspace.project, 1) / "model")
    save_pipeline(good.validation, backend.round_folder(workspace.project, 1) / "validation")
    workspace.index(1).write(Contents(facts={"clusters": []}))
    with backend.store.begin() as session:
        session.add(
            Round(
                project_id=workspace.project.id, number=1, fingerprint="", schema="same", figures={}
            )
        )
    workspace.update(published=1)

    spoilt = [d if is_held_out(d) else Document(text=d.text, events=[]) for d in clean]
    bad = train(spoilt, backend.encoder(), schema=Schema.of(types))
    assert (
        "clearly below"
        in judge(
            workspace, Snapshot([], spoilt, Schema.of(types), ("en",), {}, "same"), bad
        ).withheld
    )
    assert (
        judge(workspace, Snapshot([], clean, Schema.of(types), ("en",), {}, "same"), good).withheld
        is None
    )
    assert (
        judge(
            workspace, Snapshot([], spoilt, Schema.of(types), ("en",), {}, "promoted"), bad
        ).withheld
        is None
    )
    bad.cross_validated = bad.held_out[:20]
    assert (
        judge(workspace, Snapshot([], spoilt, Schema.of(types), ("en",), {}, "same"), bad).withheld
        is None
    )


def test_the_best_task_gets_the_lowest_score_and_no_stored_task_is_dropped():
    scores = plan_scores(list(range(100)), {50: 0.01, 500: UNQUEUED}, SPARE)
    assert sorted(scores, key=scores.get)[:3] == [0, 1, 2]
    assert scores[0] < scores[50] < scores[500]


def test_the_queue_stays_short_however_the_order_changes():
    scores = {}
    for start in range(0, 50_000, 100):
        scores = plan_scores(list(range(start, start + 100)), scores, SPARE)
    assert len(scores) <= 2 * SPARE + 3
