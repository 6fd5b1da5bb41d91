"""Which types an annotation speaks for. An unmarked word is a negative only for those."""

import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from eventscout.data.corpus import NEW_TYPE
from ls_backend.project.tasks import Annotation, Task
from ls_backend.project.workspace import Workspace
from ls_backend.store.tables import SeenType
from ls_backend.studio.config import Config
from ls_backend.studio.schema import added_since


def record_types(workspace: Workspace) -> dict[str, float]:
    """Since when the config has had each type. One that left and returns starts anew."""
    types, project = workspace.config.types, workspace.project.id
    with workspace.backend.store.begin() as session:
        known = {t.name: t for t in session.scalars(select(SeenType).filter_by(project_id=project))}
        since, stated = time.time() if known else 0, added_since(workspace.config)
        # `New type` has a row too, which tells a later read from the first.
        for name in known.keys() - {NEW_TYPE, *types}:
            session.delete(known.pop(name))
        for name in {NEW_TYPE, *types} - known.keys():
            known[name] = SeenType(project_id=project, name=name, since=stated.get(name, since))
            session.add(known[name])
    return {name: known[name].since for name in types}


def types_since(workspace: Workspace) -> dict[str, float]:
    """As `record_types`, without writing. A type that no round has met dates from now."""
    with workspace.backend.store() as session:
        rows = session.scalars(select(SeenType).filter_by(project_id=workspace.project.id))
        since = {row.name: row.since for row in rows}
    otherwise, since = time.time() if since else 0, added_since(workspace.config) | since
    return {name: since.get(name, otherwise) for name in workspace.config.types}


class Completeness:
    """An open label stream has no button for a new label until it is reloaded.

    So an annotator has evidently had a type only from the time that they applied it themselves, or
    if they began working on the project after it was added.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        config: Config,
        since: Mapping[str, float],
        edited_by_us: Collection[tuple[int, str]],
    ) -> None:
        self._since = since
        self._began: dict[int | None, float] = {}
        self._first_used: dict[tuple[int | None, str], float] = {}
        for task in tasks:
            for annotation in task.annotations:
                who, at = annotation.completed_by, annotation.created_at.timestamp()
                opened = at - (annotation.lead_time or 0)
                self._began[who] = min(opened, self._began.get(who, opened))
                for region in annotation.regions(task.text, config):
                    key = who, region.event.type
                    ours = (annotation.id, region.id) in edited_by_us
                    if region.by_hand and not ours and at > since.get(region.event.type, at):
                        self._first_used[key] = min(at, self._first_used.get(key, at))

    def types_of(self, annotation: Annotation) -> set[str]:
        who, at = annotation.completed_by, annotation.created_at.timestamp()
        return {
            name
            for name, since in self._since.items()
            if self._began[who] > since or self._first_used.get((who, name), at + 1) <= at
        }
