"""Checking a project's links, most of which fail in silence."""

from collections.abc import Iterator

from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError
from ls_backend.services.wiring import Wiring
from ls_backend.settings import Settings

Check = tuple[bool, str]


def examine(settings: Settings, project: int) -> Iterator[Check]:
    try:
        wiring = Wiring(settings, project)
        about = wiring.studio.project(project)
        yield (
            True,
            f"Label Studio at {wiring.studio.url} accepts the token, and has “{about['title']}”",
        )
        if unread := wiring.unread():
            yield True, unread
        for link in (links := wiring.links()):
            fix = f": run `eventscout connect {project}`. It will: {link.change}"
            yield not link.change, link.purpose + (fix.partition(":\n")[0] if link.change else "")
        status = wiring.server.call("GET", f"/status/{project}")
        yield True, "The backend accepts these credentials"
        for old, candidates in status["questions"].items():
            names = " or ".join(f"“{name}”" for name in candidates)
            yield (
                False,
                (
                    f"The label “{old}” has left the config. Was it renamed {names}? "
                    f"Answer at {wiring.workbench_url}; nothing is lost meanwhile."
                ),
            )
        if status["round"] or not any(link.change for link in links):
            yield _rounds(status)
        if status["device"]:
            yield True, f"Rounds run the encoder on {status['device']}"
    except EventscoutError as error:
        yield False, str(error)


def _rounds(status: Json) -> Check:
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
