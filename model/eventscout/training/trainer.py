"""Training, in two passes.

The *trial* learns the seen types without the held-out texts, which then calibrate and score it.
The *detector* goes on from the trial with every label, the pool and the unseen codes.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Document, Event, is_held_out, text_hash
from eventscout.data.metrics import FEWEST_HELD_OUT, Pair, evaluate, is_clearly_worse
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space
from eventscout.features.table import TokenTable
from eventscout.features.words import language_of
from eventscout.hooks import StageProgress
from eventscout.induction.clusters import choose_shown, identify
from eventscout.induction.codes import group_means, honour_pins, starting_groups
from eventscout.induction.discovery import Found, find_clusters, unseen_mentions
from eventscout.pipeline import Detector, View
from eventscout.settings import Settings
from eventscout.triggers.calibration import calibrate
from eventscout.triggers.joiner import Joiner
from eventscout.triggers.memory import Memory
from eventscout.triggers.optimise import Objective, fit_joiner, optimise
from eventscout.triggers.ssvqvae import SSVQVAE, UNSEEN
from eventscout.triggers.targets import Example, examples_in, lessons_in

MOST_UNSEEN_MENTIONS = 20_000


@dataclass
class Trained:
    detector: Detector
    trial: Detector
    held_out: list[Document]
    projections: int = 0
    """How many unreviewed projections it learnt from."""


def types_in(documents: Sequence[Document]) -> list[str]:
    return sorted({event.type for d in documents for event in d.events or ()} - {NEW_TYPE})


def train(
    documents: Sequence[Document],
    encoder: Encoder,
    *,
    types: Sequence[str],
    settings: Settings | None = None,
    known_clusters: Sequence[Cluster] = (),
    first_free_id: int = 1,
    dismissed: Collection[int] = (),
    progress: StageProgress = lambda *_: None,
) -> Trained:
    """`documents` are labelled, partly labelled and pool texts together.

    Projections among them are learnt from only if they clearly help on the held-out texts.
    """
    settings = settings or Settings()
    documents = _labelled_and_pool_sample(documents, settings)
    texts = [document.text for document in documents]
    language = language_of(texts)
    table = TokenTable(texts, encoder, language, partial(progress, "encoding"))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        space = Space(encoder, settings)
        space.fit(table)
        held_out = [document for document in documents if is_held_out(document)]
        held_table = TokenTable([document.text for document in held_out], encoder, language)

        def attempt(taught: Sequence[Document]) -> tuple[View, list[Pair]]:
            network = SSVQVAE(width=space.width, seen=len(types), unseen=0, settings=settings)
            trial = Detector(
                encoder, settings, language, list(types), space, network, Joiner(space.width)
            )
            view = trial.view(table)
            _fit_trial(view, taught, progress)
            guesses = list(zip(held_out, trial.view(held_table).guesses(), strict=True))
            trial.calibration = calibrate(guesses)
            return view, [(d, trial.calibration.pre_labels(own)) for d, own in guesses]

        offered, documents = documents, without_projections(documents)
        view, outcome = attempt(documents)
        if offered != documents and evaluate(outcome).classification.gold >= FEWEST_HELD_OUT:
            # A held-out seed would give its own answer away.
            rival, better = attempt(without_projections(offered, {str(d.id) for d in held_out}))
            if is_clearly_worse(outcome, better, margin=1):
                view, documents = rival, offered

        found = unseen_mentions(view, documents)
        live = [(mention, rows) for mention, rows in found if mention.verdict != "deleted"]
        step = len(live) // MOST_UNSEEN_MENTIONS + 1
        live = [own for at, own in enumerate(live) if at % step == 0 or own[0].pin]
        starts, pinned = _unseen_starts(view, live)
        detector = _fit_detector(view, documents, live, starts, progress)
        detector.clusters = find_clusters(detector.view(table), found, pinned)
        labelled = [
            d
            for d in documents
            if d.is_annotated or d.rejected or any(e.weight == 1 for e in d.events or ())
        ]
        detector.memory = _remember(detector, labelled)
    identify(detector.clusters, known_clusters, first_free_id)
    choose_shown(detector.clusters, Counter(m.verdict for m, _ in found), settings, dismissed)
    projections = sum(bool(e.seed) for d in documents for e in d.events or ())
    return Trained(detector, view.detector, held_out, projections)


def without_projections(
    documents: Sequence[Document], seeds_in: Collection[str] | None = None
) -> list[Document]:
    """Without any, or without those whose seeds are in the documents with these ids."""

    def stays(event: Event) -> bool:
        return not event.seed or (seeds_in is not None and str(event.seed.id) not in seeds_in)

    return [
        d
        if all(map(stays, d.events or ()))
        else d.model_copy(update={"events": [*filter(stays, d.events or ())], "complete_for": []})
        for d in documents
    ]


def _remember(detector: Detector, labelled: Sequence[Document]) -> Memory:
    view = detector.view(
        TokenTable([d.text for d in labelled], detector.encoder, detector.language)
    )
    predicted = detector.calibration.pre_labels_of_each(view.guesses())
    return Memory.of(labelled, predicted, view.vectors, detector.types)


def _labelled_and_pool_sample(documents: Sequence[Document], settings: Settings) -> list[Document]:
    """Ordered by hash, so that the sample changes little as the pool does."""
    chosen, room = [], settings.pool_characters
    for document in sorted(documents, key=lambda document: text_hash(document.text)):
        if document.events is not None or document.rejected or document.pinned:
            chosen.append(document)
        elif room > 0:
            chosen.append(document)
            room -= len(document.text)
    return chosen


def _fit_trial(view: View, documents: Sequence[Document], progress: StageProgress) -> None:
    trial = view.detector
    hidden = {text_hash(d.text) for d in documents if is_held_out(d)}
    visible = [Document(text=d.text) if text_hash(d.text) in hidden else d for d in documents]
    examples = examples_in(visible, view.table, trial.types)
    _start_seen_codes(view, examples)
    lessons = lessons_in(visible, view.vectors, trial.types)
    if len(lessons):
        objective = Objective(trial.network, view.vectors, view.inputs, lessons, lessons.rows[:0])
        optimise(objective, partial(progress, "learning the seen types"), whole=False)
    trial.joiner = fit_joiner(view.vectors, examples)


def _fit_detector(
    view: View,
    documents: Sequence[Document],
    found: Sequence[Found],
    starts: Tensor,
    progress: StageProgress,
) -> Detector:
    trial, table = view.detector, view.table
    examples = examples_in(documents, table, trial.types)
    detector = replace(trial, network=_with_unseen_codes(view, starts, examples))

    lessons = lessons_in(documents, view.vectors, trial.types)
    unlabelled = torch.tensor([row for m, rows in found if not m.verdict for row in rows]).long()
    if len(lessons) or len(starts):
        objective = Objective(detector.network, view.vectors, view.inputs, lessons, unlabelled)
        optimise(objective, partial(progress, "learning all types"), whole=True)
    detector.joiner = fit_joiner(view.vectors, examples)
    return detector


@torch.no_grad()
def _start_seen_codes(view: View, examples: Sequence[Example]) -> None:
    """Each seen code starts at its type's mean mention: for a promoted type, at its cluster."""
    network = view.detector.network
    means, present = _seen_means(view, examples)
    network.seen_codes[present] = network.f_c(means[present])


