"""Roles on verdicts, fine-tuning, deleted projects and edited tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("arguments", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("projects", sa.Column("tuning", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column(
        "projects", sa.Column("deleted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("starts", sa.Column("text_hash", sa.BigInteger(), nullable=True))
    op.add_column("starts", sa.Column("saved_at", sa.Double(), nullable=True))
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("kind", sa.String(), nullable=False, server_default="round"))
        jobs.drop_constraint(op.f("uq_jobs_studio_id_slot"), type_="unique")
        jobs.create_unique_constraint(
            op.f("uq_jobs_studio_id_kind_slot"), ["studio_id", "kind", "slot"]
        )
