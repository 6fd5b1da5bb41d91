"""Scores that are probabilities, and the rule for which guesses are worth showing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from eventscout.arrays import Array
from eventscout.data.corpus import Document, Event
from eventscout.data.metrics import is_near, scorable

PRIOR_PRECISIONS = (20, 8, 1.5)
Line = tuple[float, float, float]
"""p = σ(ceiling) · σ(slope · log odds + intercept). People's own disagreement sets the ceiling."""
USUAL_EXACT: Line = (0.75, 0.1, 2.0)
USUAL_NEAR: Line = (0.75, 0.3, 3.0)


class Guess(NamedTuple):
    event: Event
    exact: float
    """The network's probability that span and type are both right."""
    near: float
    """Its probability that one edit at most makes them right."""


@dataclass(frozen=True)
class Calibration:
    """Platt scaling with a ceiling, for each probability of a `Guess`."""

    exact: Line = USUAL_EXACT
    near: Line = USUAL_NEAR
    silent_types: tuple[str, ...] = ()

    def pre_labels(self, guesses: Sequence[Guess]) -> list[Event]:
        return self.pre_labels_of_each([guesses])[0]

    def pre_labels_of_each(self, texts: Sequence[Sequence[Guess]]) -> list[list[Event]]:
        """The guesses that are expected to save edits, with calibrated scores.

        An exact guess saves one edit, a near one costs as much as it saves, and any other costs
        one. So a guess pays when P(exact) > 1 − P(near).
        """
        guesses = [(text, guess) for text, own in enumerate(texts) for guess in own]
        exact = _apply(self.exact, [guess.exact for _, guess in guesses])
        near = np.maximum(exact, _apply(self.near, [guess.near for _, guess in guesses]))
        result: list[list[Event]] = [[] for _ in texts]
        for (text, guess), score, pays in zip(
            guesses, exact.tolist(), exact + near > 1, strict=True
        ):
            if pays and guess.event.type not in self.silent_types:
                result[text].append(guess.event.model_copy(update={"score": round(score, 3)}))
        return result


def calibrate(held_out: Sequence[tuple[Document, Sequence[Guess]]]) -> Calibration:
    judged = [
        (guess, *_outcome(guess.event, document))
        for document, guesses in held_out
        for guess in guesses
        if scorable(document, [guess.event])
    ]
    if not judged:
        return Calibration()
    guesses, exact, near = zip(*judged, strict=True)
    lines = (
        _fit([g.exact for g in guesses], exact, USUAL_EXACT),
        _fit([g.near for g in guesses], near, USUAL_NEAR),
    )

    saved, shown = Counter[str](), Counter[str]()
    for document, own in held_out:
        for event in scorable(document, Calibration(*lines).pre_labels(own)):
            saved[event.type] += sum(_outcome(event, document)) - 1
            shown[event.type] += 1
    # Silence a type only when its loss is two standard errors below breaking even.
    silent = [name for name in sorted(shown) if saved[name] < -2 * shown[name] ** 0.5]
    return Calibration(*lines, tuple(silent))


def _outcome(event: Event, document: Document) -> tuple[bool, bool]:
    gold = document.events or ()
    return any(event.key == g.key for g in gold), any(is_near(event, g) for g in gold)


def _apply(line: Line | Array, scores: Sequence[float]) -> Array:
    slope, intercept, ceiling = line
    return expit(ceiling) * expit(slope * logit(np.clip(scores, 1e-4, 1 - 1e-4)) + intercept)


def _fit(scores: Sequence[float], outcomes: Sequence[bool], usual: Line) -> Line:
    """By likelihood, staying near the usual line while there are few outcomes."""

    def cost(line: Array) -> float:
        right = _apply(line, scores).clip(1e-9, 1 - 1e-9)
        misfit = -np.log(np.where(outcomes, right, 1 - right)).sum()
        return float(misfit + np.dot(PRIOR_PRECISIONS, (line - usual) ** 2) / 2)

    slope, intercept, ceiling = minimize(cost, np.array(usual)).x
    return float(slope), float(intercept), float(ceiling)
