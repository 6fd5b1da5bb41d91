"""How a project's jobs stand, for `doctor`, the demo and the workbench."""

from ls_backend.backend import Backend
from ls_backend.jobs.queue import FINETUNE, ROUND, jobs_of
from ls_backend.store.tables import Json


def status_of(backend: Backend, studio_id: int) -> Json:
    project = backend.project(studio_id)
    return {
        "round": project and project.published,
        **_of_kind(backend, studio_id, ROUND),
        FINETUNE: _of_kind(backend, studio_id, FINETUNE),
    }


def _of_kind(backend: Backend, studio_id: int, kind: str) -> Json:
    jobs = jobs_of(backend.store, studio_id, kind)
    running, last = jobs.get("running"), jobs.get("last")
    return {
        "waiting": "waiting" in jobs,
        "running": running
        and {"stage": running.stage, "done": running.done, "total": running.total},
        "last": last and {"outcome": last.outcome, "failed": last.failed},
        # Not every team has a worker for fine-tuning, so that is missed only when wanted.
        "obstacle": backend.obstacles.get(kind) if kind == ROUND or "waiting" in jobs else None,
    }
