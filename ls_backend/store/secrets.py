"""Secrets that we make ourselves, each in a file that only its owner can read."""

import secrets
from pathlib import Path

from filelock import FileLock

from ls_backend.settings import Settings


def stored_secret(folder: Path, name: str) -> str:
    """The secret of this name, made on first use."""
    path = folder / "secrets" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(path.parent / "lock"):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_hex(16) + "\n")
        return path.read_text().strip()


def backend_credentials(settings: Settings) -> tuple[str, str]:
    """The user and password with which Label Studio calls the backend."""
    given = settings.basic_auth_pass
    password = given.get_secret_value() if given else stored_secret(settings.model_dir, "backend")
    return settings.basic_auth_user, password


def workbench_password(settings: Settings) -> str:
    given = settings.eventscout_workbench_password
    return (
        given.get_secret_value().strip()
        if given
        else stored_secret(settings.model_dir, "workbench")
    )
