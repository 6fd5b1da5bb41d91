"""How a project's jobs stand, for `doctor`, the demo and the workbench."""

from collections.abc import Mapping

from eventscout.data.formats.label_studio.regions import Json
from ls_backend.domain.config_changes import questions
from ls_backend.store.database import Store
from ls_backend.store.jobs import FINETUNE, ROUND, jobs_of
from ls_backend.store.projects import find_project
from ls_backend.store.rounds import find_round

UP_TO_DATE = "Nothing has changed since the last round."


def status_of(store: Store, studio_id: int, obstacles: Mapping[str, str]) -> Json:
    """`obstacles` say why jobs of a kind cannot start, such as a lack of workers."""
    project = find_project(store, studio_id)

    row = find_round(project, project.serving) if project else None

    def of_kind(kind: str) -> Json:
        jobs = jobs_of(store, studio_id, kind)
        running, last = jobs.get("running"), jobs.get("last")
        return {
            "waiting": "waiting" in jobs,
            "running": running
            and {"stage": running.stage, "done": running.done, "total": running.total},
            "last": last and {"outcome": last.outcome, "failed": last.failed},
            # Not every team has a worker for fine-tuning, so that is missed only when wanted.
            "obstacle": obstacles.get(kind) if kind == ROUND or "waiting" in jobs else None,
        }

    return {
        "round": project and project.serving,
        "device": row and row.figures.get("device"),
        "questions": questions(project.state) if project else {},
        **of_kind(ROUND),
        FINETUNE: of_kind(FINETUNE),
    }
