"""The schema. A change here needs a migration in migrations/versions. Times are Unix seconds."""

import time
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from eventscout.data.formats.label_studio.regions import Json


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        Json: JSON,
        list[Json]: JSON,
        list[int]: JSON,
        float: Double,
    }


class Project(Base):
    """Label Studio can reuse an id, so a project is its id and its time of creation."""

    __tablename__ = "projects"
    __table_args__ = (UniqueConstraint("studio_id", "created"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    studio_id: Mapped[int]
    created: Mapped[int] = mapped_column(BigInteger)
    title: Mapped[str] = mapped_column(default="")
    organisation: Mapped[str | None]
    """Label Studio's, as its id and time of creation. Only that one can confirm a deletion."""
    label_config: Mapped[str] = mapped_column(default="")
    """As it was when we last took in what people had done."""
    experience: Mapped[Json] = mapped_column(default=dict)
    """Which types each annotator has had, and since when."""
    revision: Mapped[int] = mapped_column(default=0)
    """Drawn anew whenever its decisions change."""
    published: Mapped[int | None]
    """The newest round that was published. A rollback may serve an earlier one."""
    queue: Mapped[list[int]] = mapped_column(default=list)
    """The tasks to label next, in order."""
    needs_approval: Mapped[bool] = mapped_column(default=False)
    """Whether promotions typed in Label Studio wait for a lead."""
    tuning: Mapped[Json] = mapped_column(default=dict)
    """`encoder`: the fine-tuned one that rounds build on, while the configured one is `base`.
    `for_language`: the encoder that the texts called for, which holds while none is configured.
    `asked_at`: how many tasks were annotated when a fine-tune was last queued by itself."""
    deleted: Mapped[bool] = mapped_column(default=False)
    """Whether Label Studio no longer shows it. It is kept until that proves to be a deletion."""


class OfProject:
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id"), primary_key=True, sort_order=-1
    )


class Round(OfProject, Base):
    __tablename__ = "rounds"

    number: Mapped[int] = mapped_column(primary_key=True)
    finished_at: Mapped[float] = mapped_column(default=time.time)
    fingerprint: Mapped[str]
    """Of everything that it learnt from. Reading the same again starts no round."""
    schema: Mapped[str]
    """Of the types and the promotions behind them."""
    withheld: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    """Why it was not published."""
    figures: Mapped[Json]


class ClusterRow(OfProject, Base):
    """A cluster as last seen. It stays when the cluster goes, so that no id is used twice."""

    __tablename__ = "clusters"

    id: Mapped[int] = mapped_column(primary_key=True)
    last_round: Mapped[int]
    description: Mapped[Json]


class OfferRow(Base):
    __tablename__ = "offers"
    __table_args__ = (Index(None, "project_id", "task"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    task: Mapped[int]
    made_at: Mapped[float] = mapped_column(default=time.time)
    round: Mapped[int]
    events: Mapped[list[Json]]


class StartRow(OfProject, Base):
    __tablename__ = "starts"

    annotation: Mapped[int] = mapped_column(primary_key=True)
    round: Mapped[int | None]
    events: Mapped[list[Json]]
    text_hash: Mapped[int | None] = mapped_column(BigInteger)
    held: Mapped[list[Json]]
    saved_at: Mapped[float | None]


class DecisionRow(OfProject, Base):
    __tablename__ = "decisions"

    number: Mapped[int] = mapped_column(primary_key=True)
    body: Mapped[Json]
    """A `domain.decisions.Decision`."""


class EditRow(Base):
    __tablename__ = "journal"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    decision: Mapped[int]
    task: Mapped[int]
    annotation: Mapped[int]
    region: Mapped[str]
    before: Mapped[list[Json]]
    after: Mapped[list[Json]]
    state: Mapped[str]


class Save(OfProject, Base):
    """A recent version of an annotation: one that a webhook carried, or one that we wrote."""

    __tablename__ = "saves"

    annotation: Mapped[int] = mapped_column(primary_key=True)
    saved_at: Mapped[float] = mapped_column(primary_key=True)
    is_ours: Mapped[bool] = mapped_column(primary_key=True)
    task: Mapped[int]
    result: Mapped[list[Json]]
    replaced: Mapped[float | None]
    """If it is ours, the `saved_at` of the version that we had read."""
    edits: Mapped[list[int]]
    """The journal's entries that it made."""


class SignIn(Base):
    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[float]


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (UniqueConstraint("studio_id", "kind", "slot"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    studio_id: Mapped[int]
    kind: Mapped[str] = mapped_column(default="round")
    """round or finetune."""
    slot: Mapped[str]
    """waiting, running or last. A project has at most one job of a kind in each."""
    forced: Mapped[bool] = mapped_column(default=False)
    """Train even if nothing has changed."""
    cancelled: Mapped[bool] = mapped_column(default=False)
    due_at: Mapped[float]
    failures: Mapped[int] = mapped_column(default=0)
    stage: Mapped[str] = mapped_column(default="")
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    outcome: Mapped[str] = mapped_column(default="")
    failed: Mapped[bool] = mapped_column(default=False)
    updated_at: Mapped[float] = mapped_column(default=time.time, onupdate=time.time)
    """A running job renews this every few seconds."""
