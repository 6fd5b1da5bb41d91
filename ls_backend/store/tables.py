"""The schema. A change here needs a migration in migrations/versions. Times are Unix seconds."""

import time
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Json = dict[str, Any]
IN_FORCE = ("applying", "applied")
"""The states in which an action counts."""
ABSORBING = ("promote", "merge", "vote", "join")
"""The kinds of action by which a cluster becomes part of something else."""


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
    label_config: Mapped[str] = mapped_column(default="")
    published: Mapped[int | None]
    """The number of the round that gives the pre-labels."""
    queue: Mapped[list[int]] = mapped_column(default=list)
    """The tasks to label next, in order."""
    held: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    """After a rollback: the types at that time. No round is published while they stay so."""
    needs_approval: Mapped[bool] = mapped_column(default=False)
    """Whether promotions typed in Label Studio wait for a lead."""
    tuning: Mapped[Json] = mapped_column(default=dict)
    """`encoder`: the fine-tuned one that rounds build on, while the configured one is `base`.
    `for_language`: the encoder that the texts called for, which holds while none is configured.
    `asked_at`: how many tasks were annotated when a fine-tune was last queued by itself."""
    deleted: Mapped[bool] = mapped_column(default=False)
    """Whether Label Studio no longer has it. What we know is kept, in case it is restored."""


class OfProject:
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id"), primary_key=True, sort_order=-1
    )


class SeenType(OfProject, Base):
    __tablename__ = "seen_types"

    name: Mapped[str] = mapped_column(primary_key=True)
    since: Mapped[float]
    """When the label joined the config; 0 if it was there from the start."""


class Round(OfProject, Base):
    __tablename__ = "rounds"

    number: Mapped[int] = mapped_column(primary_key=True)
    finished_at: Mapped[float] = mapped_column(default=time.time)
    fingerprint: Mapped[str]
    """Of everything that it learnt from. Reading the same again starts no round."""
    schema: Mapped[str]
    """Of the types and the promotions behind them."""
    withheld: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    """Why it was not published."""
    figures: Mapped[Json]


class ClusterRecord(OfProject, Base):
    """A cluster as last seen. It stays when the cluster goes, so that no id is used twice."""

    __tablename__ = "clusters"

    id: Mapped[int] = mapped_column(primary_key=True)
    last_round: Mapped[int]
    description: Mapped[Json]


class Offer(Base):
    """Pre-labels that a task had from some time on."""

    __tablename__ = "offers"
    __table_args__ = (Index(None, "project_id", "task"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    task: Mapped[int]
    made_at: Mapped[float] = mapped_column(default=time.time)
    round: Mapped[int]
    events: Mapped[list[Json]]


class Start(OfProject, Base):
    """The pre-labels that an annotation started from, which Label Studio does not keep."""

    __tablename__ = "starts"

    annotation: Mapped[int] = mapped_column(primary_key=True)
    round: Mapped[int | None]
    events: Mapped[list[Json]]
    text_hash: Mapped[int | None] = mapped_column(BigInteger)
    """Of the task's text when we first read the annotation as last saved, which is `saved_at`."""
    saved_at: Mapped[float | None]


class Action(Base):
    """A change to the schema. It is written here first, and a round then carries it out."""

    __tablename__ = "actions"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    kind: Mapped[str]
    """One of those that schema/history.py describes."""
    state: Mapped[str]
    """pending, applying, applied, undoing, undone, declined or refused."""
    name: Mapped[str]
    cluster: Mapped[int | None]
    cluster_name: Mapped[str] = mapped_column(default="")
    target: Mapped[int | None]
    """The other cluster of a join or a split; the round that a rollback replaced."""
    scope: Mapped[Json] = mapped_column(default=dict)
    """Which submitted spans it takes and leaves: see schema/scope.py."""
    source: Mapped[Json] = mapped_column(default=dict)
    """For one that was typed in Label Studio: its task, annotation and region."""
    note: Mapped[str] = mapped_column(default="")
    made_at: Mapped[float] = mapped_column(default=time.time)
    undone_at: Mapped[float | None]


class Verdict(Base):
    """A partial label: it speaks of one mention, and never marks its task as annotated."""

    __tablename__ = "verdicts"

    id: Mapped[int] = mapped_column(primary_key=True)
    action_id: Mapped[int] = mapped_column(ForeignKey("actions.id"), index=True)
    task: Mapped[int]
    start: Mapped[int]
    end: Mapped[int]
    words: Mapped[str]
    """The span's text. The verdict lapses if the task is edited so that this differs."""
    type: Mapped[str]
    confirmed: Mapped[bool]
    """Whether a person saw this very mention."""
    accepted: Mapped[bool] = mapped_column(default=True)
    """False if the mention is not of this type."""
    cluster: Mapped[int | None]
    """If set, the verdict only pins the mention to this cluster."""
    arguments: Mapped[list[Json] | None] = mapped_column(JSON(none_as_null=True))
    """The roles of an accepted projection, each with its `words`."""


class Edit(Base):
    """The journal: one region of an annotation, before and after an action changed it."""

    __tablename__ = "edits"

    id: Mapped[int] = mapped_column(primary_key=True)
    action_id: Mapped[int] = mapped_column(ForeignKey("actions.id"), index=True)
    task: Mapped[int]
    annotation: Mapped[int]
    region: Mapped[str]
    before: Mapped[list[Json]]
    after: Mapped[list[Json]]
    state: Mapped[str]
    """planned, made, reverted, or superseded by somebody's newer edit."""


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
