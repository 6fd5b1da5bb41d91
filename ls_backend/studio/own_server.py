"""Calling our own server, as Label Studio would."""

import time
from collections.abc import Callable
from contextlib import suppress

import httpx

from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError


class OwnServer:
    def __init__(self, url: str, credentials: tuple[str, str], http: httpx.Client) -> None:
        """`http` keeps loopback away from any proxy, and holds no token itself."""
        self.url, self.credentials, self._http = url, credentials, http
        self.refusal = EventscoutError(
            f"The backend at {url} refuses these credentials: use the same MODEL_DIR, "
            "or BASIC_AUTH_USER and BASIC_AUTH_PASS, as `eventscout serve`."
        )

    def check_credentials(self) -> None:
        with suppress(httpx.HTTPError):  # Perhaps only Label Studio can reach it.
            self._request("GET", "/versions")

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        try:
            response = self._request(method, path, body)
        except httpx.HTTPError as error:
            raise EventscoutError(
                f"No backend answers at {self.url}: run `eventscout serve`, or set "
                "EVENTSCOUT_BACKEND_URL."
            ) from error
        if not response.is_success:
            raise EventscoutError(f"{self.url} answered {response.status_code}: is it Eventscout?")
        return response.json()

    def _request(self, method: str, path: str, body: Json | None = None) -> httpx.Response:
        response = self._http.request(
            method, self.url + path, json=body, auth=self.credentials, timeout=10
        )
        if response.status_code == 401:
            raise self.refusal
        return response


def await_health(url: str, seconds: float, meanwhile: Callable[[], None]) -> bool:
    """Whether a server on this machine, ours or Label Studio, comes up in time."""
    deadline = time.monotonic() + seconds
    with httpx.Client(follow_redirects=True, trust_env=False) as client:
        while time.monotonic() < deadline:
            meanwhile()
            with suppress(httpx.HTTPError):
                if client.get(f"{url}/health").is_success:
                    return True
            time.sleep(0.3)
    return False
