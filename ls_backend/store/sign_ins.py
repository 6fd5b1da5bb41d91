"""Who is signed in to the workbench. A cookie counts only while its token is here."""

import hashlib
import time

from sqlalchemy import delete

from ls_backend.store.database import Store
from ls_backend.store.tables import SignIn


def start_sign_in(store: Store, token: str, seconds: float) -> None:
    with store.sessions.begin() as session:
        session.execute(delete(SignIn).where(SignIn.expires_at < time.time()))
        session.add(SignIn(digest=_digest(token), expires_at=time.time() + seconds))


def is_signed_in(store: Store, token: str) -> bool:
    with store.sessions() as session:
        found = session.get(SignIn, _digest(token))
    return found is not None and found.expires_at > time.time()


def end_sign_in(store: Store, token: str) -> None:
    with store.sessions.begin() as session:
        session.execute(delete(SignIn).filter_by(digest=_digest(token)))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
