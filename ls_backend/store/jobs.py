"""The job table: for each project and kind, one job running and one waiting at most.

It is the truth whoever runs the jobs. Redis only says which to take next.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import aliased

from ls_backend.store.database import Store
from ls_backend.store.tables import Job

ROUND, FINETUNE = KINDS = "round", "finetune"
GATHER_SECONDS = 1.0
"""How long a job waits for the rest of a burst."""
LONGEST_RETRY_SECONDS = 60
MOST_FINETUNE_RETRIES = 3


def request_round(
    store: Store,
    studio_id: int,
    *,
    kind: str = ROUND,
    forced: bool = False,
    delay: float = GATHER_SECONDS,
    failures: int = 0,
) -> None:
    """Queue a job, or merge into the one that is waiting."""
    due, which = time.time() + delay, {"studio_id": studio_id, "kind": kind, "slot": "waiting"}
    waiting = update(Job).filter_by(**which)
    with store.sessions() as session:
        job = session.scalar(select(Job).filter_by(**which))
        if job and job.due_at <= due and job.forced >= forced and not job.cancelled:
            return
    # An integrity error means that another request has just queued the job, so merge into that.
    for _ in range(2):
        with suppress(IntegrityError), store.sessions.begin() as session:
            session.execute(waiting.where(Job.due_at > due).values(due_at=due))
            merge = waiting.values(forced=Job.forced | forced, cancelled=False)
            if not session.scalar(merge.returning(Job.id)):
                session.add(Job(**which, forced=forced, due_at=due, failures=failures))
                session.flush()
            return


def due_jobs(store: Store, kind: str) -> Sequence[int]:
    """Those that can start now, the longest waiting first."""
    other = aliased(Job)
    busy = select(other.studio_id).filter_by(kind=kind, slot="running")
    due = select(Job.id).filter_by(kind=kind, slot="waiting").where(Job.due_at <= time.time())
    with store.sessions() as session:
        return session.scalars(due.where(Job.studio_id.not_in(busy)).order_by(Job.due_at)).all()


def claim(store: Store, job_id: int, kind: str) -> Job | None:
    """Start the job, unless somebody has, or its project has another running."""
    change = update(Job).filter_by(id=job_id, kind=kind, slot="waiting")
    with suppress(IntegrityError), store.sessions.begin() as session:
        return session.scalar(change.values(slot="running", stage="starting").returning(Job))
    return None


def report(store: Store, job: Job, **progress: object) -> bool | None:
    """Renew the job. Whether somebody has cancelled it; None if it was given up for lost."""
    change = update(Job).filter_by(id=job.id, slot="running")
    with store.sessions.begin() as session:
        return session.scalar(
            change.values(updated_at=time.time(), **progress).returning(Job.cancelled)
        )


def cancel_round(store: Store, studio_id: int, *, kind: str = ROUND, waiting_too: bool) -> None:
    """A cancelled round trains nothing, but still carries out decisions and publishes."""
    ours = Job.studio_id == studio_id, Job.kind == kind
    with store.sessions.begin() as session:
        if kind == FINETUNE:
            session.execute(delete(Job).where(*ours, Job.slot == "waiting"))
        slots = Job.slot.in_(("running", "waiting") if waiting_too else ("running",))
        session.execute(update(Job).where(*ours, slots).values(cancelled=True, forced=False))


def finish(
    store: Store, job: Job, outcome: str, *, failed: bool = False, retry: bool = False
) -> None:
    if (cancelled := report(store, job)) is None:
        return
    if retry and (job.kind == ROUND or (not cancelled and job.failures < MOST_FINETUNE_RETRIES)):
        outcome += " It will be tried again."
        delay = min(LONGEST_RETRY_SECONDS, 2 * 2 ** min(job.failures, 9))
        request_round(
            store,
            job.studio_id,
            kind=job.kind,
            forced=job.forced,
            delay=delay,
            failures=job.failures + 1,
        )
    with store.sessions.begin() as session:
        session.execute(delete(Job).filter_by(studio_id=job.studio_id, kind=job.kind, slot="last"))
        values = {"slot": "last", "outcome": outcome, "failed": failed}
        session.execute(update(Job).filter_by(id=job.id).values(values))


def give_up(store: Store, job: Job) -> None:
    """For a job whose process is gone."""
    outcome = "The round was interrupted, by a restart or for lack of memory."
    finish(store, job, outcome, failed=True, retry=True)


def all_jobs(store: Store) -> Sequence[Job]:
    with store.sessions() as session:
        return session.scalars(select(Job)).all()


def jobs_of(store: Store, studio_id: int, kind: str = ROUND) -> dict[str, Job]:
    with store.sessions() as session:
        jobs = session.scalars(select(Job).filter_by(studio_id=studio_id, kind=kind))
        return {job.slot: job for job in jobs}
