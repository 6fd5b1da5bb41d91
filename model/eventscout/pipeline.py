"""A trained model: reads texts, and gives their pre-labels, induced mentions and doubts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.features.encoder import Encoder
from eventscout.features.matching import Names
from eventscout.features.space import BLOCK, Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.settings import Settings
from eventscout.triggers.calibration import Calibration, Guess
from eventscout.triggers.joiner import Joiner
from eventscout.triggers.memory import Memory, corrected
from eventscout.triggers.spans import Run, best_runs
from eventscout.triggers.ssvqvae import NONE, SSVQVAE, UNSEEN, Inputs

CHUNK_CHARACTERS = 120_000
LEAST_GUESS = 0.1


class Sighting(NamedTuple):
    """A mention of a cluster."""

    event: Event
    trigger: str
    centrality: float
    """The cosine with the cluster's centre."""


@dataclass
class Reading:
    """What a detector makes of one text."""

    pre_labels: list[Event] = field(default_factory=list)
    """What annotators see: seen types, and the clusters that are shown."""
    induced: list[Sighting] = field(default_factory=list)
    """The mentions of every cluster, shown or not."""
    guessed: list[Event] = field(default_factory=list)
    """The network's own pre-labels of seen types, before any remembered correction."""
    possible: list[Event] = field(default_factory=list)
    """Every run that it gives some chance of being a seen type."""
    doubts: dict[str, float] = field(default_factory=dict)
    """For each lemma, how likely it is that the model has it wrong."""


@dataclass
class Detector:
    encoder: Encoder
    settings: Settings
    language: str
    types: list[str]
    space: Space
    network: SSVQVAE
    joiner: Joiner
    calibration: Calibration = field(default_factory=Calibration)
    clusters: list[Cluster] = field(default_factory=list)
    memory: Memory = field(default_factory=Memory.empty)

    @cached_property
    def names(self) -> Names:
        return Names(self.types, self.encoder, self.space, self.language)

    @cached_property
    def centres(self) -> Tensor:
        """For each unseen code, the centre of its cluster."""
        codes = self.network.scale(self.network.unseen_codes).detach()
        centres = codes.clone()
        for cluster in self.clusters:
            own, sizes = list(cluster.codes), torch.tensor(list(cluster.codes.values())).float()
            centres[own] = sizes @ codes[own]
        return centres

    def predict(self, texts: Iterable[str]) -> Iterator[list[Event]]:
        return (reading.pre_labels for reading in self.read(texts, whole=False))

    def read(self, texts: Iterable[str], *, whole: bool = True) -> Iterator[Reading]:
        for chunk in chunks(texts):
            yield from self.view(TokenTable(chunk, self.encoder, self.language)).readings(
                whole=whole
            )

    def view(self, table: TokenTable) -> "View":
        return View(self, table)


