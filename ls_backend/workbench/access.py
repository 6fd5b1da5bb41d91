"""Signing in, and keeping other sites from acting in a signed-in browser's name."""

import hashlib
import hmac
import secrets
from datetime import timedelta

from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue

from ls_backend.settings import Settings
from ls_backend.store.database import Store
from ls_backend.store.secrets import stored_secret, workbench_password
from ls_backend.store.sign_ins import end_sign_in, is_signed_in, start_sign_in

SESSION_DAYS = 14


def guard(app: Flask, pages: Blueprint, settings: Settings, store: Store) -> None:
    """It has its own password: every project member can read the secret that Label Studio holds."""
    password = workbench_password(settings)
    # A new password signs everybody out.
    app.secret_key = hashlib.sha256(
        (stored_secret(settings.model_dir, "session") + password).encode()
    ).digest()
    app.config.update(
        SESSION_COOKIE_NAME="eventscout",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.public_url.startswith("https:"),
        PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
    )

    @pages.before_request
    def require_sign_in() -> ResponseReturnValue | None:
        g.nonce = secrets.token_urlsafe()
        if request.endpoint == "workbench.sign_in":
            return None
        if "token" not in session or not is_signed_in(store, session["token"]):
            session.pop("token", None)
            wanted = request.script_root + request.full_path.removesuffix("?")
            page = render_template("sign_in.html", wanted=wanted if request.method == "GET" else "")
            return page, 401
        if request.method == "POST" and not _same(request.form.get("token", ""), session["token"]):
            abort(
                403,
                "This form has expired, or came from another site. Reload the page and try again.",
            )
        return None

    @pages.after_request
    def restrict(response: Response) -> Response:
        own = f"'nonce-{g.nonce}'"
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src {own}; style-src {own}; connect-src 'self'; "
            "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "private, no-cache"
        return response

    @pages.post("/sign-in")
    def sign_in() -> ResponseReturnValue:
        wanted, home = request.form.get("wanted", ""), url_for(".projects")
        if not _same(request.form.get("password", "").strip(), password):
            return render_template("sign_in.html", wanted=wanted, wrong=True), 401
        session["token"], session.permanent = secrets.token_urlsafe(), True
        start_sign_in(store, session["token"], app.permanent_session_lifetime.total_seconds())
        return redirect(wanted if wanted.startswith(home) and wanted.isprintable() else home, 303)

    @pages.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        end_sign_in(store, session["token"])
        session.clear()
        return redirect(url_for(".projects"), 303)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
