"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "melodies",
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_melodies"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("fold_count", sa.Integer, nullable=False),
        sa.Column("seed", sa.Integer, nullable=False),
        sa.Column("reader_version", sa.Integer, nullable=False),
        sa.Column("method_version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
        sa.UniqueConstraint("digest", name="uq_studies_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "files",
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("style", sa.Text, nullable=False),
        sa.Column("card", sa.Text, nullable=False),
        sa.Column("melody", sa.Text, nullable=False),
        sa.Column("tested_in", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("study_id", "position", name="pk_files"),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], "fk_files_study_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["melody"], ["melodies.digest"], "fk_files_melody"),
    )
    op.create_index("ix_files_melody", "files", ["melody"])
    op.create_table(
        "sweeps",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("grid", sa.JSON, nullable=False),
        sa.Column("inputs", sa.Text, nullable=False),
        sa.Column("provenance", sa.JSON, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sweeps"),
        sa.UniqueConstraint("name", name="uq_sweeps_name"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], "fk_sweeps_study_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "experiments",
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("omega", sa.Integer, nullable=False),
        sa.Column("delta", sa.Double, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("classifier", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("style_segments", sa.JSON),
        sa.Column("accuracy", sa.Double),
        sa.Column("baseline", sa.Double),
        sa.Column("balanced_accuracy", sa.Double),
        sa.Column("melody_accuracy", sa.Double),
        sa.Column("reason", sa.Text),
        sa.Column("counts", sa.LargeBinary),
        sa.PrimaryKeyConstraint(
            "study_id", "omega", "delta", "model", "classifier", name="pk_experiments"
        ),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], "fk_experiments_study_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "runs",
        sa.Column("sweep_id", sa.Integer, nullable=False),
        sa.Column("scheduler", sa.Text),
        sa.Column("queue", sa.Text),
        sa.Column("needs", sa.JSON),
        sa.Column("pace", sa.JSON),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", name="pk_runs"),
        sa.ForeignKeyConstraint(
            ["sweep_id"], ["sweeps.id"], "fk_runs_sweep_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("sweep_id", sa.Integer, nullable=False),
        sa.Column("omega", sa.Integer, nullable=False),
        sa.Column("delta", sa.Double, nullable=False),
        sa.Column("cells", sa.JSON, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("losses", sa.Integer, nullable=False),
        sa.Column("worker", sa.Text),
        sa.Column("process", sa.Integer),
        sa.Column("cause", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sa.ForeignKeyConstraint(
            ["sweep_id"], ["sweeps.id"], "fk_tasks_sweep_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("jobs", sa.Integer, nullable=False),
        sa.Column("refusals", sa.JSON, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
