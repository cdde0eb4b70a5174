"""What a family of descriptors must find in a piece."""

from enum import Enum

from stylegrid.music.piece import Piece


class Need(Enum):
    """All but the first need all of a piece's parts to be read."""

    MELODY = "a melody"
    VOICES = "the other voices"

    def is_met_by(self, piece: Piece) -> bool:
        return self is Need.MELODY or piece.melody_notes < len(piece.columns["pitch"])
