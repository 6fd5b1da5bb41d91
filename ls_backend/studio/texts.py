"""A task's text, which may be given by URL. Anybody who can import a task chooses that URL."""

import json
import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import httpx

from eventscout.data.corpus import LONGEST_TEXT
from eventscout.errors import EventscoutError
from ls_backend.domain.label_config.parsing import Config
from ls_backend.settings import Settings

LARGEST_FILE = 10 * LONGEST_TEXT
FETCH_SECONDS = 10
MOST_REDIRECTS = 3
_FILES = re.compile(r"/(data/(upload|local-files)|storage-data/uploaded)/[^%\\]*")
"""Where Label Studio serves files. With our token, its API would show secrets as a task's text."""


class Unfetched(EventscoutError):
    pass


class Texts:
    def __init__(
        self, settings: Settings, http: httpx.Client, headers: Callable[[], dict[str, str]]
    ) -> None:
        """`http` and `headers` are those for Label Studio."""
        self._settings, self._http, self._headers = settings, http, headers
        self._hosts = {h.strip().lower() for h in settings.eventscout_text_hosts.split(",")} - {""}

    def of(self, config: Config, data: Any) -> str:
        """Empty if the task has none."""
        return config.plain(self.content_of(config, data))

    def content_of(self, config: Config, data: Any) -> Any:
        """Its text, HTML or paragraphs."""
        content = config.content_of(data)
        if config.by_url and isinstance(content, str) and content:
            content = self._fetch(content.strip())
            if config.surface == "Paragraphs":
                try:
                    content = json.loads(content)
                except (ValueError, RecursionError):
                    raise Unfetched("its file is not JSON") from None
        return content

    def _fetch(self, address: str) -> str:
        deadline = time.monotonic() + FETCH_SECONDS
        if address.startswith("upload/"):  # As Label Studio stores an upload that is in the cloud.
            address = f"storage-data/uploaded/?{httpx.QueryParams(filepath=address)}"
        try:
            url = httpx.URL(self._settings.label_studio_url + "/").join(address)
            for _ in range(1 + MOST_REDIRECTS):
                url, client, headers = self._route(url)
                with client.stream("GET", url, headers=headers, timeout=FETCH_SECONDS) as response:
                    if not response.has_redirect_location:
                        return _read(response, deadline)
                    url = url.join(response.headers["location"])
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unfetched(f"its URL failed ({type(error).__name__})") from None
        raise Unfetched("its URL redirects too often")

    def _route(self, url: httpx.URL) -> tuple[httpx.URL, httpx.Client, dict[str, str]]:
        """The token goes only to the configured Label Studio, and only for its files."""
        ours, public = map(
            httpx.URL, (self._settings.label_studio_url, self._settings.studio_public_url)
        )
        if (url.scheme, url.netloc) in {(own.scheme, own.netloc) for own in (ours, public)}:
            if ".." in url.path.split("/") or not _FILES.fullmatch(
                url.path.removeprefix(ours.path.rstrip("/"))
            ):
                raise Unfetched("its URL is in Label Studio, but is no uploaded or local file")
            return (
                url.copy_with(scheme=ours.scheme, netloc=ours.netloc),
                self._http,
                self._headers(),
            )
        netloc = url.netloc.decode().lower()
        if url.scheme not in ("http", "https") or netloc not in self._hosts:
            raise Unfetched(f"{netloc or 'its host'} is not in EVENTSCOUT_TEXT_HOSTS")
        return url, self._elsewhere, {}

    @cached_property
    def _elsewhere(self) -> httpx.Client:
        return httpx.Client()


def _read(response: httpx.Response, deadline: float) -> str:
    if not response.is_success:
        raise Unfetched(f"its URL answered {response.status_code}")
    content = bytearray()
    for part in response.iter_bytes():
        content += part
        if len(content) > LARGEST_FILE or time.monotonic() > deadline:
            raise Unfetched(f"its file is over {LARGEST_FILE:,} bytes, or too slow")
    return content.decode("utf-8-sig", "replace")  # As the browser does, so that offsets agree.
