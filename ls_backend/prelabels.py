"""A task's pre-labels as Label Studio results, with a record of what was offered."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Event
from ls_backend.backend import Backend
from ls_backend.store.tables import IN_FORCE, Action, Offer, Project, SeenType, Verdict
from ls_backend.studio.config import LONGEST_TEXT, Config
from ls_backend.studio.regions import Json, read_regions, write_regions
from ls_backend.studio.roles import write_arguments
from ls_backend.studio.texts import Unfetched
from ls_backend.teaching.verdicts import overlay, verdicts_by_task

log = logging.getLogger(__name__)

RELOAD_HINT_SECONDS = 86400
TASKS_PER_TURN = 64
"""A bulk request lets annotators' requests in after each batch of this many."""


def answer(
    backend: Backend, project: Project, config: Config, tasks: Sequence[tuple[int | None, Any]]
) -> list[list[Json]]:
    """What Label Studio gets for each task, which is given as its id and its data."""
    keys, texts = [task or -place for place, (task, _) in enumerate(tasks)], {}
    for key, (task, data) in zip(keys, tasks, strict=True):
        try:
            texts[key] = backend.texts.of(config, data)
        except Unfetched as error:
            log.warning(
                "Project %d: task %s gets no pre-labels: %s", project.studio_id, task, error
            )
            texts[key] = ""
    results = pre_label(backend, project, config, texts)
    try:
        record_offers(backend, project, config, texts, {k: r for k, r in results.items() if k > 0})
    except SQLAlchemyError as error:  # A full disk must not cost annotators their pre-labels.
        log.error("Cannot record what was offered: %s", str(error).splitlines()[0])
    return [results[key] for key in keys]


def pre_label(
    backend: Backend, project: Project, config: Config, texts: Mapping[int, str]
) -> dict[int, list[Json]]:
    """Results by task id. Before the first round they are empty, and that round fills them in."""
    if (served := backend.served(project)) is None:
        return {task: [] for task in texts}
    pipeline, tasks = served.pipeline, list(texts)
    notes: dict[int | str, list[str]] = {c.id: _summary(c) for c in pipeline.clusters if c.shown}
    with backend.store() as session:
        recent = SeenType.since > time.time() - RELOAD_HINT_SECONDS
        for name in session.scalars(
            select(SeenType.name).filter_by(project_id=project.id).where(recent)
        ):
            notes[name] = [f"{name} is a new label. If it has no button yet, reload the page."]
        # The published round may be older than a dismissal.
        dismissals = select(Action.cluster).filter_by(project_id=project.id, kind="dismiss")
        dismissed = set(session.scalars(dismissals.where(Action.state.in_(IN_FORCE))))
    verdicts, results = verdicts_by_task(backend, project, texts, confirmed_only=True), {}
    for start in range(0, len(tasks), TASKS_PER_TURN):
        turn = tasks[start : start + TASKS_PER_TURN]
        own = [texts[task] if len(texts[task]) <= LONGEST_TEXT else "" for task in turn]
        revisions = [
            partial(_revised, text=text, verdicts=verdicts.get(task, ()), dismissed=dismissed)
            for task, text in zip(turn, own, strict=True)
        ]
        with backend.model_lock:
            events = list(pipeline.predict(own, for_annotators=True, revisions=revisions))
        for task, text, found in zip(turn, own, events, strict=True):
            results[task] = write_regions(found, text, config, served.number, notes)
            results[task] += write_arguments(found, text, config)
        time.sleep(0)
    return results


def _revised(
    events: list[Event],
    *,
    text: str,
    verdicts: Sequence[Verdict],
    dismissed: Collection[int | None],
) -> list[Event]:
    return overlay([event for event in events if event.cluster not in dismissed], text, verdicts)


def record_offers(
    backend: Backend,
    project: Project,
    config: Config,
    texts: Mapping[int, str],
    results: Mapping[int, list[Json]],
) -> None:
    with backend.store.begin() as session:
        for task, result in results.items():
            regions = read_regions(result, texts[task], config.control, config.labels)
            events = [region.event.model_dump(exclude_defaults=True) for region in regions]
            number = next((r.round for r in regions if r.round), project.published or 0)
            session.add(Offer(project_id=project.id, task=task, round=number, events=events))


def _summary(cluster: Cluster) -> list[str]:
    triggers = ", ".join(list(cluster.triggers)[:6])
    return [
        f"Cluster {cluster.id} ({cluster.size} mentions)\nSuggested name: "
        f"{cluster.name}\n{triggers}"
    ]
