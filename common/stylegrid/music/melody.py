"""A monophonic melody on a bar grid: all that the experiments know of a piece.

Time is in pulses, 12 to a quarter note, counted from the line of the bar that holds the first note.
"""

import hashlib
import struct
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.music.voices import Line, Voices

PULSES_PER_QUARTER = 12

_HEADER = struct.Struct("<II")


@dataclass(frozen=True, eq=False)
class Melody:
    """One note or more, in order, none overlapping the next.

    `onset`, `duration`, `pitch` (MIDI) and the key in force, as `tonic` (0 is C) and `minor`, have
    one value per note. `bar_lines` starts at 0 and ends with the first line at or after the end of
    the last note; `beats` has the length of a beat in each bar between them. Those two are floats
    because a 32nd note is 1.5 pulses. With `voices`, the bars run from the first note of any part
    to the last.

    >>> (sheet,) = read_sheets(b"L:1/4\\nK:C\\nC z2 G-|G2", "abc")
    >>> melody = make_piece(sheet, ReadOptions()).melody
    >>> len(melody), melody.bars
    (2, 1.5)
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tonic: Ints
    minor: Bools
    bar_lines: Floats
    beats: Floats
    voices: Voices | None = None

    def __len__(self) -> int:
        return len(self.onset)

    @cached_property
    def end(self) -> int:
        """The pulse at which the last note ends."""
        notes = self.voices.notes if self.voices else self
        return int((notes.onset + notes.duration).max())

    @property
    def bars(self) -> float:
        """The length in bars, up to the end of the last note: the paper's m."""
        line, next_line = self.bar_lines[-2:]
        return len(self.beats) - 1 + float((self.end - line) / (next_line - line))

    def in_bars(self, notes: "Melody | Line") -> tuple[Floats, Floats]:
        """Where some notes start and end, in bars from the first bar line."""
        lines, numbers = self.bar_lines, np.arange(len(self.bar_lines))
        ends = notes.onset + notes.duration
        return np.interp(notes.onset, lines, numbers), np.interp(ends, lines, numbers)

    @cached_property
    def digest(self) -> str:
        """A SHA-256 that is the same exactly for equal melodies."""
        return hashlib.sha256(self._packed()).hexdigest()

    def to_bytes(self) -> bytes:
        """The stored form. Databases hold it, so a change needs a migration."""
        return zlib.compress(self._packed(), 1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Melody":
        packed = zlib.decompress(stored)
        notes, bars = _HEADER.unpack_from(packed)
        columns = np.frombuffer(packed, "<i4", 5 * notes, _HEADER.size)
        onset, duration, pitch, tonic, minor = columns.reshape(5, notes).astype(np.int64)
        grid = np.frombuffer(packed, "<f8", 2 * bars + 1, _HEADER.size + columns.nbytes).copy()
        rest = packed[_HEADER.size + columns.nbytes + grid.nbytes :]
        voices = Voices.from_bytes(rest) if rest else None
        lines, beats = grid[: bars + 1], grid[bars + 1 :]
        return cls(onset, duration, pitch, tonic, minor != 0, lines, beats, voices)

    def _packed(self) -> bytes:
        columns = np.array([self.onset, self.duration, self.pitch, self.tonic, self.minor], "<i4")
        grid = np.concatenate([self.bar_lines, self.beats]).astype("<f8")
        sizes, voices = _HEADER.pack(len(self), len(self.beats)), self.voices
        return sizes + columns.tobytes() + grid.tobytes() + (voices.to_bytes() if voices else b"")
