"""What annotators need not wait for: projections, the rest of the pool, and fine-tuning."""

import time
from functools import partial

from eventscout.hooks import StageProgress
from ls_backend.jobs.queue import FINETUNE, Cancelled, jobs_of, request_round
from ls_backend.project.workspace import Workspace
from ls_backend.rounds import projections
from ls_backend.rounds.reading import Snapshot
from ls_backend.rounds.scoring import score

STALE_SECONDS = 600
"""Projections this old are renewed even while rounds are waiting."""


def follow_up(workspace: Workspace, snapshot: Snapshot, progress: StageProgress) -> None:
    """It gives way to a waiting round, after which it starts again."""
    _queue_finetune(workspace, snapshot)
    backend, index, checked = workspace.backend, workspace.index(), 0.0

    def yielding(stage: str, done: int, total: int) -> None:
        nonlocal checked
        progress(stage, done, total)
        if time.monotonic() - checked > 0.3:
            checked = time.monotonic()
            if "waiting" in jobs_of(backend.store, workspace.project.studio_id):
                raise Cancelled

    if index.exists and not (index.folder / projections.FILE).exists():
        made = [path.stat().st_mtime for path in index.folder.parent.glob(f"*/{projections.FILE}")]
        report = yielding if time.time() - max(made, default=0) < STALE_SECONDS else progress
        report("finding neighbours", 0, 1)
        projected = projections.project_labels(workspace, snapshot, report)
        projections.store_projections(index.folder, snapshot.documents, projected)

    if index.fact("unread", 0) and not index.is_under_review("clusters"):
        served = backend.served(workspace.project)
        assert served
        scores = score(served.pipeline, snapshot, workspace.config, partial(yielding, "surveying"))
        workspace.update(queue=scores.order)
        # Whoever has opened one of its clusters meanwhile must act on what they saw.
        if not index.is_under_review("clusters"):
            index.write(scores.contents)


def _queue_finetune(workspace: Workspace, snapshot: Snapshot) -> None:
    store, project = workspace.backend.store, workspace.project
    every = workspace.backend.settings.eventscout_finetune_every
    if every and snapshot.annotated - project.tuning.get("asked_at", 0) >= every:
        workspace.update_tuning(asked_at=snapshot.annotated)
        request_round(store, project.studio_id, kind=FINETUNE, delay=0)
