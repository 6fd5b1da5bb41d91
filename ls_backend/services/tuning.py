"""The second kind of round, which fine-tunes the encoder.

It publishes nothing itself. If its encoder wins, a quick round builds on that, with the newest
annotations; so however long it takes, it cannot put an old model over a newer one.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from eventscout.data.folds import is_held_out
from eventscout.data.metrics import FEWEST_HELD_OUT, scorable
from eventscout.hooks import StageProgress
from eventscout.settings import PRESETS
from eventscout.training.contest import challenge
from eventscout.training.finetune import encoder_to_tune, finetune
from eventscout.training.round import train
from ls_backend.services.models import Models
from ls_backend.services.progress import Cancelled
from ls_backend.services.snapshot import Snapshot, look
from ls_backend.store.jobs import request_round
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import Studio


def run_finetune(
    project: StoredProject, studio: Studio, models: Models, progress: StageProgress
) -> str:
    """Says in a sentence what came of it."""
    progress("reading", 0, 1)
    snapshot = look(project, studio, models)
    held_out = sum(len(scorable(d, d.events or ())) for d in snapshot.documents if is_held_out(d))
    if held_out < FEWEST_HELD_OUT:
        return (
            f"A fine-tuned encoder is judged on {FEWEST_HELD_OUT} held-out mentions or more, and "
            f"there are {held_out}: label about {5 * (FEWEST_HELD_OUT - held_out)} more mentions."
        )
    scratch = project.folder / "tuning"
    # A run that dies leaves its checkpoint there. One that is cancelled must not.
    outcome = "The round was cancelled."
    with suppress(Cancelled):
        outcome = _tune(project, models, snapshot, scratch, progress)
    shutil.rmtree(scratch, ignore_errors=True)
    return outcome


def _tune(
    project: StoredProject,
    models: Models,
    snapshot: Snapshot,
    scratch: Path,
    progress: StageProgress,
) -> str:
    settings = models.settings
    documents, base = snapshot.documents, models.base_encoder(project)
    schema, languages = snapshot.schema, snapshot.languages
    preset = PRESETS[settings.eventscout_finetune_preset]
    folder = finetune(
        documents,
        preset.encoder or settings.eventscout_encoder or encoder_to_tune(base),
        schema=schema,
        languages=languages,
        settings=preset.settings,
        tuning=preset.tuning,
        scratch=scratch,
        reader=models.encoder_for(project),
        progress=progress,
    )
    rival = train(
        documents,
        models.encoder_for(project),
        schema=schema,
        languages=languages,
        progress=progress,
    )
    _, contest = challenge(rival, models.encoder(str(folder)), documents, progress)
    if contest.is_won:
        kept = scratch.parent / "encoders" / folder.name
        kept.parent.mkdir(exist_ok=True)
        with project.decision_lock:
            if not kept.exists():
                folder.rename(kept)
            project.update_tuning(encoder=kept.name, base=base)
        request_round(project.store, project.studio_id, delay=0)
    verdict = (
        "won, and rounds now build on it" if contest.is_won else "did not win, and is not used"
    )
    return f"The fine-tuned encoder {verdict}. {contest}"
