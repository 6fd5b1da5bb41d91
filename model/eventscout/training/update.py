"""An update: a round's model, taken a few steps further on what was labelled since.

It always starts from the round's weights and is held near them, so updates cannot drift, and an
annotation that is edited or deleted leaves no trace.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate

import torch
from torch import Tensor

from eventscout.data.corpus import Document
from eventscout.features.batch import Batch
from eventscout.features.space import Vectors
from eventscout.pipeline import Pipeline
from eventscout.roles import training as roles
from eventscout.roles.labeller import RoleLabeller
from eventscout.roles.windows import WindowTokens
from eventscout.settings import Settings
from eventscout.triggers.memory import Memory
from eventscout.triggers.network import Tokens
from eventscout.triggers.optimise import descend, shuffled
from eventscout.triggers.ssvqvae import SSVQVAE
from eventscout.triggers.targets import Targets, targets_in

MOST_CHARACTERS, REHEARSED_CHARACTERS = 40_000, 40_000
STEPS, BATCH_SIZE, RATE = 12, 256, 0.01
PRECISION = 4.0
"""Of the Gaussian prior that holds the seen codes near the round's."""
ROLE_STEPS, ROLE_RATE = 20, 0.0005
NEWEST, NEWEST_SHARE = 5, 0.1
"""The newest few texts are repeated until they are about this share of what the role head sees."""


def update(
    pipeline: Pipeline, documents: Sequence[Document], earlier: Sequence[Document] = ()
) -> Pipeline:
    """`documents` come newest first. It rehearses `earlier` ones too, which also limit the reach of
    corrections. Only so much of each is read. Types and roles that are new wait for a round."""
    new = len(documents := _first(documents, MOST_CHARACTERS))
    documents += _first(earlier, REHEARSED_CHARACTERS)
    old, vectors = pipeline.triggers, pipeline.featuriser([own.text for own in documents])
    detector = deepcopy(old, {id(own): own for own in (old.matcher, old.joiner, old.memory)})
    tokens, labeller = detector.tokens(vectors), pipeline.roles
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(pipeline.settings.seed)
        if isinstance(detector.network, SSVQVAE):
            _move_codes(detector.network, tokens, targets_in(documents, vectors, detector.types))
        labeller = labeller and _moved_roles(labeller, documents, new, vectors, pipeline.settings)
    batch = Batch(vectors, for_annotators=True)
    detector.decode(batch, detector.score(tokens))
    newer = Memory.of(
        documents, [own.events for own in batch.predictions[:new]], vectors, detector.types
    )
    detector.memory = old.memory.followed_by(newer, documents, vectors)
    return replace(pipeline, triggers=detector, roles=labeller)


def _first(documents: Sequence[Document], characters: int) -> list[Document]:
    sizes = accumulate((len(own.text) for own in documents), initial=0)
    return [own for own, size in zip(documents, sizes, strict=False) if size < characters]


def _move_codes(network: SSVQVAE, tokens: Tokens, targets: Targets) -> None:
    if not len(targets):
        return
    start, vectors = network.seen_codes.detach().clone(), tokens.vectors[targets.rows]
    batches = shuffled(len(targets), BATCH_SIZE)
    network.requires_grad_(False).seen_codes.requires_grad_()

    def loss() -> Tensor:
        batch = targets[chosen := next(batches)]
        losses = network.loss(batch.inputs(tokens, vectors[chosen]), batch)
        penalty = 0.5 * PRECISION * (network.seen_codes - start).square().sum()
        return (losses @ batch.weight * len(targets) / len(batch) + penalty) / BATCH_SIZE

    optimiser = torch.optim.Adam([network.seen_codes], RATE, (0.8, 0.98), eps=1e-3, fused=True)
    descend(optimiser, loss, STEPS + len(targets) // BATCH_SIZE, lambda *_: None)


def _moved_roles(
    old: RoleLabeller, documents: Sequence[Document], new: int, vectors: Vectors, settings: Settings
) -> RoleLabeller:
    labelled = list(roles.labelled_with_roles(documents))
    if not any(text < new for text, _ in labelled):
        return old
    newest = [own for own in labelled if own[0] < min(NEWEST, new)]
    repeats = int(NEWEST_SHARE * len(labelled) / max(len(newest), 1))
    if not (instances := roles.instances_of(labelled + newest * repeats, old, vectors.table)):
        return old
    labeller, tokens = deepcopy(old), WindowTokens(vectors, [own.window for own in instances])
    gently = replace(settings, role_rate=ROLE_RATE, most_role_steps=ROLE_STEPS)
    roles.optimise(labeller, tokens, instances, gently, lambda *_: None, warm_up=3)
    return labeller
