"""Handing jobs to RQ workers. An entry holds a job's number and nothing else."""

import hashlib
import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from ls_backend.settings import Settings
from ls_backend.store.secrets import stored_secret

log = logging.getLogger("ls_backend.workers")

PRESENCE_SECONDS = 10
CLAIM_SECONDS = 2
"""An entry that has left its queue, and whose job has not started after this long, is lost.
It is also how often one more worker is asked to help with a survey."""


class Line:
    """One kind's queue. Its name derives from the model folder and the kind of store, so that only
    workers which share those listen to it, even on a Redis that serves others."""

    def __init__(self, settings: Settings, kind: str, *, patience: float | None = 3) -> None:
        assert settings.redis_url
        shared = stored_secret(settings.model_dir, "queue"), bool(settings.database_url)
        mark = hashlib.sha256(repr(shared).encode()).hexdigest()[:8]
        self.kind, self.name = kind, f"eventscout-{kind}-{mark}"
        self.redis = Redis.from_url(
            settings.redis_url.get_secret_value(), socket_connect_timeout=3, socket_timeout=patience
        )
        self._queue = Queue(self.name, self.redis, serializer=JSONSerializer)
        self._last_seen: dict[int, float] = {}

    def offer(self, due: Sequence[int]) -> str | None:
        """Make sure that each job has an entry. Says why none can start, if that is so."""
        try:
            now, queued = time.monotonic(), self._queue.job_ids if due else []
            self._last_seen = {job: at for job, at in self._last_seen.items() if job in due}
            for job in due:
                if not any(entry.startswith(f"job{job}-") for entry in queued):
                    if now - self._last_seen.get(job, -CLAIM_SECONDS) < CLAIM_SECONDS:
                        continue
                    # RQ's default timeout would stop any round of more than three minutes.
                    self._queue.enqueue_call(
                        "eventscout.job",
                        (job,),
                        job_id=f"job{job}-{uuid.uuid4().hex}",
                        timeout=-1,
                        result_ttl=0,
                        failure_ttl=60,
                    )
                self._last_seen[job] = now
            if self.redis.exists(f"{self.name}:present"):
                return None
        except RedisError as error:
            return f"Cannot reach Redis ({type(error).__name__}): start it, or mend REDIS_URL."
        return (
            f"No worker is listening for {self.kind} jobs: run `eventscout worker` with this "
            "backend's REDIS_URL, DATABASE_URL and MODEL_DIR."
        )

    def stay_present(self) -> None:
        """RQ's own register keeps a killed worker for minutes, and drops one that is busy."""
        while True:
            with suppress(RedisError):
                self.redis.set(f"{self.name}:present", 1, ex=PRESENCE_SECONDS)
            time.sleep(PRESENCE_SECONDS / 5)


def work(settings: Settings, kind: str, run: Callable[[int], None], *, once: bool) -> None:
    class Entry(Job):
        """RQ would import and call whatever function, and callbacks, an entry names."""

        @property
        def func(self) -> Callable[[int], None]:
            return run

        def restore(self, raw_data: Any) -> Any:
            hooks = (b"callback", b"webhook")
            return super().restore(
                {k: v for k, v in raw_data.items() if not any(h in k for h in hooks)}
            )

    class Worker(SimpleWorker):
        """It does not fork, and so keeps its encoder and its CUDA context."""

        max_connection_wait_time = 4

        def _install_signal_handlers(self) -> None:
            """A signal ends it at once. Its job is then run again, from any checkpoint."""

    threading.Thread(target=Line(settings, kind).stay_present, daemon=True).start()
    while True:
        line = Line(settings, kind, patience=None)
        try:
            worker = Worker(
                [line.name],
                connection=line.redis,
                serializer=JSONSerializer,
                job_class=Entry,
                worker_ttl=45,
            )
            if worker.work(logging_level="WARNING", max_jobs=1 if once else None) and once:
                return
        except RedisError as error:
            log.error("Cannot reach Redis (%s); trying again", type(error).__name__)
        time.sleep(2)
