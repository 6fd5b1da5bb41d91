"""A name for a cluster, from what its triggers share."""

from collections import Counter

from eventscout.features.lexicon import lexicon

DOMINANT, SHARED, LONGEST_FRAME = 0.5, 0.7, 3


def name_for(triggers: Counter[str]) -> str:
    """The noun of its main word. If it has no main word, the FrameNet frame that most share."""
    triggers = Counter({own: n for own, n in triggers.items() if " " not in own}) or triggers
    commonest = triggers.most_common(1)[0][0]
    family = [word for word, _ in triggers.most_common() if _are_related(word, commonest)]
    if sum(triggers[word] for word in family) < DOMINANT * triggers.total():
        frames = Counter[str]()
        for word in filter(lexicon().__contains__, triggers):
            frames.update(dict.fromkeys(lexicon()[word].frames, triggers[word]))
        for frame, count in frames.most_common():
            if count >= SHARED * triggers.total() and frame.count("_") < LONGEST_FRAME:
                return frame.replace("_", " ")
    nouns = (w for w in family if w in lexicon() and lexicon()[w].event_noun_share > 0.5)
    return next(nouns, commonest).capitalize()


def _are_related(one: str, other: str) -> bool:
    """As *inhibit* and *inhibition* are."""
    stem = max(4, min(len(one), len(other)) - 2)
    return one[:stem] == other[:stem]
