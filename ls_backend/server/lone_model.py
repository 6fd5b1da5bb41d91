"""`serve --model`, which needs no Label Studio, database or Redis."""

import logging
import threading
from pathlib import Path

import eventscout
from ls_backend.server.base import guarded_app, listen
from ls_backend.server.extraction import add_extraction
from ls_backend.settings import Settings

log = logging.getLogger(__name__)


def serve_model(settings: Settings, folder: Path, host: str, port: int) -> None:
    app, extractor = guarded_app(settings), eventscout.load(folder)
    add_extraction(app, lambda _: extractor, threading.Lock())
    password = (
        "BASIC_AUTH_PASS"
        if settings.basic_auth_pass
        else settings.model_dir / "secrets" / "backend"
    )
    message = "POST texts to http://%s:%d/extract as %s, whose password is in %s"
    listen(
        app, host, port, lambda: log.info(message, host, port, settings.basic_auth_user, password)
    )
