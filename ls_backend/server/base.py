"""What the backend and a lone model's server share: credentials, errors, and Waitress."""

import hmac
import logging
from collections.abc import Callable

import waitress
from flask import Flask, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError, problem_in
from ls_backend.settings import Settings
from ls_backend.store.secrets import backend_credentials

log = logging.getLogger(__name__)

LARGEST_BODY = 128 * 2**20
THREADS = 72


def guarded_app(settings: Settings) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY
    expected = ":".join(backend_credentials(settings)).encode()

    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.before_request
    def require_credentials() -> ResponseReturnValue | None:
        # The workbench has a sign-in of its own, and an address that matches no route does nothing.
        if "workbench" in request.blueprints or request.routing_exception:
            return None
        given = request.authorization
        if request.endpoint == "health" or (
            given and hmac.compare_digest(f"{given.username}:{given.password}".encode(), expected)
        ):
            return None
        message = (
            "This needs the backend's credentials, by basic authentication. "
            "For Label Studio, run `eventscout connect`."
        )
        return {"error": message}, 401, {"WWW-Authenticate": 'Basic realm="Eventscout"'}

    @app.errorhandler(404)
    def lost(_: HTTPException) -> ResponseReturnValue:
        hint = (
            "The workbench is at /workbench/."
            if "workbench" in app.blueprints
            else "POST texts to /extract."
        )
        return {"error": f"There is nothing here. {hint}"}, 404

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> ResponseReturnValue:
        return {"error": problem_in(error)}, 400

    @app.errorhandler(EventscoutError)
    def refused(error: EventscoutError) -> ResponseReturnValue:
        log.error("%s", error)
        return {"error": str(error)}, 422

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    return app


def listen(app: Flask, host: str, port: int, then: Callable[[], None]) -> None:
    try:
        server = waitress.create_server(
            app,
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=500,
            max_request_body_size=LARGEST_BODY,
        )
    except OSError as error:
        raise EventscoutError(
            f"Cannot listen on {host}:{port} ({error.strerror}): choose another --port."
        ) from error
    then()
    server.run()
