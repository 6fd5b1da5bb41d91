"""An update: learning what was just submitted, in about a second, without waiting for a round."""

import random
from dataclasses import replace

from eventscout.training.update import update
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.meaning import meaning_of
from ls_backend.domain.starts import starts_of
from ls_backend.domain.tasks import Task
from ls_backend.services.models import Models
from ls_backend.services.publishing import refresh_queue
from ls_backend.store.annotations import offers_of, records_of
from ls_backend.store.projects import StoredProject
from ls_backend.store.rounds import last_round
from ls_backend.studio.client import Studio
from ls_backend.studio.tasks import fetch_tasks

REHEARSED = 300


def update_model(
    project: StoredProject, studio: Studio, models: Models, tasks: dict[int, Task | None]
) -> None:
    """`tasks` were saved since the last round, newest first. Those that are None are read here."""
    number, served = last_round(project), models.served(project)
    if served is None or project.hold:
        return
    config = parse_config(project.row.label_config)
    unread = [key for key, task in tasks.items() if task is None]
    tasks |= {own.id: own for own in fetch_tasks(studio, project.studio_id, config, among=unread)}
    others = sorted(project.mirror.annotated() - tasks.keys())
    drawn = project.mirror.tasks(random.Random(number).sample(others, min(len(others), REHEARSED)))
    read = [task for task in (*tasks.values(), *drawn) if task and task.is_readable]
    records = records_of(project, [own.id for task in read for own in task.annotations])
    records = replace(records, starts=starts_of(read, records, offers_of(project, list(tasks))))
    # After a change of the types, a round is on its way.
    if served.names(records.state) != {name: name for name in records.state.types}:
        return
    documents = [d for task in read if (d := meaning_of(task, records).document).is_annotated]
    recent, earlier = (
        [d for d in documents if (d.id in tasks) == is_new] for is_new in (True, False)
    )
    pipeline = update(served.pipeline, recent, earlier)
    with project.decision_lock:
        project.reload()
        if (last_round(project), project.serving) != (number, served.number) or project.hold:
            return
        models.keep_update(project, pipeline)
    refresh_queue(project, studio, models)
