"""What a family of descriptors must find in a piece."""

from enum import Enum

from stylegrid.music.piece import Piece


class Need(Enum):
    """All but the first need all of a piece's parts to be read."""

    MELODY = "a melody"
    VOICES = "the other voices"
    PERFORMANCE = "a free performance"

    def is_met_by(self, piece: Piece) -> bool:
        if self is Need.PERFORMANCE:
            return piece.is_free and "velocity" in piece.columns
        # A single line may have a few double stops or grace notes that are not in its melody.
        return self is Need.MELODY or piece.melody_notes < 0.9 * len(piece.columns["pitch"])
