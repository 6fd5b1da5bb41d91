"""The tokens of some texts as rows of arrays, which everything downstream indexes."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from eventscout.data.corpus import Span
from eventscout.data.tokens import covering, tokenize
from eventscout.features.encoder import Encoder
from eventscout.features.lexicon import Entry
from eventscout.features.words import Cues, describe
from eventscout.hooks import Progress

CUES = {name: column for column, name in enumerate(Cues._fields)}


class TokenTable:
    def __init__(
        self,
        texts: Sequence[str],
        encoder: Encoder,
        language: str,
        progress: Progress | None = None,
    ) -> None:
        self.texts = texts
        self.tokens = [tokenize(text) for text in texts]
        self.offsets = np.cumsum([0, *map(len, self.tokens)])
        self.text_of = np.repeat(np.arange(len(texts)), np.diff(self.offsets))
        self.context = encoder.context_vectors(texts, self.tokens, progress)

        forms: dict[str, int] = {}
        form_of = _array(
            forms.setdefault(text[start:end], len(forms))
            for text, tokens in zip(texts, self.tokens, strict=True)
            for start, end in tokens
        )
        words = [describe(form, language) for form in forms]
        entries = {word.lemma: word.entry for word in words}
        numbers = {lemma: number for number, lemma in enumerate(entries)}
        self.lemmas: list[str] = list(entries)
        self.entries: list[Entry | None] = list(entries.values())
        self.lemma_vectors = encoder.word_vectors(self.lemmas)
        self.lemma_of = _array(numbers[w.lemma] for w in words)[form_of]

        flags = ((w.is_punctuation, w.is_determiner, w.precedes_verbs) for w in words)
        punctuation, determiner, auxiliary = _array(chain(*flags), np.bool_).view(-1, 3)[form_of].T
        self.is_punctuation: Tensor = punctuation
        self.follows = torch.from_numpy(np.diff(self.text_of, prepend=-1) == 0)
        """Whether the row before belongs to the same text."""
        self.cues = _array(chain(*(w.cues for w in words)), np.float32).view(-1, len(CUES))[form_of]
        verb = self.cues[:, CUES["verb"]] * self.follows
        self.cues[:, CUES["verb_after_determiner"]] = verb * determiner.roll(1)
        self.cues[:, CUES["verb_after_auxiliary"]] = verb * auxiliary.roll(1)
        self.same_piece = (self.context[:, :32] == self.context[:, :32].roll(1, 0)).all(1)
        """Whether the encoder read this token and the one before as one sub-word."""
        self.is_candidate = self.cues[:, CUES["candidate"]] > 0

    def __len__(self) -> int:
        return len(self.text_of)

    def rows(self, text: int, span: Span | None = None) -> range:
        """The rows of one text, or of a span in it."""
        first, last = int(self.offsets[text]), int(self.offsets[text + 1])
        if span is None:
            return range(first, last)
        own = covering(self.texts[text], self.tokens[text], span.start, span.end)
        return range(first + own.start, first + own.stop)

    def locate(self, rows: range) -> tuple[int, int, int]:
        """The text of a run of rows, and the run's start and end in it."""
        text = int(self.text_of[rows.start])
        tokens, first = self.tokens[text], self.offsets[text]
        return text, tokens[rows.start - first][0], tokens[rows.stop - 1 - first][1]

    def trigger(self, rows: range) -> str:
        """A word's lemma, or a phrase as written, in lower case."""
        if len(rows) == 1:
            return self.lemmas[self.lemma_of[rows.start]]
        text, start, end = self.locate(rows)
        return " ".join(self.texts[text][start:end].lower().split())


def _array(values: Iterable[float], kind: type = np.int64) -> Tensor:
    """Several times as quick as `torch.tensor`."""
    return torch.from_numpy(np.fromiter(values, kind))