def _seen_means(view: View, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    seen = [example for example in examples if example.column != UNSEEN]
    columns = torch.tensor([example.column for example in seen], dtype=torch.long)
    vectors = view.vectors.of_mentions([example.rows for example in seen])
    return group_means(vectors, columns, len(view.detector.types) + 1), columns.unique()


def _unseen_starts(view: View, found: Sequence[Found]) -> tuple[Tensor, dict[int, int]]:
    """The vectors at which the unseen codes start, and the cluster of each code that is pinned."""
    settings = view.detector.settings
    vectors = view.vectors.of_mentions([rows for _, rows in found])
    if not settings.factorised or not found:
        return vectors[torch.randperm(len(vectors))[: settings.unseen_codes]], {}
    count = min(settings.unseen_codes, len(found) // settings.mentions_per_code + 10)
    triggers = [mention.trigger for mention, _ in found]
    groups = starting_groups(vectors, triggers, count)
    groups, pinned = honour_pins(vectors, groups, triggers, [mention.pin for mention, _ in found])
    return group_means(vectors, groups, int(groups.max()) + 1), pinned


@torch.no_grad()
def _with_unseen_codes(view: View, starts: Tensor, examples: Sequence[Example]) -> SSVQVAE:
    old = view.detector.network
    seen = len(view.detector.types)
    network = SSVQVAE(width=starts.shape[1], seen=seen, unseen=len(starts), settings=old.settings)
    grown = {
        "unseen_codes": old.embed(starts),
        "autoencoder.from_code": torch.cat([_seen_means(view, examples)[0], starts]),
    }
    network.load_state_dict(old.state_dict() | grown)
    return network
