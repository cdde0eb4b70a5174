"""The melody: the one line of a piece that the paper's descriptors see.

Time is in pulses, 12 to a quarter note, counted from the line of the bar that holds the first note.
"""

import hashlib
import struct
from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints

PULSES_PER_QUARTER = 12


@dataclass(frozen=True, eq=False)
class Melody:
    """One note or more, in order, none overlapping the next, on the bars of their piece.

    `onset`, `duration`, `pitch` (MIDI) and the key in force, as `tonic` (0 is C) and `minor`, have
    one value per note.
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tonic: Ints
    minor: Bools
    bar_lines: Floats
    beats: Floats

    def __len__(self) -> int:
        return len(self.onset)

    @property
    def end(self) -> int:
        return int(self.onset[-1] + self.duration[-1])

    @property
    def bars(self) -> float:
        return length_in_bars(self.bar_lines, self.end)

    @property
    def digest(self) -> str:
        """A SHA-256 that is the same exactly for equal melodies."""
        return hashlib.sha256(self.content()).hexdigest()

    def content(self) -> bytes:
        """Stored studies are known by a digest of this, so its layout must not change."""
        columns = np.array([self.onset, self.duration, self.pitch, self.tonic, self.minor], "<i4")
        grid = np.concatenate([self.bar_lines, self.beats]).astype("<f8")
        return struct.pack("<II", len(self), len(self.beats)) + columns.tobytes() + grid.tobytes()


def length_in_bars(bar_lines: Floats, end: int) -> float:
    """Up to a pulse in the last bar: the paper's m."""
    line, next_line = bar_lines[-2:]
    return len(bar_lines) - 2 + float((end - line) / (next_line - line))
