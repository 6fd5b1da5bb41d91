"""From candidates to probabilities, and the two operating points that choose among them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from eventscout.arrays import Array
from eventscout.data.corpus import Document, Event
from eventscout.data.metrics import is_near, scorable
from eventscout.features.spans import best_apart
from eventscout.priors import Priors, Reliability, Weights
from eventscout.triggers.candidates import FEATURES, Candidates

CEILING = "ceiling"
PARAMETERS = (*FEATURES, CEILING)
PRIOR_PRECISION, BIAS_PRECISION = 12.0, 1.5
PRIOR_MENTIONS = 20
"""The priors count as this many labelled mentions."""
FIRST_MARGIN, HALF_MARGIN_AT = 0.15, 100
"""The priors can be too sure of a domain that they have not met. So annotators start with the
safer pre-labels, and the margin has halved when so many mentions are scored."""
JUDGED, EXACT, NEAR = range(3)
NEVER = {"ends_in_article": -1000.0}


class Choice(NamedTuple):
    candidate: int
    exact: float
    """The probability that span and type are both right."""
    near: float
    """The probability that one edit at most makes them right."""

    @property
    def edits_saved(self) -> float:
        """On average. An exact pre-label saves one edit, a near one costs as much as it saves, and
        any other costs one."""
        return self.exact + self.near - 1


class Calibration(BaseModel):
    """p = σ(ceiling) · σ(weights · features). People's own disagreement sets the ceiling."""

    exact: Weights = {}
    near: Weights = {}
    rank: Weights = {}
    """Decides between candidates that overlap."""
    threshold: float = 0.25
    """For extraction. With calibrated scores, the best F1 comes at a threshold of half itself."""
    margin: float = 0
    """For annotators: the edits that a pre-label must be expected to save."""
    silent_types: tuple[str, ...] = ()
    """Annotators get none of these, since they cost more edits than they save."""

    def choices(self, candidates: Candidates) -> list[Choice]:
        ranks = candidates.features @ _vector(self.rank)[:-1]
        kept = best_apart(candidates.starts, candidates.stops, ranks)
        exact, near = (
            _chance(_vector(own), candidates.features[kept]) for own in (self.exact, self.near)
        )
        return list(map(Choice, kept, exact.tolist(), np.maximum(exact, near).tolist()))

    def events(
        self, candidates: Candidates, *, for_annotators: bool = False
    ) -> Iterator[tuple[int, Event]]:
        """Each with its text's number."""
        for choice in self.choices(candidates):
            is_worth_showing = choice.edits_saved > self.margin
            if is_worth_showing if for_annotators else choice.exact >= self.threshold:
                event = candidates.event(choice.candidate, round(choice.exact, 3))
                if not for_annotators or event.type not in self.silent_types:
                    yield candidates.places[choice.candidate][0], event


@dataclass
class Fold:
    """Annotated texts, with the candidates of a network that never saw their labels."""

    documents: Sequence[Document]
    candidates: Candidates
    beliefs: Sequence[Array] = ()
    """For each of their events in turn, the network's probability of each seen type."""

    @cached_property
    def outcomes(self) -> Array:
        """[candidates, 3]: whether people have had a say on each, and it is exact, and near."""
        rows = []
        for index, (text, _, _) in enumerate(self.candidates.places):
            document, event = self.documents[text], self.candidates.event(index)
            gold = [own for own in document.events or () if own.overlaps(event)]
            exact, near = (
                any(event.key == g.key for g in gold),
                any(is_near(event, g) for g in gold),
            )
            rows.append((bool(scorable(document, [event])), exact, near))
        return np.array(rows, dtype=bool).reshape(-1, 3)

    def judged(self, hidden: frozenset[str] = frozenset()) -> Array:
        """Which candidates people have had a say on, outside the `hidden` texts."""
        is_visible = np.array([d.text not in hidden for d in self.documents], dtype=bool)
        return (
            self.outcomes[:, JUDGED] & is_visible[[text for text, _, _ in self.candidates.places]]
        )

    def predictions(self, calibration: Calibration) -> list[list[Event]]:
        result: list[list[Event]] = [[] for _ in self.documents]
        for text, event in calibration.events(self.candidates):
            result[text].append(event)
        return result


