"""A project's projections: made after a round, and kept beside it for a lead to review."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from eventscout.data.corpus import Document, Event, Mention, exact_hash
from eventscout.hooks import StageProgress
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.reading import Snapshot

FILE = "projections.json"


class Projection(BaseModel):
    task: int
    words: str
    event: Event
    seed_task: int
    seed: Event
    digest: int
    """Of the two texts. A projection lapses when either is edited."""

    @property
    def mention(self) -> Mention:
        return Mention(self.task, self.event.start, self.event.end, self.words)


_LIST = TypeAdapter(list[Projection])


def digest_of(seed_text: str, text: str) -> int:
    return exact_hash(f"{len(seed_text)} {seed_text}{text}")


def project_labels(
    workspace: Workspace,
    snapshot: Snapshot,
    progress: StageProgress,
    neighbours: int = 2,
) -> list[Document]:
    """The unlabelled tasks that get a projection."""
    from eventscout.projection.expansion import expand
    from eventscout.projection.settings import Expansion

    backend, types = workspace.backend, set(workspace.config.types)
    documents = snapshot.documents
    projected = expand(
        [document for document in documents if document.is_annotated],
        [document for document in documents if not document.is_annotated],
        backend.encoder(backend.base_encoder(workspace.project)),
        backend.parser,
        Expansion(neighbours=neighbours),
        progress,
        snapshot.languages,
    )
    kept = ([e for e in d.events or () if e.type in types] for d in projected)
    return [
        d.model_copy(update={"events": own}) for d, own in zip(projected, kept, strict=True) if own
    ]


def store_projections(
    folder: Path, documents: Sequence[Document], projected: Sequence[Document]
) -> None:
    by_id, rows = {document.id: document for document in documents}, []
    for document in projected:
        for event in document.events or ():
            assert event.seed
            source, place = by_id[event.seed.id], (event.seed.start, event.seed.end, event.type)
            rows.append(
                Projection(
                    task=int(document.id or 0),
                    words=document.text[event.start : event.end],
                    event=event,
                    seed_task=int(source.id or 0),
                    seed=next(own for own in source.events or () if own.key == place),
                    digest=digest_of(source.text, document.text),
                )
            )
    scratch = folder / f"{FILE}.part"
    scratch.write_bytes(_LIST.dump_json(rows, exclude_defaults=True))
    scratch.replace(folder / FILE)


def newest_projections(workspace: Workspace) -> tuple[int, list[Projection]]:
    """With the round that they follow, which may be older than the published one."""
    found = workspace.index().folder.parent.glob(f"*/{FILE}")
    number = max((int(path.parent.name) for path in found), default=0)
    return number, projections_of(workspace, number)


def projections_of(workspace: Workspace, number: int) -> list[Projection]:
    try:
        return _LIST.validate_json((workspace.index(number).folder / FILE).read_bytes())
    except (OSError, ValueError):
        return []
