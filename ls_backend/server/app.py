"""The backend's routes, and the work behind them."""

import gc
import logging
import threading
from collections.abc import Callable
from functools import partial

from filelock import FileLock, Timeout
from flask import Flask

from eventscout.errors import EventscoutError
from ls_backend.server.base import guarded_app, listen
from ls_backend.server.extraction import add_extraction
from ls_backend.server.metrics import add_metrics
from ls_backend.server.protocol import protocol
from ls_backend.server.refilling import Refiller
from ls_backend.server.updating import Updater
from ls_backend.services.models import Models, extractor_of
from ls_backend.settings import Settings
from ls_backend.store.database import Store, open_store
from ls_backend.studio.client import Studio
from ls_backend.workbench.app import add_workbench
from ls_backend.workers.dispatch import Dispatcher

log = logging.getLogger(__name__)


def create_app(store: Store, studio: Studio, models: Models) -> tuple[Flask, Callable[[], None]]:
    """The app, and what starts the work behind it. Only one process may call that."""
    app = guarded_app(models.settings)
    dispatcher, refiller = Dispatcher(models.settings, store), Refiller(store, studio, models)
    updater = app.extensions["updater"] = Updater(store, studio, models)
    add_metrics(app, store, dispatcher.obstacles)
    app.register_blueprint(protocol(store, studio, models, dispatcher, refiller, updater))
    add_workbench(app, store, studio, models, dispatcher.obstacles)
    add_extraction(app, partial(extractor_of, store, models), models.lock)

    def start() -> None:
        dispatcher.start()
        refiller.start()
        updater.start()
        threading.Thread(target=_warm_up, args=[models], daemon=True).start()

    return app, start


def serve(settings: Settings, host: str, port: int) -> None:
    app, start = create_app(open_store(settings), Studio(settings), Models(settings, serving=True))
    log.info(
        "Label Studio is at %s; our files are in %s", settings.label_studio_url, settings.model_dir
    )
    if settings.label_studio_api_key is None:
        log.warning("LABEL_STUDIO_API_KEY is not set, so no round can run")

    def begin() -> None:
        start()
        log.info(
            "Listening on %s:%d; the workbench is at %s/workbench/", host, port, settings.public_url
        )

    try:
        with FileLock(settings.model_dir / "server.lock", timeout=0):
            listen(app, host, port, begin)
    except Timeout:
        raise EventscoutError(
            f"Another server is using {settings.model_dir}: stop it, or set MODEL_DIR."
        ) from None


def _warm_up(models: Models) -> None:
    try:
        models.encoder()
        import torch

        import ls_backend.services.updating  # noqa: F401

        torch.optim.Adam([torch.zeros(1)])  # The first optimiser takes a second of imports.
    except EventscoutError as error:
        log.error("%s", error)
    gc.freeze()  # A full collection of what PyTorch holds would stall a request.
