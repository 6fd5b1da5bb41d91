"""At most one running and one waiting job a project. The table's unique key enforces it."""

import time
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError

from ls_backend.store.database import Store
from ls_backend.store.tables import Job, Json

GATHER_SECONDS = 1.5
"""How long a job waits for the rest of a burst."""
LONGEST_RETRY_SECONDS = 300


def request_round(
    store: Store,
    studio_id: int,
    *,
    forced: bool = False,
    delay: float = GATHER_SECONDS,
    failures: int = 0,
) -> None:
    """Queue a job, or merge into the one that is waiting."""
    due = time.time() + delay
    waiting = update(Job).filter_by(studio_id=studio_id, slot="waiting")
    with store() as session:
        job = session.scalar(select(Job).filter_by(studio_id=studio_id, slot="waiting"))
        if job and job.due_at <= due and job.forced >= forced and not job.cancelled:
            return
    # An integrity error means that another request has just queued the job.
    with suppress(IntegrityError), store.begin() as session:
        session.execute(waiting.where(Job.due_at > due).values(due_at=due))
        if not session.scalar(
            waiting.values(forced=Job.forced | forced, cancelled=False).returning(Job.id)
        ):
            session.add(
                Job(
                    studio_id=studio_id,
                    slot="waiting",
                    forced=forced,
                    due_at=due,
                    failures=failures,
                )
            )


def claim_next(store: Store) -> Job | None:
    """Start the job that has waited longest, among projects with none running."""
    busy = select(Job.studio_id).filter_by(slot="running")
    due = select(Job.id).filter_by(slot="waiting").where(Job.due_at <= time.time())
    with store.begin() as session:
        found = session.scalar(due.where(Job.studio_id.not_in(busy)).order_by(Job.due_at).limit(1))
        if found is None:
            return None
        claim = (
            update(Job).filter_by(id=found, slot="waiting").values(slot="running", stage="starting")
        )
        return session.scalar(claim.returning(Job))


def report_progress(store: Store, job: Job, stage: str, done: int, total: int) -> bool:
    """Whether somebody has cancelled the job."""
    with store.begin() as session:
        change = update(Job).filter_by(id=job.id).values(stage=stage, done=done, total=total)
        return bool(session.scalar(change.returning(Job.cancelled)))


def cancel_round(store: Store, studio_id: int, *, waiting_too: bool) -> None:
    """A cancelled job trains nothing, but still carries out decisions and refreshes pre-labels."""
    slots = ("running", "waiting") if waiting_too else ("running",)
    with store.begin() as session:
        jobs = update(Job).filter_by(studio_id=studio_id).where(Job.slot.in_(slots))
        session.execute(jobs.values(cancelled=True, forced=False))


def finish(
    store: Store, job: Job, outcome: str, *, failed: bool = False, retry: bool = False
) -> None:
    if retry:
        delay = min(LONGEST_RETRY_SECONDS, 2 * 3 ** min(job.failures, 9))
        request_round(
            store, job.studio_id, forced=job.forced, delay=delay, failures=job.failures + 1
        )
    with store.begin() as session:
        session.execute(delete(Job).filter_by(studio_id=job.studio_id, slot="last"))
        values = {"slot": "last", "outcome": outcome, "failed": failed}
        session.execute(update(Job).filter_by(id=job.id).values(values))


def requeue_interrupted(store: Store) -> None:
    """For when no process is running jobs, though the table says that one is."""
    with store() as session:
        interrupted = session.scalars(select(Job).filter_by(slot="running")).all()
    for job in interrupted:
        finish(
            store,
            job,
            "The round was interrupted, by a restart or for lack of memory, and will run again.",
            failed=True,
            retry=True,
        )


def jobs_of(store: Store, studio_id: int) -> dict[str, Job]:
    with store() as session:
        return {
            job.slot: job for job in session.scalars(select(Job).filter_by(studio_id=studio_id))
        }


def status_of(store: Store, studio_id: int) -> Json:
    jobs = jobs_of(store, studio_id)
    running, last = jobs.get("running"), jobs.get("last")
    return {
        "waiting": "waiting" in jobs,
        "running": running
        and {"stage": running.stage, "done": running.done, "total": running.total},
        "last": last and {"outcome": last.outcome, "failed": last.failed},
    }
