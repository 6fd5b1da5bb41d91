"""Texts given by URL, against servers of our own that note what reaches them."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.settings import Settings
from ls_backend.studio.client import Studio
from ls_backend.studio.texts import LARGEST_FILE, Unfetched

CONFIG = parse_config(
    '<View><Labels name="l" toName="t"/><Text name="t" value="$url" valueType="url"/></View>'
)


@pytest.fixture
def serve():
    def start():
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.seen.append(self.headers["Authorization"])
                target = self.path.partition("?to=")[2]
                self.send_response(302 if target else 200)
                self.send_header("Location", target)
                self.end_headers()
                self.wfile.write(
                    b"a" * (LARGEST_FILE + 1) if "big" in self.path else "\ufeffé".encode()
                )

            def log_message(self, *_):
                pass

        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    servers = []
    yield start
    for server in servers:
        server.shutdown()


def test_only_label_studios_files_and_listed_hosts_and_the_token_stays_home(serve, monkeypatch):
    studio, listed, other = serve(), serve(), serve()
    settings = Settings(
        label_studio_url=f"http://{studio.host}",
        label_studio_api_key="secret",
        eventscout_text_hosts=f"example.org, {listed.host}",
    )
    with monkeypatch.context() as patch:
        patch.setenv("HTTP_PROXY", f"http://{other.host}")
        patch.delenv("NO_PROXY", raising=False)
        patch.delenv("no_proxy", raising=False)
        client = Studio(settings)
    texts = client.texts
    for url in ("/data/upload/1/a.txt", f"/data/upload/a?to=http://{listed.host}/a"):
        assert texts.of(CONFIG, {"url": url}) == "é"
    assert (studio.seen, listed.seen) == (["Token secret"] * 2, [None])

    for url, cause in {
        f"http://{other.host}/a": "EVENTSCOUT_TEXT_HOSTS",
        f"//{other.host}/a": "EVENTSCOUT_TEXT_HOSTS",
        f"http://{listed.host}@{other.host}/a": "EVENTSCOUT_TEXT_HOSTS",
        f"http://{listed.host}/a?to=http://{other.host}/": "EVENTSCOUT_TEXT_HOSTS",
        "/api/current-user/token": "no uploaded",
        "/data/upload/%2e%2e/%2e%2e/api/current-user/token": "no uploaded",
        f"http://{listed.host}/big": "bytes",
    }.items():
        with pytest.raises(Unfetched, match=cause):
            texts.of(CONFIG, {"url": url})
    assert (len(studio.seen), other.seen) == (2, [])
