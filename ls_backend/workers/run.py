"""The job function, which is the same in a child process and on an RQ worker."""

import logging
import threading
import time
from contextlib import suppress

from eventscout.errors import EventscoutError
from ls_backend.services.models import Models
from ls_backend.services.progress import Cancelled, stoppable
from ls_backend.services.projects import look_up
from ls_backend.store import jobs
from ls_backend.store.database import Store, StoreError
from ls_backend.store.projects import StoredProject, find_project
from ls_backend.store.tables import Job
from ls_backend.studio.client import Studio, may_pass

log = logging.getLogger("ls_backend.workers")

HEARTBEAT_SECONDS = 2


class Lost(Exception):
    """The job was silent for so long that it has been queued again."""


def run_job(store: Store, studio: Studio, models: Models, job_id: int, kind: str) -> None:
    """Claim a job, run it, and record how it ended. If somebody else has it, help them."""
    if (job := jobs.claim(store, job_id, kind)) is None:
        _help(store, models, job_id)
        return
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(StoreError):
                jobs.report(store, job)

    threading.Thread(target=beat, daemon=True).start()
    try:
        jobs.finish(store, job, _work(store, studio, models, job))
    except Lost:
        log.warning("Project %d: a round that was given up for lost stops here", job.studio_id)
    except Cancelled:
        jobs.finish(store, job, "The round was cancelled.")
    except EventscoutError as error:
        log.error("Project %d: %s", job.studio_id, error)
        jobs.finish(store, job, str(error), failed=True, retry=may_pass(error))
    except Exception as error:
        log.exception("Project %d: the round failed", job.studio_id)
        jobs.finish(store, job, in_plain_words(error), failed=True, retry=True)
    finally:
        ended.set()


def open_surveys(store: Store) -> dict[int, StoredProject]:
    """The running jobs that have shards left, each with its project."""
    running = (
        job for job in jobs.all_jobs(store) if (job.kind, job.slot) == (jobs.ROUND, "running")
    )
    projects = {job.id: find_project(store, job.studio_id) for job in running}
    return {job: own for job, own in projects.items() if own and own.survey().undone()}


def _help(store: Store, models: Models, job_id: int) -> None:
    if project := open_surveys(store).get(job_id):
        from ls_backend.services.survey import help_with_survey

        log.info("Project %d: helping with the survey", project.studio_id)
        try:
            help_with_survey(project, models, lambda: bool(jobs.due_jobs(store, jobs.ROUND)))
        except (OSError, EventscoutError) as error:  # The shard is free again for its job to run.
            log.warning("Project %d: a shard was lost: %s", project.studio_id, error)


def _work(store: Store, studio: Studio, models: Models, job: Job) -> str:
    # A process that only waits for jobs should not hold PyTorch.
    from ls_backend.services.round import run_round
    from ls_backend.services.tuning import run_finetune

    last, cancelled = ("", 0.0), job.cancelled

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last, cancelled
        if stage != last[0] or time.monotonic() - last[1] > 0.5:
            last = stage, time.monotonic()
            if (answer := jobs.report(store, job, stage=stage, done=done, total=total)) is None:
                raise Lost
            cancelled = answer

    if (project := look_up(store, studio, job.studio_id)) is None:
        return f"The project is not connected: run `eventscout connect {job.studio_id}`."
    if job.kind == jobs.FINETUNE:
        return run_finetune(project, studio, models, stoppable(progress, lambda: cancelled))
    return run_round(
        project,
        studio,
        models,
        forced=job.forced,
        progress=progress,
        is_cancelled=lambda: cancelled,
    )


def in_plain_words(error: Exception) -> str:
    detail = str(error).partition("\n")[0]
    if "No space left" in detail or "disk is full" in detail:
        cause = "The disk that holds MODEL_DIR is full: free some space"
    elif isinstance(error, MemoryError) or "allocate memory" in detail or "out of memory" in detail:
        cause = "The round ran out of memory: free some, or use a smaller encoder"
    else:
        cause = (
            f"The round met an unexpected error ({type(error).__name__}: {detail}); "
            "the log has more"
        )
    return f"{cause}. Pre-labels still come from the last good round."
