"""The processes that run jobs, one for each kind, so that a fine-tune holds up no round."""

import gc
import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from eventscout.errors import EventscoutError
from ls_backend.logs import start_logging
from ls_backend.services.models import Models
from ls_backend.settings import Settings, load_settings
from ls_backend.store import jobs
from ls_backend.store.database import StoreError, open_store
from ls_backend.studio.client import Studio
from ls_backend.workers.run import run_job

log = logging.getLogger("ls_backend.workers")


def keep_child_running(settings: Settings, kind: str) -> threading.Thread:
    """The child is a fresh program and never a fork, which CUDA would not survive."""

    def supervise() -> None:
        # -P keeps the working directory off sys.path, where a user's model.py would hide ours.
        command = [sys.executable, "-P", "-m", "ls_backend.workers.child", kind]
        # Threads that spin while they wait would take the cores that Label Studio needs.
        environment = {"OMP_WAIT_POLICY": "PASSIVE"} | os.environ | settings.as_environment()
        while True:
            with (
                TemporaryDirectory(prefix="eventscout-") as folder,
                FileLock(lock := Path(folder, "parent.lock")),
                subprocess.Popen(
                    [*command, lock], stdin=subprocess.DEVNULL, env=environment, process_group=0
                ) as child,
            ):
                if code := child.wait():
                    log.error("The process for %s jobs ended (%d); restarting it", kind, code)
                    time.sleep(2)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    return thread


def main(kind: str, parents_lock: Path) -> None:
    """It keeps its encoder from round to round. After a fine-tune it ends, to free the GPU."""
    threading.Thread(target=_exit_with_parent, args=[parents_lock], daemon=True).start()
    settings = load_settings()
    start_logging(settings)
    if hasattr(os, "nice"):
        os.nice(10)  # Annotators' requests come first.
    gc.set_threshold(50_000)  # A round makes many objects, and few cycles.
    store, once = open_store(settings), kind == jobs.FINETUNE
    run = partial(run_job, store, Studio(settings), Models(settings), kind=kind)
    if settings.redis_url:
        from ls_backend.workers.on_redis import work

        work(settings, kind, run, once=once)
        return
    while True:
        try:
            # Nobody else runs this kind, so a job that is marked as running has been cut short.
            for job in jobs.all_jobs(store):
                if (job.kind, job.slot) == (kind, "running"):
                    jobs.give_up(store, job)
            while not (due := jobs.due_jobs(store, kind)):
                time.sleep(1 if once else 0.1)
            run(due[0])
            if once:
                return
        except StoreError as error:
            log.error("The database failed (%s); trying again", str(error).splitlines()[0])
            time.sleep(2)


def _exit_with_parent(lock: Path) -> None:
    """It is freed however the parent ends. Waiting on a pipe would hang NumPy on Windows."""
    with FileLock(lock).acquire(poll_interval=0.2):
        shutil.rmtree(lock.parent, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except EventscoutError as error:
        sys.exit(f"eventscout: {error}")
