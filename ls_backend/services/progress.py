"""Stopping a job part of the way."""

from collections.abc import Callable

from eventscout.hooks import StageProgress


class Cancelled(Exception):
    pass


def stoppable(progress: StageProgress, should_stop: Callable[[], bool]) -> StageProgress:
    """For work that can be dropped at any point. Reading and publishing cannot."""

    def report(stage: str, done: int, total: int) -> None:
        progress(stage, done, total)
        if should_stop():
            raise Cancelled

    return report
