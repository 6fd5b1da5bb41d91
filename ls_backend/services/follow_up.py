"""What annotators need not wait for: projections, figures, the whole pool, and fine-tuning."""

import time
from functools import lru_cache, partial

from eventscout.hooks import StageProgress
from ls_backend.services.models import Models
from ls_backend.services.progress import stoppable
from ls_backend.services.projections import project_labels, store_projections
from ls_backend.services.quality import FEWEST_TASKS, assess_model
from ls_backend.services.snapshot import Snapshot
from ls_backend.services.survey import survey
from ls_backend.store.erasing import PROJECTIONS
from ls_backend.store.jobs import FINETUNE, jobs_of, request_round
from ls_backend.store.projects import StoredProject

STALE_SECONDS = 600
"""Projections and figures this old are renewed even while rounds are waiting."""


def follow_up(
    project: StoredProject,
    models: Models,
    snapshot: Snapshot,
    progress: StageProgress,
    *,
    assess: bool,
) -> None:
    """It gives way to a waiting round, after which it starts again."""
    every = models.settings.eventscout_finetune_every
    if every and snapshot.annotated - project.row.tuning.get("asked_at", 0) >= every:
        project.update_tuning(asked_at=snapshot.annotated)
        request_round(project.store, project.studio_id, kind=FINETUNE, delay=0)

    @lru_cache(maxsize=1)
    def is_round_waiting(moment: int) -> bool:
        return "waiting" in jobs_of(project.store, project.studio_id)

    index, yielding = (
        project.index(),
        stoppable(progress, lambda: is_round_waiting(int(3 * time.time()))),
    )

    def patience(files: str) -> StageProgress:
        made = max((path.stat().st_mtime for path in project.folder.glob(files)), default=0)
        return yielding if time.time() - made < STALE_SECONDS else progress

    if index.exists and not (index.folder / PROJECTIONS).exists():
        report = patience(f"rounds/*/{PROJECTIONS}")
        report("finding neighbours", 0, 1)
        store_projections(
            index.folder, snapshot.documents, project_labels(project, models, snapshot, report)
        )

    assessed = project.assessment
    if (
        assess
        and snapshot.annotated >= FEWEST_TASKS
        and assessed.fact("fingerprint", None) != snapshot.fingerprint
    ):
        assess_model(project, models, snapshot, patience("assessment/*"))

    served = (
        models.served(project)
        if index.fact("unread", 0) and not index.is_under_review("clusters")
        else None
    )
    if served and served.pipeline.types == snapshot.schema.names:
        survey(project, served, snapshot, partial(yielding, "surveying"))
