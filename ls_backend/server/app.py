"""The Flask app, its credentials check, and the production server around it."""

import gc
import hmac
import logging
import threading
from collections.abc import Callable

import waitress
from filelock import FileLock, Timeout
from flask import Flask, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from eventscout.errors import EventscoutError
from ls_backend.server.metrics import add_metrics
from ls_backend.server.protocol import MOST_PREDICTING, protocol
from ls_backend.server.refilling import Refiller
from ls_backend.services.models import Models
from ls_backend.settings import Settings
from ls_backend.store.database import Store, open_store
from ls_backend.store.secrets import backend_credentials
from ls_backend.studio.client import Studio
from ls_backend.workbench.app import add_workbench
from ls_backend.workers.dispatch import Dispatcher

log = logging.getLogger(__name__)

LARGEST_BODY = 128 * 2**20


def create_app(store: Store, studio: Studio, models: Models) -> tuple[Flask, Callable[[], None]]:
    """The app, and what starts the work behind it. Only one process may call that."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY
    dispatcher, refiller = Dispatcher(models.settings, store), Refiller(store, studio, models)
    add_metrics(app, store, dispatcher.obstacles)
    app.register_blueprint(protocol(store, studio, models, dispatcher, refiller))
    add_workbench(app, store, studio, models, dispatcher.obstacles)
    expected = ":".join(backend_credentials(models.settings)).encode()

    def start() -> None:
        dispatcher.start()
        refiller.start()
        threading.Thread(target=_warm_up, args=[models], daemon=True).start()

    @app.before_request
    def require_credentials() -> ResponseReturnValue | None:
        # The workbench has a sign-in of its own, and an address that matches no route does nothing.
        if "workbench" in request.blueprints or request.routing_exception:
            return None
        given = request.authorization
        if request.endpoint == "protocol.health" or (
            given and hmac.compare_digest(f"{given.username}:{given.password}".encode(), expected)
        ):
            return None
        message = "This needs the backend's credentials: run `eventscout connect`."
        return {"error": message}, 401, {"WWW-Authenticate": 'Basic realm="Eventscout"'}

    @app.errorhandler(404)
    def lost(_: HTTPException) -> ResponseReturnValue:
        return {"error": "There is nothing here. The workbench is at /workbench/."}, 404

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> ResponseReturnValue:
        problem = error.errors()[0]
        return {"error": f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"}, 400

    @app.errorhandler(EventscoutError)
    def refused(error: EventscoutError) -> ResponseReturnValue:
        log.error("%s", error)
        return {"error": str(error)}, 422

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    return app, start


def serve(settings: Settings, host: str, port: int) -> None:
    app, start = create_app(open_store(settings), Studio(settings), Models(settings, serving=True))
    log.info(
        "Label Studio is at %s; our files are in %s", settings.label_studio_url, settings.model_dir
    )
    if settings.label_studio_api_key is None:
        log.warning("LABEL_STUDIO_API_KEY is not set, so no round can run")
    try:
        with FileLock(settings.model_dir / "server.lock", timeout=0):
            server = waitress.create_server(
                app,
                host=host,
                port=port,
                threads=MOST_PREDICTING + 16,
                connection_limit=500,
                max_request_body_size=LARGEST_BODY,
            )
            start()
            log.info(
                "Listening on %s:%d; the workbench is at %s/workbench/",
                host,
                port,
                settings.public_url,
            )
            server.run()
    except Timeout:
        raise EventscoutError(
            f"Another server is using {settings.model_dir}: stop it, or set MODEL_DIR."
        ) from None
    except OSError as error:
        raise EventscoutError(
            f"Cannot listen on {host}:{port} ({error.strerror}): choose another --port."
        ) from error


def _warm_up(models: Models) -> None:
    try:
        models.encoder()
        import eventscout.storage  # noqa: F401
    except EventscoutError as error:
        log.error("%s", error)
    gc.freeze()  # A full collection of what PyTorch holds would stall a request.