def expected_reliability(priors: Priors, mentions: int) -> Reliability:
    """Between that of a bare schema and that of a trained model, by the mentions labelled."""
    warm = mentions / (mentions + PRIOR_MENTIONS)

    def blend(one: Weights, other: Weights) -> Weights:
        return _weights((1 - warm) * _vector(one) + warm * _vector(other))

    return Reliability(
        exact=blend(priors.cold.exact, priors.warm.exact),
        near=blend(priors.cold.near, priors.warm.near),
        f1=(1 - warm) * priors.cold.f1 + warm * priors.warm.f1,
    )


def calibrate(
    folds: Sequence[Fold], prior: Reliability, hidden: frozenset[str] = frozenset()
) -> Calibration:
    """By likelihood, staying near the prior while there are few outcomes. The `hidden` texts play
    no part, so that they can score the result."""
    parts = [(fold, fold.judged(hidden)) for fold in folds]
    features = np.concatenate(
        [np.zeros((0, len(FEATURES))), *(f.candidates.features[used] for f, used in parts)]
    )
    outcomes = np.concatenate(
        [np.zeros((0, 3), dtype=bool), *(f.outcomes[used] for f, used in parts)]
    )
    precisions = np.where(np.isin(PARAMETERS, ("bias", CEILING)), BIAS_PRECISION, PRIOR_PRECISION)
    exact = fit_weights(features, outcomes[:, EXACT], prior.exact, precisions) | NEVER
    near = fit_weights(features, outcomes[:, NEAR], prior.near, precisions) | NEVER
    gold = sum(
        len(scorable(d, d.events or ())) for f in folds for d in f.documents if d.text not in hidden
    )
    margin = FIRST_MARGIN * HALF_MARGIN_AT / (HALF_MARGIN_AT + gold)
    calibration = Calibration(exact=exact, near=near, rank=exact, margin=margin)

    scored, saved, shown = [], Counter[str](), Counter[str]()
    for fold, used in parts:
        for choice in calibration.choices(fold.candidates):
            _, is_exact, is_close = fold.outcomes[choice.candidate].tolist()
            if used[choice.candidate]:
                scored.append((choice.exact, is_exact))
            if used[choice.candidate] and choice.edits_saved > margin:
                name = fold.candidates.types[fold.candidates.columns[choice.candidate]]
                saved[name] += is_exact + is_close - 1
                shown[name] += 1
    calibration.threshold = _best_f1(scored, gold, prior.f1) / 2
    # Silence a type only when its loss is two standard errors below breaking even.
    calibration.silent_types = tuple(n for n in sorted(shown) if saved[n] < -2 * shown[n] ** 0.5)
    return calibration


def _best_f1(scored: Sequence[tuple[float, bool]], gold: int, prior: float) -> float:
    """The F1 that a threshold of half itself gives. It varies far less than the best of all
    thresholds would, on a few texts."""
    (scores, right), f1 = np.array(scored).reshape(-1, 2).T, prior
    for _ in range(3):
        chosen = scores >= f1 / 2
        total = chosen.sum() + gold + 2 * PRIOR_MENTIONS
        f1 = float(2 * (right[chosen].sum() + PRIOR_MENTIONS * prior) / total)
    return f1


def fit_weights(
    features: Array, outcomes: Array, prior: Weights, precisions: Array, counts: Array | float = 1
) -> Weights:
    """The most probable weights under a Gaussian prior. Each row `counts` so many times."""
    start = _vector(prior)

    def cost(weights: Array) -> tuple[float, Array]:
        ceiling, inner = expit(weights[-1]), expit(features @ weights[:-1])
        right = (ceiling * inner).clip(1e-9, 1 - 1e-9)
        misfit = -(counts * np.log(np.where(outcomes, right, 1 - right))).sum()
        slopes = counts * np.where(outcomes, -1, right / (1 - right))
        gradient = np.append(features.T @ (slopes * (1 - inner)), slopes.sum() * (1 - ceiling))
        pull = precisions * (weights - start)
        return misfit + pull @ (weights - start) / 2, gradient + pull

    from scipy.optimize import minimize  # `predict` should not wait for its import.

    return _weights(minimize(cost, start, jac=True, method="BFGS", tol=1e-2).x)


def _chance(weights: Array, features: Array) -> Array:
    return expit(weights[-1]) * expit(features @ weights[:-1])


def _vector(weights: Weights) -> Array:
    return np.array([weights.get(name, 0.0) for name in PARAMETERS])


def _weights(vector: Array) -> Weights:
    return dict(zip(PARAMETERS, vector.tolist(), strict=True))
