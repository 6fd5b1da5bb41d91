"""The queue behind the label stream: the tasks that have a stored prediction.

Label Studio serves the one with the lowest score. If all of them are open on other people's
screens, it says that no task is left, and does not turn to the rest. So the queue must never run
dry. No prediction is ever deleted: that fails the Submit of whoever has it open.
"""

from collections.abc import Mapping, Sequence

SPARE = 30
"""Tasks to keep queued, beyond those that people may have open."""
LEAST_NEW = 3
"""The best few tasks always join, unless the queue has grown to twice its length."""
RANKED = 12
"""Tasks past this place share one score, which saves rewriting them for their order alone."""
WAITING, UNQUEUED = 0.5, 1.0


def plan_scores(
    order: Sequence[int], stored: Mapping[int, float | None], length: int
) -> dict[int, float]:
    """The score that each task's prediction should have, most urgent first."""
    queued = {task for task, score in stored.items() if score is not None and score < UNQUEUED}
    room = length - len(queued)
    best = order[:LEAST_NEW] if len(queued) < 2 * length else ()
    queued |= {*best, *[task for task in order if task not in queued][: max(room, 0)]}
    ranked = [task for task in order if task in queued][:RANKED]
    scores = {task: (place + 1) / 100 for place, task in enumerate(ranked)}
    scores |= dict.fromkeys(sorted(queued - set(ranked)), WAITING)
    return scores | dict.fromkeys(sorted(stored.keys() - queued), UNQUEUED)
