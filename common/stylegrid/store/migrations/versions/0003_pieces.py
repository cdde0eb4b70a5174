"""A file may name its source, and stored music may be named columns of notes.

Music that is already stored stays as it is, since its first bytes tell which layout it has.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("files", sa.Column("source", sa.Text))
