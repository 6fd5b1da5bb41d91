"""The job function, and the child process that calls it for each job in turn."""

import logging
import os
import sys
import threading
import time

from sqlalchemy import select

from ls_backend.backend import Backend
from ls_backend.jobs import queue
from ls_backend.logs import start_logging
from ls_backend.rounds.round import Cancelled, run_round
from ls_backend.settings import load_settings
from ls_backend.store.tables import Job, Project
from ls_backend.studio.client import StudioError
from model.errors import EventscoutError

log = logging.getLogger("ls_backend.jobs")

RECHECK_SECONDS = 600
"""Webhooks get lost, and some edits send none, so every project is read this often anyway."""


def run_job(backend: Backend, job: Job) -> None:
    """Run a claimed job and record how it ended. It needs nothing but the settings and the
    store."""
    last = ("", 0.0)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() - last[1] > 0.5:
            last = stage, time.monotonic()
            cancelled = queue.report_progress(backend.store, job, stage, done, total)
            if cancelled and stage not in ("reading", "publishing"):
                raise Cancelled

    try:
        outcome = run_round(backend, job.studio_id, forced=job.forced, progress=progress)
    except EventscoutError as error:
        log.error("Project %d: %s", job.studio_id, error)
        passing = isinstance(error, StudioError) and (error.status or 500) >= 500
        queue.finish(backend.store, job, str(error), failed=True, retry=passing)
    except Exception as error:
        log.exception("Project %d: the round failed", job.studio_id)
        queue.finish(backend.store, job, in_plain_words(error), failed=True, retry=True)
    else:
        queue.finish(backend.store, job, outcome)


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
    return f"{cause}. Pre-labels still come from the last good round, and it will be tried again."


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    settings = load_settings()
    start_logging(settings.log_level)
    if hasattr(os, "nice"):
        os.nice(10)  # Annotators' requests come first.
    backend, next_check = Backend(settings), 0.0
    queue.requeue_interrupted(backend.store)
    while True:
        if time.monotonic() >= next_check:
            next_check = time.monotonic() + RECHECK_SECONDS
            with backend.store() as session:
                for studio_id in set(session.scalars(select(Project.studio_id))):
                    if "waiting" not in queue.jobs_of(backend.store, studio_id):
                        queue.request_round(backend.store, studio_id)
        if job := queue.claim_next(backend.store):
            run_job(backend, job)
        else:
            time.sleep(0.2)


def _exit_with_parent() -> None:
    """The server holds our standard input open, so it closes however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
