"""How well each word fits each type's name. This is what gives pre-labels before any annotation."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex
import torch
from torch import Tensor

from eventscout.arrays import Array
from eventscout.features.encoder import Encoder
from eventscout.features.lexicon import Entry, lexicon
from eventscout.features.space import Space
from eventscout.features.table import TokenTable
from eventscout.features.words import ENGLISH, describe

SIGNS = ("similar", "very_similar", "same_lemma", "shared_synsets", "evokes_frame")
_NAME_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+")


class Names:
    def __init__(self, types: Sequence[str], encoder: Encoder, space: Space, language: str) -> None:
        self._space = space
        words = [_words(name) for name in types]
        lemmas = [_lemmas(own, language) for own in words]
        spelt = [" ".join(own) for own in lemmas]
        self._vectors = space.words(encoder.word_vectors(spelt))
        self._by_lemma: dict[str, dict[int, float]] = defaultdict(dict)
        self._by_synset: dict[str, dict[int, float]] = defaultdict(dict)
        self._by_entry: dict[Entry, Array] = {}
        self._by_frame = {"_".join(own): column for column, own in enumerate(words)}
        for column, own in enumerate(lemmas):
            synsets: dict[str, float] = defaultdict(float)
            for lemma in own:
                self._by_lemma[lemma][column] = 1 / len(own)
                for synset, weight in (
                    lexicon()[lemma].concepts if lemma in lexicon() else {}
                ).items():
                    synsets[synset] += weight
            for synset, weight in _unit(synsets).items():
                self._by_synset[synset][column] = weight

    def fit(self, table: TokenTable) -> Tensor:
        """[lemmas, types, SIGNS]"""
        signs = np.zeros((len(table.lemmas), len(self._vectors), len(SIGNS)), dtype=np.float32)
        signs[..., 0] = (self._space.words(table.lemma_vectors) @ self._vectors.T).numpy()
        signs[..., 1] = 2 * (signs[..., 0] - 0.4).clip(min=0)
        for row, (lemma, entry) in enumerate(zip(table.lemmas, table.entries, strict=True)):
            for column, share in self._by_lemma.get(lemma, {}).items():
                signs[row, column, 2] = share
            if entry is not None:
                if entry not in self._by_entry:
                    self._by_entry[entry] = self._lexical_signs(entry)
                signs[row, :, 3:] = self._by_entry[entry]
        return torch.from_numpy(signs)

    def _lexical_signs(self, entry: Entry) -> Array:
        """[types, the last two SIGNS]"""
        signs = np.zeros((len(self._vectors), 2), dtype=np.float32)
        for synset, weight in _unit(entry.concepts).items():
            for column, theirs in self._by_synset.get(synset, {}).items():
                signs[column, 0] += weight * theirs
        for frame in entry.frames if self._space.settings.frame_weight else ():
            if frame.lower() in self._by_frame:
                signs[self._by_frame[frame.lower()], 1] = len(entry.frames) ** -0.5
        return signs


def _words(name: str) -> list[str]:
    """The words of `Hostile_encounter` or `EndPosition`. Of `Life.Die`, only the subtype's."""
    subtype = regex.split(r"[.:](?=\S)", name)[-1]
    return [word.lower() for word in _NAME_WORD.findall(subtype)] or [name.lower()]


def _lemmas(words: list[str], language: str) -> list[str]:
    """The name's content words. A gerund stands for its verb, as `Killing` does for *kill*."""
    lemmas = [describe(word, language).lemma for word in words]
    if language != ENGLISH:
        return lemmas
    verbs = []
    for lemma in lemmas:
        stem = lemma.removesuffix("ing")
        forms = (stem + "e", stem, stem[:-1]) if stem != lemma else ()
        verbs.append(next((f for f in forms if f in lexicon() and lexicon()[f].verb_share), lemma))
    return [lemma for lemma in verbs if len(lemma) > 2 and lemma != "and"] or verbs


def _unit(weights: dict[str, float]) -> dict[str, float]:
    norm = sum(weight**2 for weight in weights.values()) ** 0.5
    return {key: weight / norm for key, weight in weights.items()}
