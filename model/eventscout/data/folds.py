"""The folds of cross-validation. A text keeps its fold for good, and copies share one."""

from eventscout.data.corpus import Document, text_hash

FOLDS = 5
HELD_OUT = 0
"""The fold on which whole models are compared, and which fine-tuning never sees."""


def fold_of(text: str) -> int:
    return text_hash(text) % FOLDS


def inner_fold_of(text: str) -> int:
    """A second split, independent of the first, for what is fitted to a fold's predictions."""
    return text_hash(text) // FOLDS % FOLDS


def is_held_out(document: Document) -> bool:
    return document.is_annotated and fold_of(document.text) == HELD_OUT
