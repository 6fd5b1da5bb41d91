"""The job function, which is the same in a child process and on an RQ worker."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from eventscout.errors import EventscoutError
from ls_backend.backend import Backend
from ls_backend.jobs import queue
from ls_backend.store.tables import Job
from ls_backend.studio.client import may_pass

log = logging.getLogger("ls_backend.jobs")

HEARTBEAT_SECONDS = 2


class Lost(Exception):
    """The job was silent for so long that it has been queued again."""


def run_job(backend: Backend, job_id: int, kind: str) -> None:
    """Claim a job, run it, and record how it ended."""
    if (job := queue.claim(backend.store, job_id, kind)) is None:
        return
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(SQLAlchemyError):
                queue.report(backend.store, job)

    threading.Thread(target=beat, daemon=True).start()
    try:
        queue.finish(backend.store, job, _work(backend, job))
    except Lost:
        log.warning("Project %d: a round that was given up for lost stops here", job.studio_id)
    except queue.Cancelled:
        queue.finish(backend.store, job, "The round was cancelled.")
    except EventscoutError as error:
        log.error("Project %d: %s", job.studio_id, error)
        queue.finish(backend.store, job, str(error), failed=True, retry=may_pass(error))
    except Exception as error:
        log.exception("Project %d: the round failed", job.studio_id)
        queue.finish(backend.store, job, in_plain_words(error), failed=True, retry=True)
    finally:
        ended.set()


def _work(backend: Backend, job: Job) -> str:
    # A process that only waits for jobs should not hold PyTorch.
    from ls_backend.rounds.round import run_round
    from ls_backend.rounds.tuning import run_finetune

    last = ("", 0.0)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() - last[1] > 0.5:
            last = stage, time.monotonic()
            cancelled = queue.report(backend.store, job, stage=stage, done=done, total=total)
            if cancelled is None:
                raise Lost
            if cancelled and stage not in ("reading", "publishing"):
                raise queue.Cancelled

    if job.kind == queue.FINETUNE:
        return run_finetune(backend, job.studio_id, progress)
    return run_round(backend, job.studio_id, forced=job.forced, progress=progress)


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
