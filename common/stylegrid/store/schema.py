"""The tables. A change here needs a migration and a new `database.REVISION`."""

import sqlalchemy as sa
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, Table, Text

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

melodies = Table(
    "melodies",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", sa.LargeBinary, nullable=False),
)

studies = Table(
    "studies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("fold_count", Integer, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("reader_version", Integer, nullable=False),
    Column("method_version", Integer, nullable=False),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    Column("study_id", ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("style", Text, nullable=False),
    Column("card", Text, nullable=False, key="group"),
    Column("melody", ForeignKey("melodies.digest"), nullable=False, index=True),
    Column("tested_in", JSON, nullable=False),
    Column("source", Text),
)

sweeps = Table(
    "sweeps",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("state", Text, nullable=False),
    Column("started_at", sa.DateTime(timezone=True), nullable=False),
    Column("grid", JSON, nullable=False),
    Column("inputs", Text, nullable=False),
    Column("provenance", JSON, nullable=False),
    Column("facts", JSON, nullable=False),
    sqlite_autoincrement=True,
)

set_aside = Table(
    "set_aside",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", sa.LargeBinary, nullable=False),
)

# ω and δ are 0 for whole melodies. A done experiment without scores has a reason.
experiments = Table(
    "experiments",
    metadata,
    Column("study_id", ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
    Column("omega", Integer, primary_key=True),
    Column("delta", Double, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("classifier", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("style_segments", JSON(none_as_null=True)),
    Column("accuracy", Double),
    Column("baseline", Double),
    Column("balanced_accuracy", Double),
    Column("melody_accuracy", Double),
    Column("reason", Text),
    Column("counts", sa.LargeBinary),
)

# The rest is about work under way. `seen_at` is in seconds since 1970, by the database's clock.

# A sweep that is being run. `queue` is NULL if a local pool runs it.
runs = Table(
    "runs",
    metadata,
    Column("sweep_id", ForeignKey("sweeps.id", ondelete="CASCADE"), primary_key=True),
    Column("scheduler", Text),
    Column("queue", Text),
    Column("needs", JSON(none_as_null=True)),
    Column("pace", JSON(none_as_null=True)),
    Column("seen_at", Double, nullable=False),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    Column("sweep_id", ForeignKey("sweeps.id", ondelete="CASCADE"), nullable=False),
    Column("omega", Integer, nullable=False),
    Column("delta", Double, nullable=False),
    Column("cells", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("losses", Integer, nullable=False),
    Column("worker", Text),
    Column("process", Integer),
    Column("cause", Text),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("jobs", Integer, nullable=False),
    Column("refusals", JSON, nullable=False),
    Column("seen_at", Double, nullable=False),
)
