import stat

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ls_backend.credentials import stored_secret
from ls_backend.jobs import queue
from ls_backend.store.database import open_store
from ls_backend.store.tables import Base


def test_the_migrations_build_the_schema(tmp_path):
    with open_store(tmp_path)() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        )


def test_one_job_runs_and_one_waits_for_each_project(tmp_path):
    store = open_store(tmp_path)
    queue.request_round(store, 1, delay=0)
    running = queue.claim_next(store)
    for project in (1, 1, 2):
        queue.request_round(store, project, delay=0)
    assert queue.claim_next(store).studio_id == 2
    assert queue.claim_next(store) is None
    queue.finish(store, running, "Done.")
    assert queue.claim_next(store).studio_id == 1


def test_a_job_cut_short_by_a_restart_is_queued_again(tmp_path):
    store = open_store(tmp_path)
    queue.request_round(store, 1, forced=True, delay=0)
    queue.claim_next(store)
    queue.requeue_interrupted(open_store(tmp_path))
    jobs = queue.jobs_of(store, 1)
    assert (set(jobs), jobs["waiting"].forced) == ({"waiting", "last"}, True)


def test_a_secret_is_made_once_and_is_private(tmp_path):
    assert (
        stored_secret(tmp_path, "a") == stored_secret(tmp_path, "a") != stored_secret(tmp_path, "b")
    )
    assert stat.S_IMODE((tmp_path / "secrets" / "a").stat().st_mode) == 0o600
