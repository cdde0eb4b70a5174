"""A stored melody may be followed by all the voices of its piece.

No table changes, but a release that knows nothing of voices would misread them, and so must refuse.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
