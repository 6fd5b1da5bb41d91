"""A task's pre-labels as Label Studio results, with a record of what was offered."""

import logging
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from eventscout.data.corpus import LONGEST_TEXT
from eventscout.data.formats.label_studio.regions import Json, read_regions
from ls_backend.domain.config_changes import follow_config
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.domain.meaning import with_present_roles
from ls_backend.domain.prelabels import notes_for, renamed, revised
from ls_backend.domain.queue import UNQUEUED
from ls_backend.domain.records import Offer, Records
from ls_backend.domain.results import write_arguments, write_regions
from ls_backend.services.models import Models
from ls_backend.store.annotations import add_offers
from ls_backend.store.database import StoreError
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import Studio
from ls_backend.studio.texts import Unfetched

log = logging.getLogger(__name__)

TASKS_PER_TURN = 64
"""A bulk request lets annotators' requests in after each batch of this many."""


def answer(
    project: StoredProject | None,
    studio: Studio,
    models: Models,
    xml: str,
    tasks: Sequence[tuple[int | None, Any]],
) -> list[Json]:
    """A prediction for each task, which is given as its id and its data."""
    rest = {"score": UNQUEUED, "model_version": studio.version}
    if project is None:
        return [{"result": [], **rest} for _ in tasks]
    config, keys, texts = (
        parse_config(xml),
        [task or -place for place, (task, _) in enumerate(tasks)],
        {},
    )
    for key, (task, data) in zip(keys, tasks, strict=True):
        try:
            texts[key] = studio.texts.of(config, data)
        except Unfetched as error:
            log.warning(
                "Project %d: task %s gets no pre-labels: %s", project.studio_id, task, error
            )
            texts[key] = ""
    results = pre_label(project, models, xml, texts)
    try:
        record_offers(project, config, texts, {k: r for k, r in results.items() if k > 0})
    except StoreError as error:  # A full disk must not cost annotators their pre-labels.
        log.error("Cannot record what was offered: %s", str(error).splitlines()[0])
    return [{"result": results[key], **rest} for key in keys]


def pre_label(
    project: StoredProject, models: Models, xml: str, texts: Mapping[int, str]
) -> dict[int, list[Json]]:
    """Results by task id. Before the first round they are empty, and that round fills them in."""
    if (served := models.updated(project)) is None:
        return {task: [] for task in texts}
    # A label may have been renamed since the last sync.
    records, now = Records(project.state, project.row.label_config), time.time()
    state, config = records.after(*follow_config(records, xml, (), now)).state, parse_config(xml)
    pipeline, names, tasks, results = served.pipeline, served.names(state), list(texts), {}
    notes = notes_for(pipeline.clusters, state, now)
    for start in range(0, len(tasks), TASKS_PER_TURN):
        turn = tasks[start : start + TASKS_PER_TURN]
        own = [texts[task] if len(texts[task]) <= LONGEST_TEXT else "" for task in turn]
        revisions = [
            partial(revised, task=task, text=text, state=state, names=names)
            for task, text in zip(turn, own, strict=True)
        ]
        with models.lock:
            found = list(pipeline.predict(own, for_annotators=True, revisions=revisions))
        for task, text, events in zip(turn, own, found, strict=True):
            events = [with_present_roles(e, state, config) for e in renamed(events, state, names)]
            results[task] = write_regions(events, text, config, served.number, notes)
            results[task] += write_arguments(events, text, config)
        time.sleep(0)
    return results


def record_offers(
    project: StoredProject,
    config: Config,
    texts: Mapping[int, str],
    results: Mapping[int, list[Json]],
) -> None:
    offers = []
    for task, result in results.items():
        regions = read_regions(result, texts[task], config.control, config.labels)
        events = [region.event.model_dump(exclude_defaults=True) for region in regions]
        number = next((r.round for r in regions if r.round), project.serving or 0)
        offers.append(Offer(task, time.time(), number, events))
    add_offers(project, offers)
