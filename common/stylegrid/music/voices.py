"""All the parts of a piece as lines of notes, which is what the patterns of polyphony count."""

from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints


class Line(NamedTuple):
    """Notes in order of onset. Time is in pulses."""

    onset: Ints
    duration: Ints
    pitch: Ints


def durations_in(line: Line, onset: Ints, pitch: Ints) -> Ints:
    """How long each of these notes lasts in a line drawn from them, or 0 if it is not in it."""
    sounds = 128 * onset + pitch
    order = sounds.argsort(kind="stable")
    durations = np.zeros(len(sounds), np.int64)
    durations[order[sounds[order].searchsorted(128 * line.onset + line.pitch)]] = line.duration
    return durations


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

    def content(self) -> bytes:
        """Stored studies are known by a digest of this, so its layout must not change."""
        sizes = [len(self.lines), *(len(line.onset) for line in self.lines)]
        return np.concatenate([sizes, *self.notes]).astype("<i4").tobytes()
