"""Every note of many pieces, end to end and gathered into chords.

A chord is all that is struck together, and may be one note. Time is in whole ticks, so that no
value depends on where its piece lies among the others.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Ints, count_within, offsets_of
from stylegrid.descriptors.needs import Need
from stylegrid.music.analysis.performance import PULSES_PER_SECOND, TOGETHER
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded

PULSE = 240
SECOND = PULSES_PER_SECOND * PULSE
"""In a free performance."""

_TOGETHER = round(TOGETHER * SECOND)
_LONGEST_HOLD = 64
"""A note sounds in at most so many chords, which bounds the work for any file."""


class Observed(NamedTuple):
    """Values, each with the pulses of the `first` and `last` chord behind it. Neither ever falls.

    A value counts for a segment that holds both, so one across two pieces counts for none.
    `notes` gives the notes that a value, by its number, is about.
    """

    values: NDArray[Any]
    first: Ints
    last: Ints
    notes: Callable[[int], Ints] = lambda _: np.empty(0, np.int64)

    def where(self, kept: Bools) -> Observed:
        def notes(at: int) -> Ints:
            return self.notes(np.flatnonzero(kept)[at])

        return Observed(self.values[kept], self.first[kept], self.last[kept], notes)


class Sounding(NamedTuple):
    """At each chord, held notes included. `classes` has a bit for each pitch class."""

    notes: Ints
    lowest: Ints
    highest: Ints
    classes: Ints


class Chords:
    """Piece `i` has the pulses from `origins[i]` up to `origins[i + 1]`.

    Notes go by chord and then upwards, and have a `start`, `end`, `pitch`, `velocity` and `chord`,
    and their `rows` in the pieces' columns, end to end.
    Chords have a `time`, its `pulse`, a `size`, and their `bottom` and `top` notes.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        notes = [_notes_of(piece) for piece in pieces]
        self.origins = offsets_of(np.array([own[1].max() // PULSE + 3 for own in notes]))
        for own, origin in zip(notes, self.origins, strict=False):
            own[:2] += origin * PULSE
        joined = np.concatenate(notes, axis=1)
        in_time = joined[0].argsort(kind="stable")
        joined = joined[:, in_time]
        is_first = np.append(True, np.diff(joined[0]) > _TOGETHER)
        self.chord: Ints = is_first.cumsum() - 1
        self.bottom: Ints = np.flatnonzero(is_first)
        self.top: Ints = np.append(self.bottom[1:], len(is_first)) - 1
        self.size: Ints = self.top - self.bottom + 1
        self.time: Ints = joined[0, self.bottom]
        self.pulse: Ints = (self.time + PULSE // 2) // PULSE
        upwards = (self.chord << 7 | joined[2]).argsort(kind="stable")
        self.start, self.end, self.pitch, self.velocity = joined[:, upwards]
        self.rows: Ints = in_time[upwards]

    def at_chords(
        self, values: NDArray[Any], notes_of: Callable[[int], Ints] | None = None
    ) -> Observed:
        """With `n` values fewer than chords, each is about a chord and the next `n`.

        `notes_of` gives those of a chord that count, if that is not all that it strikes.
        """
        own, count = notes_of or self.struck, len(self.pulse) - len(values) + 1
        found = _along(values, self.pulse)
        return found._replace(notes=lambda at: np.hstack([own(at + n) for n in range(count)]))

    def at_notes(self, values: NDArray[Any]) -> Observed:
        """With `n` values fewer than notes, each is about a note and the next `n`."""
        count = len(self.pitch) - len(values) + 1
        return _along(values, self.note_pulse)._replace(notes=lambda at: np.arange(at, at + count))

    def struck(self, chord: int) -> Ints:
        return np.arange(self.bottom[chord], self.top[chord] + 1)

    def heard(self, chord: int) -> Ints:
        """Upwards, with held notes."""
        held = np.flatnonzero((self.chord < chord) & (self.end - _TOGETHER > self.time[chord]))
        notes = np.append(held, self.struck(chord))
        return np.asarray(notes[self.pitch[notes].argsort()])

    def bass(self, chord: int) -> Ints:
        return self.heard(chord)[:1]

    def outer(self, chord: int) -> Ints:
        return self.heard(chord)[[0, -1]]

    def highest_struck(self, chord: int) -> Ints:
        return self.top[[chord]]

    @cached_property
    def note_pulse(self) -> Ints:
        return self.pulse[self.chord]

    @cached_property
    def gaps(self) -> Ints:
        """From each chord to the next."""
        return np.diff(self.time)

    @cached_property
    def together(self) -> Bools:
        """Whether each note is in the chord of the next."""
        return np.asarray(self.chord[:-1] == self.chord[1:])

    @cached_property
    def sounding(self) -> Sounding:
        held = (self.time.searchsorted(self.end - _TOGETHER) - self.chord).clip(1, _LONGEST_HOLD)
        chord, pitch = self.chord.repeat(held) + count_within(held), self.pitch.repeat(held)
        lowest, highest = self.pitch[self.bottom], self.pitch[self.top]
        np.minimum.at(lowest, chord, pitch)
        np.maximum.at(highest, chord, pitch)
        sounds = np.zeros((len(self.time), 16), np.bool_)
        sounds[chord, pitch % 12] = True
        classes = np.packbits(sounds, bitorder="little").view("<u2").astype(np.int64)
        return Sounding(np.bincount(chord), lowest, highest, classes)


def _along(values: NDArray[Any], pulses: Ints) -> Observed:
    return Observed(values, pulses[: len(values)], pulses[len(pulses) - len(values) :])


def _notes_of(piece: Piece) -> Ints:
    """Rows of start, end, pitch and velocity. Only a performance has times between the pulses."""
    columns = piece.columns
    start, end = columns["onset"], columns["onset"] + columns["duration"]
    if Need.PERFORMANCE.is_met_by(piece):
        start, end = rounded(start * PULSE).clip(0), rounded(end * PULSE)
        return np.array([start, np.maximum(end, start + 1), columns["pitch"], columns["velocity"]])
    start, end = rounded(start) * PULSE, rounded(end) * PULSE
    return np.array([start, np.maximum(end, start + PULSE), columns["pitch"], np.zeros_like(start)])
