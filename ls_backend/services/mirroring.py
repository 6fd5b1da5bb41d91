"""Bringing our copy of a project's tasks up to date."""

import random
from datetime import UTC, datetime
from itertools import islice

from eventscout.data.formats.label_studio.regions import Json
from eventscout.hooks import Progress
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.services.projects import about_now
from ls_backend.store.erasing import erase_texts
from ls_backend.store.mirror import Mirror
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import PAGE, Studio, where
from ls_backend.studio.tasks import ANNOTATED, fetch_tasks, with_text

OVERLAP_SECONDS = 60
"""A write that began before our last read may have been committed after it."""
RETRIES = 2


def refresh_mirror(
    project: StoredProject,
    studio: Studio,
    progress: Progress = lambda *_: None,
    *,
    thorough: bool = False,
) -> str:
    """Gives the labelling config. `thorough` rereads every annotation, since a bulk rename moves
    no date. The caller holds the project's lock."""
    about, mirror = about_now(project, studio), project.mirror
    config, last = parse_config(about["label_config"]), mirror.bookmark

    def copy(*filters: Json) -> None:
        tasks, done = fetch_tasks(studio, project.studio_id, config, *filters), 0
        while page := list(islice(tasks, PAGE)):
            old = mirror.texts(task.id for task in page if last.get("source") == source)
            if edited := {t.id: old[t.id] for t in page if old.get(t.id) and old[t.id] != t.text}:
                erase_texts(project, edited, deleted=False)
            mirror.put(page)
            progress(done := done + len(page), about["task_number"])

    source = [
        config.field,
        config.surface,
        *map(config.options.get, ("valuetype", "textkey", "inline")),
    ]
    bookmark = {"source": source, "labels": config.labels, "read_at": studio.now()}
    if config.by_url:
        _fetch_again(mirror, studio, config)
    if last.get("source") != source:
        copy()
    else:
        since = datetime.fromtimestamp(last["read_at"] - OVERLAP_SECONDS, UTC)
        copy(where("updated_at", "greater", f"{since:%Y-%m-%dT%H:%M:%S.%fZ}", "Datetime"))
        if thorough or not last["labels"].items() <= config.labels.items():
            copy(ANNOTATED)
    if len(ours := mirror.ids()) != about["task_number"]:
        theirs = {task["id"] for task in studio.tasks(project.studio_id, "id")}
        # A list that falls short of the project's own count proves no deletion.
        if ours - theirs and len(theirs) >= min(
            about["task_number"], about_now(project, studio)["task_number"]
        ):
            erase_texts(project, mirror.texts(ours - theirs), deleted=True)
            copy(ANNOTATED)  # Removing duplicates moves their annotations, and no date.
        if theirs - ours:  # A long import can commit them after we have read.
            copy(where("id", "greater", min(theirs - ours) - 1))
    mirror.bookmark = bookmark
    return about["label_config"]


def _fetch_again(mirror: Mirror, studio: Studio, config: Config) -> None:
    """Texts by URL, in a random order, until a few have failed."""
    waiting, failed = mirror.without_text(), 0
    for task in random.sample(waiting, len(waiting)):
        if task.unfetched and failed < RETRIES:
            mirror.put([with_text(task, studio, config, task.unfetched[1])])
            failed += bool(task.unfetched)
