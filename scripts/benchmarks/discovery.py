"""How many of the top 20 clusters are worth promoting, with no triggers given.

    python -m scripts.benchmarks.discovery CORPUS [--seen 20] [--labelled 500]

A cluster is promotable if it has 15 mentions or more, 70% of them gold mentions of one unseen type.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from eventscout.data.corpus import Document, Event
from eventscout.data.tokens import tokenize
from eventscout.discovery import discover
from eventscout.features.words import ENGLISH, describe
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, by_frequency, only, parser_for, start

Mentions = Sequence[tuple[Document, Event]]
TOP = 20


def promotable(
    clusters: Sequence[Mentions], pool: Sequence[Document], seen: Collection[str]
) -> dict[str, tuple[int, float]]:
    """By type: the place of its best-ranked promotable cluster, and the share of the type in it."""
    gold = {
        (d.text, e.start, e.end): e.type for d in pool for e in d.events or () if e.type not in seen
    }
    totals, found = Counter(gold.values()), dict[str, tuple[int, float]]()
    for place, mentions in enumerate(clusters):
        for name, count in Counter(
            gold.get((d.text, e.start, e.end)) for d, e in mentions
        ).most_common(1):
            if name and len(mentions) >= 15 and count >= 0.7 * len(mentions):
                found.setdefault(name, (place, 100 * count / totals[name]))
    return found


def hidden_types(bench: Bench, size: int, seed: int) -> dict[str, float]:
    """Every other type, by frequency, is hidden. One with 30 pool mentions is found if a top
    cluster has 10 mentions or more, and half of them overlap that type's."""
    seen, order = by_frequency(bench.train)[::2], bench.shuffled(seed)
    labelled, pool = [only(seen, document) for document in order[:size]], order[size:]
    totals = Counter(e.type for d in pool for e in d.events or () if e.type not in seen)
    gold, covers = {d.text: d.events or [] for d in pool}, dict[str, float]()
    listing = discover(bench.fit(labelled, pool, seed, seen), [Document(text=d.text) for d in pool])
    for _, mentions in listing[:TOP]:
        counts = Counter(
            name for d, e in mentions for name in {g.type for g in gold[d.text] if g.overlaps(e)}
        )
        for name, count in counts.items():
            if totals[name] >= 30 and len(mentions) >= 10 and 2 * count >= len(mentions):
                covers[name] = max(covers.get(name, 0), 100 * count / totals[name])
    return {
        "Hidden types": sum(count >= 30 for count in totals.values()),
        "Found": len(covers),
        "Cover, %": sum(covers.values()) / max(len(covers), 1),
    }


def past_tense_lemmas(pool: Sequence[Document], labelled: Sequence[Document]) -> list[Mentions]:
    """The baseline: one cluster for each lemma that is never a seen trigger, by its past tenses."""
    taken = {
        describe(d.text[e.start : e.end], ENGLISH).lemma for d in labelled for e in d.events or ()
    }
    mentions, past = defaultdict(list), Counter[str]()
    for document in pool:
        for first, last in tokenize(document.text):
            word = describe(document.text[first:last], ENGLISH)
            if word.entry and word.lemma not in taken:
                mentions[word.lemma].append((document, Event(type="?", start=first, end=last)))
                past[word.lemma] += int(word.cues.past)
    return [mentions[lemma] for lemma, _ in past.most_common()]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seen", type=int, default=20)
    parser.add_argument("--labelled", type=int, default=500)
    bench = start(parser)
    seen, size = by_frequency(bench.train)[: bench.options.seen], bench.options.labelled
    rows: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for seed in bench.seeds:
        order = bench.shuffled(seed)
        labelled, pool = [only(seen, document) for document in order[:size]], order[size:]
        rivals = {"Commonest past-tense lemmas": past_tense_lemmas(pool, labelled)}
        frames = {"Eventscout, no frames": 0, "Eventscout": bench.settings.frame_weight}
        for name, weight in frames.items():
            listing = discover(
                bench.fit(labelled, pool, seed, seen, frame_weight=weight),
                [Document(text=d.text) for d in pool],
            )
            rivals[name] = [mentions for _, mentions in listing]
        for name, clusters in rivals.items():
            shares = [share for _, share in promotable(clusters[:TOP], pool, seen).values()]
            rows[name].append((len(shares), sum(shares) / max(len(shares), 1)))
    print_table(
        ["", f"Promotable types in the top {TOP}", "Share of their mentions covered"],
        [[name, *map(list, zip(*runs, strict=True))] for name, runs in rows.items()],
    )


if __name__ == "__main__":
    main()
