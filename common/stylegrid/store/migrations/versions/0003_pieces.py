"""A file may name its source, a sweep may set pieces aside, and music may be columns of notes.

Music that is already stored stays as it is, since its first bytes tell which layout it has.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("files", sa.Column("source", sa.Text))
    op.create_table(
        "set_aside",
        sa.Column("sweep_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", "name", name="pk_set_aside"),
        sa.ForeignKeyConstraint(
            ["sweep_id"], ["sweeps.id"], name="fk_set_aside_sweep_id", ondelete="CASCADE"
        ),
    )
