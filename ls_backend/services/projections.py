"""A project's projections: made after a round, and kept beside it for a lead to review."""

from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from eventscout.data.corpus import Argument, Document, Event, Mention, exact_hash
from eventscout.hooks import StageProgress
from ls_backend.domain.decisions import Verdict
from ls_backend.services.models import Models
from ls_backend.services.snapshot import Snapshot
from ls_backend.store.erasing import PROJECTIONS
from ls_backend.store.projects import StoredProject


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

    def key_of(self, argument: Argument) -> str:
        return f"{self.mention.key}:{argument.start}:{argument.role}"


_LIST = TypeAdapter(list[Projection])


def digest_of(seed_text: str, text: str) -> int:
    return exact_hash(f"{len(seed_text)} {seed_text}{text}")


def project_labels(
    project: StoredProject,
    models: Models,
    snapshot: Snapshot,
    progress: StageProgress,
    neighbours: int = 2,
) -> list[Document]:
    """The unlabelled tasks that get a projection."""
    from eventscout.projection.expansion import expand
    from eventscout.projection.settings import Expansion

    projected = expand(
        [document for document in snapshot.documents if document.is_annotated],
        [document for document in snapshot.documents if not document.is_annotated],
        models.encoder(models.base_encoder(project)),
        models.parser,
        Expansion(neighbours=neighbours),
        progress,
        snapshot.languages,
    )
    kept = (
        [e for e in d.events or () if e.type in snapshot.records.state.types] for d in projected
    )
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
    scratch = folder / f"{PROJECTIONS}.part"
    scratch.write_bytes(_LIST.dump_json(rows, exclude_defaults=True))
    scratch.replace(folder / PROJECTIONS)


def newest_projections(project: StoredProject) -> int:
    """The round that they follow, which may be older than the published one."""
    return max(
        (int(path.parent.name) for path in project.folder.glob(f"rounds/*/{PROJECTIONS}")),
        default=0,
    )


def unjudged_projections(project: StoredProject, number: int) -> list[Projection]:
    """Without those that a lead has judged, or whose task was submitted or edited, since."""
    try:
        found = _LIST.validate_json((project.index(number).folder / PROJECTIONS).read_bytes())
    except (OSError, ValueError):
        return []
    state, submitted = project.state, project.mirror.annotated()
    texts = project.mirror.texts(task for own in found for task in (own.task, own.seed_task))
    return [
        own
        for own in found
        if own.event.type in state.types
        and own.task not in submitted
        and own.digest == digest_of(texts.get(own.seed_task, ""), texts.get(own.task, ""))
        and not any(
            verdict.confirmed
            and verdict.start == own.event.start
            and (verdict.accepted or name == own.event.type)
            for name, verdict in state.verdicts.get(own.task, ())
        )
    ]


def verdict_on(
    projection: Projection, text: str, ticked: Collection[str], *, accepted: bool
) -> Verdict:
    """With those of its roles whose keys are `ticked`."""
    roles = [
        own for own in projection.event.arguments if accepted and projection.key_of(own) in ticked
    ]
    arguments = tuple(own.model_dump() | {"words": text[own.start : own.end]} for own in roles)
    return Verdict.of(projection.mention, accepted=accepted, confirmed=True, arguments=arguments)
