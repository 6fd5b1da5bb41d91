"""The links between a project and the backend: what each should be, and how to make it so.

`connect` mends the links that are wrong, and `doctor` reports them, from this one list.
"""

import base64
import difflib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from ls_backend.domain.guidelines import with_guidelines
from ls_backend.domain.label_config.edits import (
    with_new_type,
    with_roles,
    with_scores_hidden,
    with_workbench_link,
)
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.label_config.schema import with_schema
from ls_backend.domain.label_config.unread import unread_controls
from ls_backend.settings import Settings
from ls_backend.store.secrets import backend_credentials
from ls_backend.studio.client import Studio, StudioError
from ls_backend.studio.own_server import OwnServer

PROJECT_SETTINGS = (
    ("sampling", "Uncertainty sampling", "The most useful task comes next"),
    ("show_collab_predictions", True, "Annotators see pre-labels"),
    ("evaluate_predictions_automatically", False, "Listing tasks does not pre-label them all"),
    ("min_annotations_to_start_training", 0, "A submit does not force a whole round"),
)


@dataclass(frozen=True)
class Link:
    purpose: str
    change: str | None = None
    """What `mend` would do; None when the link is sound."""
    mend: Callable[[], None] = lambda: None


class Wiring:
    def __init__(
        self,
        settings: Settings,
        project: int,
        labels_tag: str | None = None,
        *,
        roles: bool = False,
        schema: Schema | None = None,
    ) -> None:
        self.roles, self.schema = roles, schema or Schema()
        self.settings, self.project, self.labels_tag = settings, project, labels_tag
        self.studio = Studio(settings)
        self.url = settings.eventscout_backend_url
        self.workbench_url = self.studio.workbench_url(project)
        self.server = OwnServer(self.url, backend_credentials(settings), self.studio.http)

    def links(self) -> list[Link]:
        """In the order in which they must be mended."""
        project = self.studio.project(self.project)
        self.server.check_credentials()
        version = (
            "model_version",
            self.settings.version,
            "Pre-labels and task order come from Eventscout",
        )
        plain = [self._setting(project, *setting) for setting in (*PROJECT_SETTINGS, version)]
        backend = self._backend()
        return [
            backend,
            self._webhook(untried=not backend.change),
            self._config(project),
            self._instructions(project),
            *plain,
        ]

    def unread(self) -> str:
        """A sentence on the controls that are not read. It raises if they hold the types."""
        xml = with_new_type(self.studio.project(self.project)["label_config"], self.labels_tag)
        names = unread_controls(xml)
        return f"Not read, and left as it is: {', '.join(names)}." if names else ""

    def has_roles(self) -> bool:
        xml = self.studio.project(self.project)["label_config"]
        return parse_config(with_schema(with_new_type(xml, self.labels_tag), self.schema)).has_roles

    def mend(self, links: Sequence[Link]) -> None:
        for link in links:
            link.mend()

    def _ours(self) -> Json | None:
        """Listing backends makes Label Studio call each one, so `state` is current."""
        rows = self.studio.call("GET", "ml/", project=self.project)
        ours = [
            row
            for row in rows
            if row["title"] == self.settings.version or row["url"].rstrip("/") == self.url
        ]
        if others := [row for row in rows if row not in ours]:
            raise EventscoutError(
                f"The project already has the ML backend {others[0]['title']!r}, and Label Studio "
                "takes pre-labels from one only: remove it under Settings > Model."
            )
        return ours[0] if ours else None

    def _backend(self) -> Link:
        purpose, row = f"Label Studio reaches the backend at {self.url}", self._ours()
        if row is None:
            return Link(
                purpose, f"Register the backend at {self.url}", partial(self._register, None)
            )
        wanted = {
            "title": self.settings.version,
            "url": self.url,
            "state": "CO",
            "is_interactive": False,
        }
        if all(row[key] == value for key, value in wanted.items()):
            return Link(purpose)
        cause = f" (Label Studio says: {row['error_message']})" if row["error_message"] else ""
        change = f"Renew the backend's title, address and credentials{cause}"
        return Link(purpose, change, partial(self._register, row))

    def _register(self, row: Json | None) -> None:
        fields = {
            "project": self.project,
            "title": self.settings.version,
            "url": self.url,
            "is_interactive": False,
            "auth_method": "BASIC_AUTH",
            "basic_auth_user": self.server.credentials[0],
            "basic_auth_pass": self.server.credentials[1],
        }
        try:
            self.studio.call(*(("PATCH", f"ml/{row['id']}") if row else ("POST", "ml/")), fields)
        except StudioError as error:
            raise self._explain(error) from None
        if row and row["url"].rstrip("/") != self.url:
            for hook in self._hooks(row["url"].rstrip("/")):
                self.studio.call("DELETE", f"webhooks/{hook['id']}/")

    def _hooks(self, url: str) -> list[Json]:
        hooks = self.studio.call("GET", "webhooks/", project=self.project)
        return [h for h in hooks if h["url"] == f"{url}/webhook" and h["project"] == self.project]

    def _webhook(self, *, untried: bool) -> Link:
        """Event webhooks come without the backend's credentials, so a header holds them. They are
        `untried` unless registering the backend has just had Label Studio use them."""
        token = base64.b64encode(":".join(self.server.credentials).encode()).decode()
        wanted = {
            "url": f"{self.url}/webhook",
            "project": self.project,
            "headers": {"Authorization": f"Basic {token}"},
            "is_active": True,
            "send_payload": True,
            "send_for_all_actions": True,
        }

        def mend() -> None:
            if untried:
                self._register(self._ours())
            hooks = self._hooks(self.url)
            request = ("PATCH", f"webhooks/{hooks[0]['id']}/") if hooks else ("POST", "webhooks/")
            try:
                self.studio.call(*request, wanted)
            except StudioError as error:
                raise self._explain(error) from None

        sound = any(wanted.items() <= hook.items() for hook in self._hooks(self.url))
        change = None if sound else "Set up the webhook, with the backend's credentials"
        return Link("New annotations start a round", change, mend)

    def _config(self, project: Json) -> Link:
        # Annotations that are older than a label say nothing of it. With none, it is no latecomer.
        since = 0 if project["model_version"] == self.settings.version else None
        since = int(time.time()) if project["total_annotations_number"] else since

        def wired(xml: str) -> str:
            xml = with_schema(with_new_type(xml, self.labels_tag), self.schema, since)
            xml = with_scores_hidden(with_workbench_link(xml, self.workbench_url))
            return with_roles(xml) if self.roles else xml

        def mend() -> None:
            current = self.studio.project(self.project)["label_config"]
            self.studio.update_project(self.project, label_config=wired(current))

        old = project["label_config"]
        new = wired(old)
        lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
        diff = "".join(f"\n    {line}" for line in lines if not line.startswith("@@"))
        change = f"Add to the labelling config:{diff}" if diff else None
        return Link(
            "The config has the New type label, its naming box and the workbench link", change, mend
        )

    def _instructions(self, project: Json) -> Link:
        def mend() -> None:
            now = self.studio.project(self.project)
            text = with_guidelines(
                now["expert_instruction"] or "",
                parse_config(now["label_config"]),
                self.workbench_url,
            )
            self.studio.update_project(self.project, expert_instruction=text)

        linked = f'"{self.workbench_url}"' in (project["expert_instruction"] or "")
        change = f"Add guidelines, and a link to {self.workbench_url}, to the instructions"
        return Link("The instructions hold the guidelines", None if linked else change, mend)

    def _setting(self, project: Json, key: str, value: object, purpose: str) -> Link:
        change = None if project[key] == value else f"Set {key} to {value!r} (now {project[key]!r})"
        return Link(
            purpose, change, partial(self.studio.update_project, self.project, **{key: value})
        )

    def _explain(self, error: StudioError) -> EventscoutError:
        if "reserved network address" in str(error):
            return EventscoutError(
                f"Label Studio refuses private addresses such as {self.url}: restart it with "
                "USE_DEFAULT_BANNED_SUBNETS=false and a USER_ADDITIONAL_BANNED_SUBNETS that leaves "
                "this one out (docs/connect.md has the list), then connect again."
            )
        if "valid URL" in str(error):
            return EventscoutError(
                f"Label Studio takes no webhook to {self.url}: give EVENTSCOUT_BACKEND_URL an IP "
                "address, or a host name with a dot in it."
            )
        if "valid ML backend" in str(error) and "401" in str(error):
            return self.server.refusal
        if "health check failed" in str(error):
            return EventscoutError(
                f"Label Studio cannot reach {self.url}: run `eventscout serve`, and set "
                "EVENTSCOUT_BACKEND_URL to its address as seen from Label Studio's "
                "machine or container."
            )
        return error
