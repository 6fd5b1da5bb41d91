"""`train --finetune`: its checkpoint beside the model folder, and its encoder inside."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from eventscout.data.corpus import Document
from eventscout.features.encoder import TUNED_ENCODER, Encoder
from eventscout.hooks import StageProgress
from eventscout.settings import Tuning
from eventscout.training.contest import challenge
from eventscout.training.finetune import encoder_to_tune, finetune
from eventscout.training.round import Trained


def finetuned(
    quick: Trained,
    documents: Sequence[Document],
    encoder: str | None,
    tuning: Tuning,
    out: Path,
    progress: StageProgress,
    say: Callable[[str], None],
) -> Trained:
    """The fine-tuned model, with its encoder copied into `out`, unless the quick one is better."""
    folder = finetune(
        documents,
        encoder or encoder_to_tune(quick.pipeline.encoder.name),
        schema=quick.pipeline.schema,
        languages=quick.pipeline.featuriser.languages,
        settings=quick.pipeline.settings,
        tuning=tuning,
        scratch=_scratch(out),
        reader=quick.pipeline.encoder,
        progress=progress,
    )
    tuned, contest = challenge(quick, Encoder(str(folder), {}), documents, progress)
    if contest.is_fair and not contest.is_won:
        say(f"The fine-tuned encoder is not used. {contest}")
        return quick
    grounds = contest if contest.is_fair else "Too few mentions are held out to judge it."
    say(f"The fine-tuned encoder is used. {grounds}")
    copy = shutil.copytree(folder, out / folder.name, dirs_exist_ok=True)
    tuned.pipeline.encoder.name = str(copy)
    return tuned


def remove_leftovers(out: Path, encoder: Path) -> None:
    """The checkpoint, and any earlier model's encoder."""
    for folder in {*out.resolve().glob(f"{TUNED_ENCODER}*"), _scratch(out)} - {encoder.resolve()}:
        shutil.rmtree(folder, ignore_errors=True)


def _scratch(out: Path) -> Path:
    return out.resolve().with_name(f".{out.resolve().name}.checkpoint")
