"""All the parts of a piece as lines of notes, which is what the patterns of polyphony count."""

from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints


class Line(NamedTuple):
    """Notes in order of onset. Time is in pulses."""

    onset: Ints
    duration: Ints
    pitch: Ints


class Voices(NamedTuple):
    """`lines` go from the highest to the lowest, and in each no note overlaps the next.

    `chord_notes` are all the others, such as the inner notes of a keyboard's chords.
    """

    lines: tuple[Line, ...]
    chord_notes: Line

    @property
    def notes(self) -> Line:
        """All of them, line after line."""
        return Line(*np.concatenate([*self.lines, self.chord_notes], axis=1))

    def to_bytes(self) -> bytes:
        sizes = [len(self.lines), *(len(line.onset) for line in self.lines)]
        return np.concatenate([sizes, *self.notes]).astype("<i4").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Voices":
        numbers = np.frombuffer(stored, "<i4")
        sizes, notes = np.split(numbers[1:], numbers[:1])
        *lines, others = (Line(*one) for one in np.split(notes.reshape(3, -1), sizes.cumsum(), 1))
        return cls(tuple(lines), others)
