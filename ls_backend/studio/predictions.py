"""The predictions that Label Studio stores, which make up the label stream's queue."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from eventscout.data.formats.label_studio.regions import Json
from ls_backend.domain.queue import SPARE
from ls_backend.studio.client import Studio, StudioError, where

LOCK_SECONDS = 86400
"""Label Studio keeps a task for whoever opened it this long, even if they have left."""
UNSUBMITTED = (where("total_annotations", "equal", 0),)
HALF_DONE = (
    where("total_annotations", "greater", 0),
    where("completed_at", "empty", True, "Datetime"),
)
"""Submitted, and waiting for another annotator."""
UNTOUCHED = *UNSUBMITTED, where("cancelled_annotations", "equal", 0)


class Stored(NamedTuple):
    """Our predictions on a task. Two loads at once can make two."""

    predictions: list[Json]
    is_set_aside: bool
    """Skipped or postponed. It is closed to some people, so the queue cannot count on it."""


def queue_length(studio: Studio) -> int:
    """No API shows locks. But a person has one task open, and opening it counts as activity."""
    times = (user.get("last_activity") for user in studio.call("GET", "users/"))
    ages = (studio.now() - datetime.fromisoformat(own).timestamp() for own in times if own)
    return SPARE + sum(age < LOCK_SECONDS for age in ages)


def stored_predictions(
    studio: Studio, project: int, which: Sequence[Json] = UNSUBMITTED
) -> dict[int, Stored]:
    include = "id,predictions,result,score,model_version,cancelled_annotations,draft_exists"
    return {
        task["id"]: Stored(ours, bool(task["cancelled_annotations"] or task["draft_exists"]))
        for task in studio.tasks(project, include, where("total_predictions", "greater", 0), *which)
        if (ours := [own for own in task["predictions"] if own["model_version"] == studio.version])
    }


def add_predictions(
    studio: Studio, project: int, results: Mapping[int, list[Json]], scores: Mapping[int, float]
) -> None:
    """One at a time, since a bulk import rewrites every task of the project. The caller holds the
    queue lock, but Label Studio stores a prediction by itself for any task that is opened."""
    for task in untouched_among(studio, project, list(results), "id,predictions,model_version"):
        if all(own["model_version"] != studio.version for own in task["predictions"]):
            row = {"task": task["id"], "result": results[task["id"]], "score": scores[task["id"]]}
            studio.call("POST", "predictions/", row | {"model_version": studio.version})


def rewrite_prediction(studio: Studio, task: int, prediction: Json, **fields: object) -> None:
    """Where Label Studio validates predictions, it wants the task even in a partial update."""
    try:
        studio.call("PATCH", f"predictions/{prediction['id']}/", {"task": task, **fields})
    except StudioError as error:
        if error.status != 404:
            raise


def untouched_among(studio: Studio, project: int, tasks: Sequence[int], include: str) -> list[Json]:
    """Those that nobody has submitted or skipped by now, in the same order."""
    found = studio.tasks(project, include, *UNTOUCHED, among=tasks) if tasks else ()
    return sorted(found, key=lambda task: tasks.index(task["id"]))
