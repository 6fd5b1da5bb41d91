"""Checking a project's links, most of which fail in silence."""

from collections.abc import Iterator

from eventscout.errors import EventscoutError
from ls_backend.settings import Settings
from ls_backend.studio.regions import Json
from ls_backend.studio.wiring import Wiring

Finding = tuple[bool, str]


def examine(settings: Settings, project: int) -> Iterator[Finding]:
    try:
        wiring = Wiring(settings, project)
        about = wiring.studio.project(project)
        yield (
            True,
            f"Label Studio at {wiring.studio.url} accepts the token, and has “{about['title']}”",
        )
        for link in (links := wiring.links()):
            fix = f": run `eventscout connect {project}`. It will: {link.change}"
            yield not link.change, link.purpose + (fix.partition(":\n")[0] if link.change else "")
        status = wiring.call_backend("GET", f"/status/{project}")
        yield True, "The backend accepts these credentials"
        if status["round"] or not any(link.change for link in links):
            yield _rounds(status)
    except EventscoutError as error:
        yield False, str(error)


def _rounds(status: Json) -> Finding:
    """A round's own calls test the way back, from the backend to Label Studio."""
    last, running = status["last"], status["running"]
    if obstacle := status["obstacle"] or status["finetune"]["obstacle"]:
        return False, obstacle
    if last and last["failed"]:
        return False, f"The last round failed: {last['outcome']}"
    now = f" A round is {running['stage']}." if running else ""
    if running and running["total"] > 1:
        now = f"{now[:-1]} ({running['done']} of {running['total']})."
    if status["round"]:
        outcome = last["outcome"] if last else ""
        news = outcome.removeprefix(f"Round {status['round']} is published.").strip()
        return True, f"Pre-labels come from round {status['round']}. {news}".strip() + now
    if running or status["waiting"]:
        return True, f"The first round is on its way.{now}"
    return (
        False,
        f"No round has been published. {last['outcome'] if last else 'Press Start Training.'}",
    )
