"""Build model/eventscout/resources/lexicon.tsv.gz from WordNet 3.0 and FrameNet's lexical units.

    python scripts/build_lexicon.py --framenet luIndex.xml [--wordnet /usr/share/wordnet]

WordNet is Debian's wordnet-base. FrameNet is the release's luIndex.xml, or a TSV with the columns
`lu` and `frame`. The columns written are described in model/eventscout/features/lexicon.py.
"""

import argparse
import csv
import gzip
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

OUTPUT = Path(__file__).parents[1] / "model" / "eventscout" / "resources" / "lexicon.tsv.gz"

# Lexicographer files, numbered as in lexnames(5WN).
EVENT_NOUNS = {4, 11, 19, 22}  # act, event, phenomenon, process
STATIVE_VERBS, SPEECH_VERBS = 42, 32
MENTAL_VERBS = {31, 37, 39}  # cognition, emotion, perception
PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
SENSE_KEY_PARTS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
AUXILIARIES = {"be", "have", "do", "will", "can", "may", "must", "shall"}
SMALLEST_WEIGHT = 0.08


@dataclass(frozen=True)
class Synset:
    key: str
    lexicographer_file: int
    hypernyms: tuple[str, ...]
    derived_verbs: tuple[str, ...]

    @property
    def is_verb(self) -> bool:
        return self.key.startswith("v")

    @property
    def is_event_noun(self) -> bool:
        return self.lexicographer_file in EVENT_NOUNS


def records(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("|")[0].split() for line in lines if not line.startswith(" ")]


def read_synsets(wordnet: Path) -> dict[str, Synset]:
    synsets = {}
    for name, part in PARTS.items():
        for fields in records(wordnet / f"data.{name}"):
            at = 4 + 2 * int(fields[3], 16)
            pointers = [fields[at + 1 + 4 * n : at + 4 + 4 * n] for n in range(int(fields[at]))]
            synsets[part + fields[0]] = Synset(
                part + fields[0],
                int(fields[1]),
                tuple(p + offset for kind, offset, p in pointers if kind == "@"),
                tuple(p + offset for kind, offset, p in pointers if kind == "+" and p == "v"),
            )
    return synsets


def read_senses(wordnet: Path, synsets: dict[str, Synset]) -> dict[str, dict[Synset, float]]:
    """Each word's senses, with their smoothed counts in WordNet's tagged texts."""
    counts = {
        (key.split("%")[0], SENSE_KEY_PARTS[key.split("%")[1][0]], int(rank)): int(count)
        for key, rank, count in records(wordnet / "cntlist.rev")
    }
    senses: dict[str, dict[Synset, float]] = defaultdict(dict)
    for name, part in PARTS.items():
        for word, _, total, *rest in records(wordnet / f"index.{name}"):
            for rank, offset in enumerate(rest[-int(total) :], 1):
                senses[word][synsets[part + offset]] = counts.get((word, part, rank), 0) + 1 / rank
    return {
        word: own
        for word, own in senses.items()
        if (word.isalpha() and len(word) > 2 and word not in AUXILIARIES) or word == "go"
    }


def read_frames(path: Path) -> dict[str, dict[str, set[str]]]:
    """word -> part of speech -> frames."""
    if path.suffix == ".xml":
        elements = ElementTree.parse(path).iterfind("{*}lu")
        units = [(unit.attrib["name"], unit.attrib["frameName"]) for unit in elements]
    else:
        with path.open(encoding="utf-8") as file:
            units = [(row["lu"], row["frame"]) for row in csv.DictReader(file, delimiter="\t")]
    frames: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for unit, frame in units:
        word, _, part = unit.rpartition(".")
        frames[word.lower()][part].add(frame)
    return frames


def concepts(senses: dict[Synset, float]) -> dict[str, float]:
    """The word's event senses, their hypernyms, and the verbs that its event nouns derive from."""
    events = {s: share for s, share in senses.items() if s.is_verb or s.is_event_noun}
    weights: dict[str, float] = defaultdict(float)
    for synset, share in events.items():
        share /= sum(events.values())
        weights[synset.key] += share
        for key in synset.hypernyms:
            weights[key] += share * 0.7
        for key in set(synset.derived_verbs):
            weights[key] += share / len(set(synset.derived_verbs))
    return {key: weight for key, weight in sorted(weights.items()) if weight >= SMALLEST_WEIGHT}


def irregular_forms(wordnet: Path, counts: dict[str, dict[Synset, float]]) -> dict[str, list[str]]:
    """By verb: forms such as *won* and *shot*, unless they are mostly words of their own."""
    forms = defaultdict(list)
    for form, verb, *_ in records(wordnet / "verb.exc"):
        own = sum(n for synset, n in counts.get(form, {}).items() if synset.key[0] in "nv")
        theirs = sum(n for synset, n in counts.get(verb, {}).items() if synset.is_verb)
        if form in counts and theirs > 0.8 * own and form != verb:
            forms[verb].append(form)
    return forms


def rows(wordnet: Path, framenet: Path) -> list[list[str]]:
    frames = read_frames(framenet)
    words = read_senses(wordnet, read_synsets(wordnet))
    forms, result = irregular_forms(wordnet, words), []
    for word, counts in sorted(words.items()):
        uses = sum(counts.values())
        senses = {synset: count / uses for synset, count in counts.items()}
        verb = sum(share for s, share in senses.items() if s.is_verb)
        noun = sum(share for s, share in senses.items() if s.is_event_noun)
        state = sum(share for s, share in senses.items() if s.lexicographer_file == STATIVE_VERBS)
        mental = sum(share for s, share in senses.items() if s.lexicographer_file in MENTAL_VERBS)
        speech = sum(share for s, share in senses.items() if s.lexicographer_file == SPEECH_VERBS)
        own = frames.get(word, {})
        if verb or noun or "v" in own or "n" in own:
            named = Counter(frame for part in "vn" for frame in own.get(part, ()))
            result.append(
                [
                    word,
                    *(f"{share:.2f}" for share in (verb, noun, state, mental, speech)),
                    str(round(uses)),
                    " ".join(sorted(named)),
                    " ".join(f"{key}:{weight:.2f}" for key, weight in concepts(senses).items()),
                    " ".join(forms.get(word, ())),
                ]
            )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--framenet", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=OUTPUT)
    arguments = parser.parse_args()
    table = rows(arguments.wordnet, arguments.framenet)
    text = "".join("\t".join(row) + "\n" for row in table)
    arguments.out.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"{len(table)} words in {arguments.out}")


if __name__ == "__main__":
    main()
