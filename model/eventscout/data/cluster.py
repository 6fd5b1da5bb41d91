"""What is said of a cluster, to people and in stored files."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel

Item = TypeVar("Item")


class Quote(BaseModel):
    """A mention with a little of its text."""

    before: str
    trigger: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int, width: int = 70) -> "Quote":
        before, after = text[max(0, start - width) : start], text[end : end + width]
        return cls(before=before, trigger=text[start:end], after=after)

    def __str__(self) -> str:
        return " ".join(f"{self.before}[{self.trigger}]{self.after}".split())


class Cluster(BaseModel):
    id: int = 0
    name: str
    size: int
    triggers: dict[str, int]
    """The commonest, with their counts."""
    examples: list[Quote]
    """The most central mentions, taking the triggers in turn."""
    score: float
    shown: bool = False
    """Whether annotators see it."""
    cutoff: float = -1
    """Annotators see a mention only if its eventness times its centrality comes to this."""
    nearest_type: str | None = None
    more_of: str | None = None
    """The seen type of which it seems to hold more mentions, and so is no new type."""
    kept: int = 0
    deleted: int = 0
    codes: dict[int, int]
    """Its unseen codes, with the number of mentions of each."""


def by_turns(mentions: Sequence[Item], triggers: Sequence[str]) -> list[Item]:
    """Let each trigger's first mentions come early, so that a few lines show a whole cluster."""
    sizes, turns, places = Counter(triggers), Counter[str](), []
    for trigger in triggers:
        turns[trigger] += 1
        places.append(turns[trigger] / math.sqrt(sizes[trigger]))
    return [mentions[index] for index in sorted(range(len(places)), key=places.__getitem__)]
