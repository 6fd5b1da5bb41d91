"""The processes that run jobs, one for each kind, so that a fine-tune holds up no round."""

import gc
import logging
import os
import subprocess
import sys
import threading
import time

from sqlalchemy.exc import SQLAlchemyError

from eventscout.errors import EventscoutError
from ls_backend.backend import Backend
from ls_backend.jobs import queue
from ls_backend.jobs.run import run_job
from ls_backend.logs import start_logging
from ls_backend.settings import Settings, load_settings

log = logging.getLogger("ls_backend.jobs")


def keep_child_running(settings: Settings, kind: str) -> threading.Thread:
    """The child is a fresh program and never a fork, which CUDA would not survive."""

    def supervise() -> None:
        # -P keeps the working directory off sys.path, where a user's model.py would hide ours.
        command = [sys.executable, "-P", "-m", "ls_backend.jobs.child", kind]
        # Threads that spin while they wait would take the cores that Label Studio needs.
        environment = {"OMP_WAIT_POLICY": "PASSIVE"} | os.environ | settings.as_environment()
        while True:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, process_group=0
            ) as child:
                if code := child.wait():
                    log.error("The process for %s jobs ended (%d); restarting it", kind, code)
                    time.sleep(2)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    return thread


def main(kind: str) -> None:
    """It keeps its encoder from round to round. After a fine-tune it ends, to free the GPU."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    settings = load_settings()
    start_logging(settings)
    if hasattr(os, "nice"):
        os.nice(10)  # Annotators' requests come first.
    gc.set_threshold(50_000)  # A round makes many objects, and few cycles.
    backend, once = Backend(settings), kind == queue.FINETUNE
    if settings.redis_url:
        from ls_backend.jobs.on_redis import work

        work(backend, kind, once=once)
        return
    while True:
        try:
            # Nobody else runs this kind, so a job that is marked as running has been cut short.
            for job in queue.running_jobs(backend.store):
                if job.kind == kind:
                    queue.give_up(backend.store, job)
            while not (due := queue.due_jobs(backend.store, kind)):
                time.sleep(1 if once else 0.1)
            run_job(backend, due[0], kind)
            if once:
                return
        except SQLAlchemyError as error:
            log.error("The database failed (%s); trying again", str(error).splitlines()[0])
            time.sleep(2)


def _exit_with_parent() -> None:
    """The parent holds our standard input open, so it closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except EventscoutError as error:
        sys.exit(f"eventscout: {error}")
