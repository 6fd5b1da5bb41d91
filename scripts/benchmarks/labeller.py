"""An independent role labeller, in scikit-learn, which shares only the parser with projection.

Given a trigger, it picks the frame, and then a role or none for each word's subtree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from eventscout.data.corpus import Argument, Event
from eventscout.features.words import ENGLISH, describe
from eventscout.projection.alignment import SAME_SPAN
from eventscout.projection.parser import Node

LONGEST_PATH = 3
_HASHER = FeatureHasher(2**16, input_type="string")


@dataclass
class Sentence:
    """A trigger in its parsed text."""

    text: str
    event: Event
    nodes: list[Node]

    def _lemma(self, index: int) -> str:
        return describe(self.text[slice(*self.nodes[index][:2])], ENGLISH).lemma

    def _chain(self, index: int) -> list[int]:
        head = self.nodes[index].head
        return [index] if head == index else [index, *self._chain(head)]

    @cached_property
    def _verb(self) -> int:
        return next(i for i, node in enumerate(self.nodes) if node.end > self.event.start)

    @cached_property
    def lemma(self) -> str:
        return self._lemma(self._verb)

    @cached_property
    def context(self) -> list[str]:
        return [
            *(f"word {self._lemma(index)}" for index in range(len(self.nodes))),
            *(f"has {n.relation}" for n in self.nodes if n.head == self._verb),
        ]

    @cached_property
    def candidates(self) -> list[tuple[tuple[int, int], list[str]]]:
        """The span and the features of each subtree near the trigger."""
        return list(self._candidates())

    def _candidates(self) -> Iterator[tuple[tuple[int, int], list[str]]]:
        nodes, verb = self.nodes, self._verb
        chains = [self._chain(index) for index in range(len(nodes))]
        voice = any(n.head == verb and n.relation == "auxpass" for n in nodes)
        for index, chain in enumerate(chains):
            up = [i for i in chains[verb] if i not in chain]
            down = [i for i in chain if i not in chains[verb]]
            if index == verb or nodes[index].relation == "punct" or len(down) > 1:
                continue
            if len(up) + len(down) > LONGEST_PATH or chain[-1] != chains[verb][-1]:
                continue
            words = [
                i
                for i, own in enumerate(chains)
                if index in own and (i < verb) == (index < verb) and not set(own) & set(up)
            ]
            words = [i for i in words if i != verb and nodes[i].tag not in ",."] or [index]
            path = (
                "/".join(nodes[i].relation for i in up)
                + "|"
                + "".join(nodes[i].relation for i in down)
            )
            inner = next(
                (i for i in words if nodes[i].head == index and nodes[i].relation == "pobj"), index
            )
            word = self._lemma(index)
            yield (
                (nodes[words[0]].start, nodes[words[-1]].end),
                [
                    f"path {path}",
                    f"path {path} {word if inner != index else ''} {voice}",
                    f"relation {nodes[index].relation}",
                    f"word {word}",
                    f"noun {self._lemma(inner)}",
                    f"tag {nodes[index].tag}",
                    f"side {index < verb} {voice}",
                ],
            )

    @cached_property
    def roles(self) -> list[str]:
        """Each candidate's role, or nothing."""
        roles = [""] * len(self.candidates)
        for argument in self.event.arguments:
            fits = [argument.likeness(*span) for span, _ in self.candidates]
            if fits and max(fits) >= SAME_SPAN:
                roles[fits.index(max(fits))] = argument.role
        return roles


class _Choice:
    """A linear classifier that also copes with a single class."""

    def __init__(self, rows: Sequence[list[str]], labels: Sequence[str]) -> None:
        self._only = labels[0] if len(set(labels)) == 1 else None
        if self._only is None:
            self._model = LinearSVC(C=0.3, random_state=0).fit(_HASHER.transform(rows), labels)

    def __call__(self, rows: Sequence[list[str]]) -> list[str]:
        if self._only is not None or not rows:
            return [self._only or ""] * len(rows)
        return list(self._model.predict(_HASHER.transform(rows)))


class Labeller:
    """Frames by verb, arguments by one classifier for all, and roles by frame."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        by_lemma, by_frame = defaultdict(list), defaultdict(list)
        rows, is_argument = [], []
        for sentence in sentences:
            by_lemma[sentence.lemma].append((sentence.context, sentence.event.type))
            for (_, features), role in zip(sentence.candidates, sentence.roles, strict=True):
                rows.append(_with_frame(features, sentence.event.type))
                is_argument.append(bool(role))
                if role:
                    by_frame[sentence.event.type].append((features, role))
        self._frames = {lemma: _Choice(*zip(*own, strict=True)) for lemma, own in by_lemma.items()}
        self._roles = {frame: _Choice(*zip(*own, strict=True)) for frame, own in by_frame.items()}
        self._arguments = LogisticRegression(solver="liblinear", random_state=0)
        self._arguments.fit(_HASHER.transform(rows), is_argument)

    def label(self, sentence: Sentence) -> tuple[Event, float]:
        """The trigger with a frame and roles, and how sure the choice of arguments is."""
        frame = (
            self._frames[sentence.lemma]([sentence.context])[0]
            if sentence.lemma in self._frames
            else "?"
        )
        arguments, sureness = [], 0.0
        if frame in self._roles and sentence.candidates:
            rows = _HASHER.transform([_with_frame(own, frame) for _, own in sentence.candidates])
            margins = self._arguments.decision_function(rows)
            chosen = [
                own for own, margin in zip(sentence.candidates, margins, strict=True) if margin > 0
            ]
            roles = self._roles[frame]([features for _, features in chosen])
            for ((start, end), _), role in zip(chosen, roles, strict=True):
                arguments.append(Argument(role=role, start=start, end=end))
            sureness = float(np.abs(margins).min())
        trigger = sentence.event
        return Event(
            type=frame, start=trigger.start, end=trigger.end, arguments=tuple(arguments)
        ), sureness


def _with_frame(features: list[str], frame: str) -> list[str]:
    return [*features, *(f"{frame} {feature}" for feature in features[:3])]
