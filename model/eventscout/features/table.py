"""The tokens of some texts as rows of arrays, which everything downstream indexes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from eventscout.data.corpus import Mention, Span
from eventscout.data.tokens import covering, tokenize, windows
from eventscout.features.encoder import Encoder
from eventscout.features.language import language_of
from eventscout.features.lexicon import Entry
from eventscout.features.words import Cues, describe
from eventscout.hooks import Progress

CUES = {name: column for column, name in enumerate(Cues._fields)}


class TokenTable:
    def __init__(
        self,
        texts: Sequence[str],
        encoder: Encoder,
        languages: Sequence[str],
        progress: Progress | None = None,
    ) -> None:
        self.texts = texts
        self.tokens = [tokenize(text) for text in texts]
        self.offsets = np.cumsum([0, *map(len, self.tokens)])
        self.text_of = np.repeat(np.arange(len(texts)), np.diff(self.offsets))
        self.context = encoder.context_vectors(texts, self.tokens, progress)

        self.languages = [language_of(text, languages) for text in texts]
        forms: dict[tuple[str, str], int] = {}
        form_of = _array(
            forms.setdefault((text[start:end], language), len(forms))
            for text, tokens, language in zip(texts, self.tokens, self.languages, strict=True)
            for start, end in tokens
        )
        words = [describe(*form) for form in forms]
        numbers = {key: n for n, key in enumerate(dict.fromkeys((w.lemma, w.entry) for w in words))}
        self.lemmas: list[str] = [lemma for lemma, _ in numbers]
        self.entries: list[Entry | None] = [entry for _, entry in numbers]
        self.lemma_vectors = encoder.word_vectors(self.lemmas)
        self.lemma_of = _array(numbers[w.lemma, w.entry] for w in words)[form_of]

        flags = ((w.is_punctuation, w.is_determiner, w.precedes_verbs, w.is_article) for w in words)
        by_row = _array(chain(*flags), np.bool_).view(-1, 4)[form_of]
        punctuation, determiner, auxiliary, article = by_row.T
        self.is_punctuation: Tensor = punctuation
        self.is_article: Tensor = article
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

    @cached_property
    def sentences(self) -> list[range]:
        """The rows of each run that the encoder read at once."""
        return [
            range(first + own.start, first + own.stop)
            for text, tokens, first in zip(
                self.texts, self.tokens, self.offsets.tolist(), strict=False
            )
            for own in windows(text, tokens)
        ]

    @cached_property
    def sentence_of(self) -> Tensor:
        return torch.repeat_interleave(_array(map(len, self.sentences)))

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

    def mention(self, rows: range) -> Mention:
        text, start, end = self.locate(rows)
        return Mention(text, start, end, self.texts[text][start:end], self.trigger(rows))

    def trigger(self, rows: range) -> str:
        """A word's lemma, or a phrase as written, in lower case."""
        if len(rows) == 1:
            return self.lemmas[self.lemma_of[rows.start]]
        text, start, end = self.locate(rows)
        return " ".join(self.texts[text][start:end].lower().split())


def _array(values: Iterable[float], kind: type = np.int64) -> Tensor:
    """Several times as quick as `torch.tensor`."""
    return torch.from_numpy(np.fromiter(values, kind))
