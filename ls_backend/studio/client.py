"""Label Studio's API, as plain JSON, with failures put in words that name the fix."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from typing import Any

import httpx
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.client_wrapper import SyncClientWrapper

from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError
from ls_backend.settings import Settings
from ls_backend.studio.texts import Texts

PAGE = 500
MOST_WAITS, LONGEST_WAIT_SECONDS = 3, 60


class StudioError(EventscoutError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def may_pass(error: Exception) -> bool:
    """Whether trying again may help. It does not where the user must mend something."""
    if isinstance(error, StudioError):
        return (error.status or 500) >= 500 or error.status == 429
    return not isinstance(error, EventscoutError)


class Studio:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.url, self.version = (
            settings,
            settings.label_studio_url,
            settings.version,
        )
        self._last_answer = time.time()
        # A proxy from the environment has no business with a token that stays on this machine.
        self.http = httpx.Client(
            timeout=120,
            mounts={"all://localhost": None, "all://127.0.0.1": None, "all://[::1]": None},
        )
        self.texts = Texts(settings, self.http, self.headers)

    @cached_property
    def _signer(self) -> SyncClientWrapper:
        """The SDK's whole client takes over a second to import."""
        return SyncClientWrapper(
            base_url=self.url + "/", api_key=self.token(), httpx_client=self.http
        )

    def token(self) -> str:
        if (secret := self._settings.label_studio_api_key) is None:
            raise EventscoutError(
                "Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings page."
            )
        key = secret.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise EventscoutError("LABEL_STUDIO_API_KEY holds stray characters: copy it again.")
        return key

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """The SDK signs the request, with either kind of token. Its typed models are not used:
        they rewrite results, which must go back exactly as they came."""
        with self._errors(f"{method} /api/{path}"):
            send = partial(
                self.http.request, method, f"{self.url}/api/{path}", json=body, params=query
            )
            if (response := send(headers=self.headers())).status_code == 401:
                vars(self).pop("_signer", None)  # Its access token may have expired on the way.
                response = send(headers=self.headers())
            for _ in range(MOST_WAITS):
                if response.status_code == 429:
                    wait = response.headers.get("retry-after", "")
                    time.sleep(min(int(wait), LONGEST_WAIT_SECONDS) if wait.isdecimal() else 5)
                    response = send(headers=self.headers())
            if "date" in response.headers:
                self._last_answer = parsedate_to_datetime(response.headers["date"]).timestamp()
            if not response.is_success:
                raise ApiError(status_code=response.status_code, body=_detail(response))
            return response.json() if response.content else None

    def headers(self) -> dict[str, str]:
        with self._errors("accept the token"):
            return self._signer.get_headers()

    def now(self) -> float:
        """The time by Label Studio's clock, at its last answer."""
        return self._last_answer

    def project(self, project: int) -> Json:
        try:
            found: Json = self.call("GET", f"projects/{project}/")
        except StudioError as error:
            if error.status != 404:
                raise
            raise StudioError(
                f"Label Studio at {self.url} has no project {project}: "
                "the id is the number in the project's address.",
                404,
            ) from None
        return found

    def lists_project(self, project: int, created: int) -> bool:
        rows = self.call("GET", "projects/", ids=project, include="id,created_at")["results"]
        return any((row["id"], created_at(row)) == (project, created) for row in rows)

    def organisation(self) -> tuple[int, int]:
        """The id and time of creation of the one whose projects the token sees."""
        number = self.call("GET", "current-user/whoami")["active_organization"]
        return number, created_at(self.call("GET", f"organizations/{number}"))

    def workbench_url(self, project: int) -> str:
        return f"{self._settings.public_url}/workbench/{project}/"

    def people(self) -> dict[int, str]:
        users = self.call("GET", "users/")
        return {u["id"]: f"{u['first_name']} {u['last_name']}".strip() or u["email"] for u in users}

    def import_tasks(self, project: int, tasks: Sequence[Json]) -> None:
        """Label Studio Enterprise imports in the background, so we wait for the outcome."""
        number = self.call("POST", f"projects/{project}/import", tasks).get("import")
        for _ in range(3600) if number else ():
            about = self.call("GET", f"projects/{project}/imports/{number}/")
            if about["status"] == "completed":
                return
            if about["status"] == "failed":
                raise StudioError(f"Label Studio could not import the tasks: {about['error']}", 400)
            time.sleep(1)
        if number:
            raise StudioError("Label Studio has not finished the import in an hour.", 400)

    def update_project(self, project: int, **fields: Any) -> None:
        self.call("PATCH", f"projects/{project}/", fields)

    def tasks(
        self, project: int, include: str, *filters: Json, among: Sequence[int] = ()
    ) -> Iterator[Json]:
        """Pages go by id and not by number, so tasks that change meanwhile shift nothing."""
        last = 0
        while True:
            items = [*filters, where("id", "greater", last)]
            query = {"filters": {"conjunction": "and", "items": items}, "ordering": ["tasks:id"]}
            if among:
                query["selectedItems"] = {"all": False, "included": among}
            nested = "annotations" in include.split(",") or "predictions" in include.split(",")
            answer = self.call(
                "GET",
                "tasks/",
                project=project,
                page_size=PAGE,
                fields="all" if nested else "task_only",
                include=include,
                resolve_uri=False,
                query=json.dumps(query),
            )
            yield from (page := answer["tasks"])
            if len(page) >= answer["total"] or not page:  # Label Studio may cap a page's size.
                return
            last = page[-1]["id"]

    @contextmanager
    def _errors(self, doing: str) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError:
            raise StudioError(
                f"{self.url} does not answer as Label Studio's API: set LABEL_STUDIO_URL to the "
                "address of its home page, without a project's path."
            ) from None
        except httpx.HTTPError as error:
            raise StudioError(
                f"Cannot reach Label Studio at {self.url} ({type(error).__name__}): "
                "start it, or set LABEL_STUDIO_URL."
            ) from None
        except ApiError as error:
            detail = error.body.get("detail") if isinstance(error.body, dict) else error.body
            if error.status_code == 401:
                message = (
                    f"Label Studio refused the token ({detail}): set LABEL_STUDIO_API_KEY to a "
                    "current one from its Account & Settings page."
                )
            else:
                message = f"Label Studio would not {doing} ({error.status_code}): {detail}"
            raise StudioError(message, error.status_code) from None


def created_at(about: Json) -> int:
    return int(datetime.fromisoformat(about["created_at"]).timestamp())


def where(column: str, operator: str, value: object, kind: str = "Number") -> Json:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def _detail(response: httpx.Response) -> str:
    if "json" not in response.headers.get("content-type", ""):
        return response.reason_phrase
    body = response.json()
    detail = body.get("validation_errors") or body.get("detail") if isinstance(body, dict) else body
    return " ".join(str(detail).split())[:400]
