"""Previewing a lead's decision, recording it, and taking it back."""

import time
from collections.abc import Callable, Sequence

from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import Decision, Resume
from ls_backend.domain.history import answering, check_unchallenged, undoing
from ls_backend.domain.previews import effect_of, reach
from ls_backend.domain.state import ProjectState
from ls_backend.services.sync import sync
from ls_backend.store.annotations import records_of
from ls_backend.store.jobs import cancel_round, request_round
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import Studio


def preview(project: StoredProject, decisions: Sequence[Decision]) -> list[str]:
    records = records_of(project)
    ids, labels = reach(records, decisions)
    tasks = {task.id: task for task in project.mirror.using(labels, ids)}
    said = effect_of(records, decisions, list(tasks.values()), time.time()).sentences()
    hold = records.state.after(*decisions).hold(project.row.published)
    if hold and hold == project.hold:
        said.append(
            f"Round {hold.round} is held, so the model and its clusters wait for this until "
            "you press Retrain."
        )
    return said


def record(project: StoredProject, decision: Decision, last_seen: int) -> int:
    """Unless somebody else's, made after `last_seen`, has overtaken it. Gives its number."""

    def change(state: ProjectState) -> ProjectState:
        check_unchallenged(state, decision, last_seen)
        return state.after(decision.but(made_at=time.time()))

    return _decide(project, change).last


def undo(project: StoredProject, number: int) -> None:
    _decide(project, lambda state: state.after(*undoing(state, number, time.time())))


def answer_request(project: StoredProject, number: int, *, approved: bool) -> None:
    _decide(
        project,
        lambda state: state.after(*answering(state, number, approved=approved, now=time.time())),
    )


def retrain(project: StoredProject) -> None:
    resume = Resume(made_at=time.time())
    project.decide(lambda state: state.after(resume) if project.hold else state)
    request_round(project.store, project.studio_id, forced=True, delay=0)


def undo_promotion(project: StoredProject, studio: Studio, name: str) -> str:
    """It is carried out at once, and says what came of it."""
    with project.lock:
        state = sync(project, studio)[1].state
        if not ((own := state.type_like(name)) and own.is_promoted):
            names = ", ".join(sorted(name for name, own in state.types.items() if own.is_promoted))
            raise EventscoutError(
                f"No promotion of {name!r} stands. Promoted types: {names or 'none'}."
            )
        undo(project, own.id)
        note = sync(project, studio)[1].state.decisions[own.id - 1].note
    return f"Undoing {own.name}: {note or 'done.'}"


def _decide(project: StoredProject, change: Callable[[ProjectState], ProjectState]) -> ProjectState:
    """A round that began before a decision is out of date, so it gives way."""
    state = project.decide(change)
    cancel_round(project.store, project.studio_id, waiting_too=False)
    request_round(project.store, project.studio_id, delay=0)
    return state
