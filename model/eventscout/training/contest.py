"""Whether a fine-tuned encoder is worth using: a round on each encoder, from the same labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch

from eventscout.data.corpus import Document
from eventscout.data.folds import is_held_out
from eventscout.data.metrics import FEWEST_HELD_OUT, Counts, evaluate
from eventscout.features.encoder import Encoder
from eventscout.hooks import StageProgress
from eventscout.pipeline import Pipeline
from eventscout.roles.training import fit_roles, labelled_with_roles
from eventscout.training.round import Trained, reviewed, train

SLOWER, LEAST_GAIN_IF_SLOWER = 1.5, 1
"""An encoder that is so many times as slow must gain this much F1."""


@dataclass
class Contest:
    """Each pair has the tuned model's counts on the held-out texts, and then the current one's."""

    triggers: tuple[Counts, Counts]
    roles: tuple[Counts, Counts] | None
    """With the triggers given. None if too few arguments are held out."""
    work: float
    """The tuned encoder's arithmetic for each word, as a multiple of the current one's."""

    @property
    def is_fair(self) -> bool:
        return self.triggers[0].gold >= FEWEST_HELD_OUT

    @property
    def is_won(self) -> bool:
        gains = [
            tuned.f1 - current.f1 for tuned, current in filter(None, (self.triggers, self.roles))
        ]
        least = LEAST_GAIN_IF_SLOWER if self.work >= SLOWER else 0
        return self.is_fair and sum(gains) / len(gains) > least

    def __str__(self) -> str:
        def change(pair: tuple[Counts, Counts]) -> str:
            return f"from {pair[1].f1:.1f} to {pair[0].f1:.1f}"

        roles = f", and role F1 {change(self.roles)}" if self.roles else ""
        cost = "costs no speed"
        if self.work >= SLOWER:
            cost = f"takes about {self.work:.0f} times as long to read a new text"
        return (
            f"On {self.triggers[0].gold:,} held-out mentions it takes trigger F1 "
            f"{change(self.triggers)}{roles}. It {cost}."
        )


def challenge(
    rival: Trained, encoder: Encoder, documents: Sequence[Document], progress: StageProgress
) -> tuple[Trained, Contest]:
    """A quick round like the rival's, from the same documents, so that only the encoders differ."""
    model = rival.pipeline
    tuned = train(
        documents,
        encoder,
        schema=model.schema,
        languages=model.featuriser.languages,
        settings=model.settings,
        progress=progress,
    )
    ours, theirs = (evaluate(own.held_out).classification for own in (tuned, rival))
    annotated = [document for document in map(reviewed, documents) if document.is_annotated]
    held = list(filter(is_held_out, annotated))
    roles = None
    if sum(len(event.arguments) for _, event in labelled_with_roles(held)) >= FEWEST_HELD_OUT:
        score = partial(_held_out_roles, documents=annotated, progress=progress)
        roles = score(tuned.pipeline), score(model)
    return tuned, Contest((ours, theirs), roles, encoder.work / model.encoder.work)


def _held_out_roles(
    pipeline: Pipeline, documents: Sequence[Document], progress: StageProgress
) -> Counts:
    """A round's own role head has seen every label, so another is trained."""
    visible = [document for document in documents if not is_held_out(document)]
    held = [d for d in documents if is_held_out(d) and any(labelled_with_roles([d]))]
    torch.manual_seed(pipeline.settings.seed)
    head = fit_roles(
        visible,
        pipeline.featuriser([document.text for document in visible]),
        pipeline.types,
        pipeline.settings,
        partial(progress, "comparing roles"),
        pipeline.encoder.pretrained("roles"),
    )
    found = replace(pipeline, aligner=None, roles=head).with_arguments(held)
    return evaluate(zip(held, found, strict=True)).roles
