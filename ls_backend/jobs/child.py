"""Keeping the child process that runs rounds alive."""

import logging
import os
import subprocess
import sys
import threading
import time

from ls_backend.settings import Settings

log = logging.getLogger(__name__)


def keep_child_running(settings: Settings) -> None:
    def supervise() -> None:
        # -P keeps the working directory off sys.path, where a user's model.py would hide ours.
        command = [sys.executable, "-P", "-m", "ls_backend.jobs.run"]
        # Threads that spin while they wait would take the cores that Label Studio needs.
        environment = {"OMP_WAIT_POLICY": "PASSIVE"} | os.environ | settings.as_environment()
        while True:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, start_new_session=True
            ) as child:
                log.error("The process that runs rounds ended (%d); restarting it", child.wait())
            time.sleep(2)

    threading.Thread(target=supervise, daemon=True).start()
