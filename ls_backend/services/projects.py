"""Matching Label Studio's projects with ours, and erasing those that it has deleted."""

import logging

from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError
from ls_backend.store.database import Store
from ls_backend.store.erasing import erase_project
from ls_backend.store.projects import StoredProject, add_project, find_project, stored_projects
from ls_backend.studio.client import Studio, StudioError, created_at

log = logging.getLogger(__name__)


def connected_project(store: Store, studio_id: int) -> StoredProject:
    """For a command that is run beside the backend, and needs its files."""
    if (project := find_project(store, studio_id)) is None:
        raise EventscoutError(
            f"Project {studio_id} is not in {store.model_dir}: use the backend's MODEL_DIR, or run "
            f"`eventscout connect {studio_id}`."
        )
    return project


def about_now(project: StoredProject, studio: Studio) -> Json:
    """Label Studio's description of the project, which must still be this one."""
    about = studio.project(project.studio_id)
    if created_at(about) != project.row.created:
        raise EventscoutError(f"Project {about['id']} was deleted, and another has its id.")
    return about


def look_up(store: Store, studio: Studio, studio_id: int) -> StoredProject | None:
    """The project that has this id now, if it is connected. Any other by this id has gone."""
    try:
        about = studio.project(studio_id)
    except StudioError as error:
        if error.status == 404:
            _drop_others(store, studio, studio_id, None)
        raise
    _drop_others(store, studio, studio_id, created_at(about))
    if about["model_version"] != studio.version:
        return None
    project = add_project(store, studio_id, created_at(about))
    organisation = project.row.organisation or _key(studio.organisation())
    project.update(title=about["title"], deleted=False, organisation=organisation)
    return project


def _drop_others(store: Store, studio: Studio, studio_id: int, created: int | None) -> None:
    for project in stored_projects(store, studio_id=studio_id):
        if project.row.created != created:
            project.update(deleted=True)
            if _is_deleted(project, studio):
                with project.lock:
                    erase_project(project)
                log.info("Project %d was deleted in Label Studio, and is erased here", studio_id)


def _is_deleted(project: StoredProject, studio: Studio) -> bool:
    """A project is just as missing for the token of another organisation, or in another Label
    Studio. If we never learnt its organisation, it is taken to be that of the other projects."""
    organisation = studio.organisation()
    if project.row.organisation:
        is_home = project.row.organisation == _key(organisation)
    else:
        others = {own.row.organisation for own in stored_projects(project.store)} - {None}
        is_home = others == {_key(organisation)} and organisation[1] <= project.row.created
    return is_home and not studio.lists_project(project.studio_id, project.row.created)


def _key(organisation: tuple[int, int]) -> str:
    return ".".join(map(str, organisation))
