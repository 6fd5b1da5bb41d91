"""The table of formats that can be written, and what each has to leave out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from eventscout.data.corpus import Document
from eventscout.data.formats.brat import INDEX
from eventscout.data.formats.writers import brat, hugging_face, spacy, text
from eventscout.data.splits import split
from eventscout.errors import EventscoutError

Format = Literal["jsonl", "conll", "csv", "spacy", "hf", "brat"]
Parts = Mapping[str, Sequence[Document]]

AS_TEXT: dict[str, Callable[[Sequence[Document]], Iterator[str]]] = {
    "jsonl": text.corpus_lines,
    "conll": text.conll,
    "csv": text.table,
}


def write(
    kind: str, documents: Sequence[Document], out: Path, shares: Sequence[float] = ()
) -> None:
    """With `shares`, `out` is a folder with a train, a dev and a test part."""
    if (shares or kind in ("hf", "brat")) and out.is_dir() and any(out.iterdir()):
        raise EventscoutError(f"{out} is not empty: choose a new folder.")
    parts: Parts = split(documents, shares) if shares else {"train": documents}
    if kind == "hf":
        hugging_face.write_dataset(parts, out)
        return
    for name, own in parts.items():
        path = out / f"{name}.{kind}".removesuffix(".brat") if shares else out
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind in AS_TEXT:
            path.write_bytes("".join(AS_TEXT[kind](own)).encode())
        else:
            (spacy.write_docbin if kind == "spacy" else brat.write_brat)(own, path)


def losses(kind: str, documents: Sequence[Document]) -> list[str]:
    """In sentences, what the format cannot say of these documents."""
    annotated = [own for own in documents if own.is_annotated]
    events = [event for own in annotated for event in own.events or ()]
    older = sum(own.complete_for is not None for own in annotated)
    partial = sum(
        d.events is not None and bool(d.complete_for is not None or d.disputed) for d in documents
    )
    lacking = {"Texts left out, since nobody went through them": len(documents) - len(annotated)}
    counts: dict[str, int] = {}
    if kind == "conll":
        counts = lacking | {
            "Texts that are older than a type, whose unmarked words are all tagged O": older,
            "Roles left out": sum(len(event.arguments) for event in events),
            "Overlapping triggers left out": len(events)
            - sum(len(text.apart(own)) for own in annotated),
            "Disputed spans, whose sentences are left out": sum(
                len(own.disputed) for own in annotated
            ),
        }
    elif kind == "spacy":
        unsure = sum(own.complete_for is not None or bool(own.disputed) for own in annotated)
        counts = lacking | {
            "Texts with partial labels, which `ents` can say and `spans` cannot": unsure
        }
    elif kind == "csv":
        counts = {
            "Texts left out, since they have no label": sum(
                not (d.events or d.is_annotated) for d in documents
            ),
            "Disputed and rejected spans left out": sum(
                len(d.disputed) + len(d.rejected) for d in documents
            ),
        }
    elif kind == "brat":
        counts = {f"Texts with partial labels, which only {INDEX} tells from the others": partial}
    return [f"{what}: {number:,}." for what, number in counts.items() if number]