class View:
    """One detector's scores on one table of tokens."""

    def __init__(self, detector: Detector, table: TokenTable) -> None:
        self.detector, self.table = detector, table
        self.vectors = Vectors(detector.space, table)
        self._names = detector.names.fit(table) * detector.settings.use_names

    def inputs(self, rows: Tensor, vectors: Tensor) -> Inputs:
        return Inputs(vectors, self.table.cues[rows], self._names[self.table.lemma_of[rows]])

    @torch.no_grad()
    def classify(self, rows: Tensor) -> Tensor:
        """[rows, classes]: probabilities."""
        network = self.detector.network
        parts = [
            network.classes(self.inputs(part, self.vectors[part])) for part in rows.split(BLOCK)
        ]
        return torch.cat(parts).exp()

    @cached_property
    def _scores(self) -> tuple[Tensor, Tensor]:
        """Every row's classes, and its probability of continuing the row before, in one pass."""
        network, joiner = self.detector.network, self.detector.joiner
        table, everything = self.table, torch.arange(len(self.table))
        with torch.no_grad():
            if network.settings.factorised:
                directions, named = network.directions(), network.named(self._names)
                products = self.vectors.times(torch.cat([directions, joiner.sides.weight]))
                classes, sides = products[:, : len(directions)], products[:, len(directions) :]
                for rows in (slice(start, start + BLOCK) for start in range(0, len(table), BLOCK)):
                    own = classes[rows], table.cues[rows], named[table.lemma_of[rows]]
                    classes[rows] = network.factorised(*own).exp()
            else:
                classes, sides = self.classify(everything), self.vectors.times(joiner.sides.weight)
            sides += joiner.sides.bias
            joins = joiner(sides.roll(1, 0), sides, table.same_piece).sigmoid()
        return classes, joins * table.follows

    @property
    def classes(self) -> Tensor:
        return self._scores[0]

    def _runs(self, scores: Tensor, floor: float) -> list[Run]:
        return best_runs(scores, self._scores[1], self.table, floor=floor)

    def guesses(self) -> list[list[Guess]]:
        """For each text, every run that may be a trigger of a seen type."""
        seen = self.classes[:, NONE + 1 : UNSEEN]
        result: list[list[Guess]] = [[] for _ in self.table.texts]
        scores, runs = seen.numpy(), self._runs(seen.sum(1), LEAST_GUESS)
        if not runs:
            return result
        firsts = scores[[run.rows.start for run in runs]]
        for run, column, mean in zip(
            runs, firsts.argmax(1).tolist(), firsts.max(1).tolist(), strict=True
        ):
            most = mean
            if len(run.rows) > 1:
                own = scores[run.rows.start : run.rows.stop]
                column = int(own.mean(0).argmax())
                mean, most = float(own[:, column].mean()), float(own[:, column].max())
            text, start, end = self.table.locate(run.rows)
            event = Event(type=self.detector.types[column], start=start, end=end)
            exact, near = mean * run.fit, run.score + most * (1 - run.fit)
            result[text].append(Guess(event, exact, near))
        return result

    def unexplained(self) -> list[Run]:
        """The runs that look like events, and of no seen type."""
        least = self.detector.settings.least_eventness
        return [run for run in self._runs(self.classes[:, UNSEEN], least) if run.score >= least]

    @torch.no_grad()
    def quantise(self, mentions: Sequence[range]) -> tuple[Tensor, Tensor, Tensor]:
        """Each mention's f_c(v), its unseen code, and the cosine between the two."""
        network, vectors = self.detector.network, self.vectors.of_mentions(mentions)
        points = network.embed(vectors)
        best, codes = (points @ network.scale(network.unseen_codes).T).max(1)
        lengths = points.norm(dim=1) * network.scale(network.unseen_codes).norm(dim=1)[codes]
        return points, codes, best / lengths.clamp(min=1e-8)

    def readings(self, *, whole: bool = True) -> list[Reading]:
        """Unless `whole`, only their pre-labels are complete."""
        calibration, settings = self.detector.calibration, self.detector.settings
        readings = []
        guesses = self.guesses()
        for own, guessed in zip(guesses, calibration.pre_labels_of_each(guesses), strict=True):
            readings.append(
                Reading(list(guessed), guessed=guessed, possible=[g.event for g in own])
            )
        for text, sighting, cluster in self._induced(whole):
            reading, event = readings[text], sighting.event
            if not any(event.overlaps(other) for other in reading.pre_labels):
                reading.induced.append(sighting)
                if cluster.shown and (event.score or 0) >= settings.shown_eventness:
                    reading.pre_labels.append(event)
                    # Until people have judged a cluster, a text that shows it is worth a visit.
                    reading.doubts[f"cluster {cluster.id}"] = 0.5 ** (
                        1 + cluster.kept + cluster.deleted
                    )
        for text, span, correction in self.detector.memory.recall(
            self.vectors, settings.like_context
        ):
            readings[text].pre_labels = corrected(readings[text].pre_labels, span, correction)
        for text, lemma, doubt in self._doubts() if whole else ():
            readings[text].doubts[lemma] = max(doubt, readings[text].doubts.get(lemma, 0))
        for reading in readings:
            reading.pre_labels.sort(key=lambda event: event.start)
        return readings

    def _induced(self, whole: bool) -> Iterator[tuple[int, Sighting, Cluster]]:
        cluster_of = {
            code: cluster
            for cluster in self.detector.clusters
            if whole or cluster.shown
            for code in cluster.codes
        }
        if not cluster_of:
            return
        least = 0 if whole else self.detector.settings.shown_eventness - 0.001
        runs = [run for run in self.unexplained() if run.score >= least]
        points, codes, cosines = self.quantise([run.rows for run in runs])
        centrality = torch.cosine_similarity(points, self.detector.centres[codes]).tolist()
        for run, code, cosine, central in zip(
            runs, codes.tolist(), cosines.tolist(), centrality, strict=True
        ):
            if code in cluster_of and cosine >= self.detector.settings.least_affinity:
                text, start, end = self.table.locate(run.rows)
                cluster, score = cluster_of[code], round(run.score, 3)
                event = Event(type=NEW_TYPE, start=start, end=end, score=score, cluster=cluster.id)
                yield text, Sighting(event, self.table.trigger(run.rows), central), cluster

    def _doubts(self) -> Iterator[tuple[int, str, float]]:
        no_seen_type = self.classes[:, NONE] + self.classes[:, UNSEEN]
        best = torch.cat([no_seen_type[:, None], self.classes[:, NONE + 1 : UNSEEN]], dim=1).amax(1)
        rows = ((best < 0.9) & ~self.table.is_punctuation).nonzero()[:, 0]
        lemmas, doubts = self.table.lemma_of[rows].tolist(), (1 - best[rows]).tolist()
        for row, lemma, doubt in zip(rows.tolist(), lemmas, doubts, strict=True):
            yield int(self.table.text_of[row]), self.table.lemmas[lemma], doubt


def chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """Enough text at a time for full batches, and little enough for memory."""
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        size += len(text) + 1
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
