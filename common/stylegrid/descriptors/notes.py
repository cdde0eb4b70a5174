"""The notes of many melodies end to end, so that one NumPy call serves a whole corpus."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints, batches, offsets_of
from stylegrid.music.piece import Piece

NOTES_AT_ONCE, _FEW_NOTES = 300_000, 50_000

type Shares = Mapping[int, Floats]


class Series:
    """A value at some notes, such as the interval to the next one.

    `values[i]` is about notes `i` to `i + reach`, and counts for a segment that holds them all, if
    `where[i]`. The arrays need not cover the last `reach` notes. What they hold across the seam of
    two melodies is never read. `reach` may be an array, as long as `i + reach[i]` never falls.
    """

    def __init__(
        self, values: NDArray[Any], where: Bools | None = None, reach: int | Ints = 0
    ) -> None:
        self._reach = reach
        self._rank = None if where is None else offsets_of(where.astype(np.int64))
        kept = values if where is None else values[where]
        self.whole = kept.dtype.kind != "f"
        # A spare element at the end lets `reduceat` take a stop index past the last value.
        self.values = np.append(kept, 0).astype(np.int32 if self.whole else np.float64)

    def index(self, note: Ints) -> Ints:
        """How many values lie before each of these notes."""
        if self._rank is None:
            return np.minimum(note, len(self.values) - 1)
        return self._rank.take(note, mode="clip")

    def first_reaching(self, note: Ints) -> Ints:
        """The first note whose value needs each of these notes, or a later one."""
        if isinstance(self._reach, np.ndarray):
            return self._last_needed.searchsorted(note)
        return note - self._reach

    def notes_with(self, value: int | None, count: int) -> tuple[Ints, Ints]:
        """Two columns: the first and last note behind each such value, or any, of `count` notes."""
        places = np.flatnonzero((self.values[:-1] == value) | (value is None))
        notes = places if self._rank is None else self._rank.searchsorted(places + 1) - 1
        notes = notes[notes < self.first_reaching(np.array([count]))[0], None]
        return notes, notes + (self._reach if isinstance(self._reach, int) else self._reach[notes])

    @cached_property
    def _last_needed(self) -> Ints:
        return np.arange(np.size(self._reach)) + self._reach

    @cached_property
    def running_sum(self) -> Ints:
        return offsets_of(self.values.astype(np.int64))

    @cached_property
    def running_squares(self) -> Ints:
        return offsets_of(self.values.astype(np.int64) ** 2)


type SeriesMaker = Callable[[Notes], Series]


class Notes:
    """The melody of piece `i` has notes `offsets[i]` to `offsets[i + 1]` of every array here.

    Beside a Melody's own arrays: each note's `bar`, its pulses `into_bar`, and that bar's
    `bar_length` and `beat` in pulses.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        melodies = [piece.melody for piece in pieces]
        self.offsets = offsets_of(np.array([len(melody) for melody in melodies]))
        self.onset: Ints = np.concatenate([melody.onset for melody in melodies])
        self.duration: Ints = np.concatenate([melody.duration for melody in melodies])
        self.pitch: Ints = np.concatenate([melody.pitch for melody in melodies])
        self.tonic: Ints = np.concatenate([melody.tonic for melody in melodies])
        self.minor: Bools = np.concatenate([melody.minor for melody in melodies])
        bars = [melody.bar_lines.searchsorted(melody.onset, "right") - 1 for melody in melodies]
        self.bar: Ints = np.concatenate(bars)

        def at_notes(per_bar: Callable[[Piece], Floats]) -> Floats:
            pairs = zip(pieces, bars, strict=True)
            return np.concatenate([per_bar(piece)[bar] for piece, bar in pairs])

        self.into_bar = self.onset - at_notes(lambda piece: piece.bar_lines)
        self.bar_length = at_notes(lambda piece: np.diff(piece.bar_lines))
        self.beat = at_notes(lambda piece: piece.beats)
        self._series: dict[SeriesMaker, Series] = {}
        self._found: dict[object, Any] | None = {} if note_count(pieces) < _FEW_NOTES else None

    def series(self, make: SeriesMaker) -> Series:
        """`make(self)`, computed once."""
        if make not in self._series:
            self._series[make] = make(self)
        return self._series[make]

    def found_in[Kept](self, piece: Piece, find: Callable[..., Kept], *wanted: object) -> Kept:
        """`find(piece, *wanted)`, which is kept for another window if there are few notes."""
        found = {} if self._found is None else self._found
        if (key := (piece, find, wanted)) not in found:
            found[key] = find(piece, *wanted)
        return cast(Kept, found[key])


def note_count(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.columns["pitch"]) for piece in pieces)


def in_batches(pieces: Sequence[Piece], notes: int = NOTES_AT_ONCE) -> list[Sequence[Piece]]:
    return [pieces[some] for some in batches([note_count([one]) for one in pieces], notes)]


class Statistics:
    """Each attribute has one value per segment, which depends on that segment's notes alone."""

    def __init__(self, series: Series, first: Ints, stop: Ints) -> None:
        self._series = series
        self._first = series.index(first)
        self._stop = series.index(np.maximum(series.first_reaching(stop), first))
        self.count: Floats = (self._stop - self._first).astype(np.float64)

    @cached_property
    def min(self) -> Floats:
        return self._reduce(np.minimum, self._series.values)

    @cached_property
    def max(self) -> Floats:
        return self._reduce(np.maximum, self._series.values)

    @cached_property
    def sum(self) -> Floats:
        # Running sums are exact only for integers; with floats, earlier files would leak in.
        if self._series.whole:
            return self._between(self._series.running_sum)
        return self._reduce(np.add, self._series.values)

    @property
    def mean(self) -> Floats:
        return self.sum / np.maximum(self.count, 1)

    @property
    def sd(self) -> Floats:
        """The population standard deviation."""
        if self._series.whole:
            spread = self.count * self._between(self._series.running_squares) - self.sum**2
        else:
            spread = self.count * self._reduce(np.add, self._series.values**2) - self.sum**2
            spread[self.min == self.max] = 0
        return np.sqrt(np.maximum(spread, 0)) / np.maximum(self.count, 1)

    def shares(self) -> Shares:
        """For whole values from 0 up: the fraction that equals each."""
        values = self._series.values.astype(np.int64)
        classes = int(values.max()) + 1
        # Values are counted in the stretches between the ends of segments.
        stretches = np.zeros(len(values), np.int64)
        stretches[self._first] = stretches[self._stop] = 1
        stretches.cumsum(out=stretches)
        width = int(stretches[-1]) + 1
        counts = np.bincount(values * width + stretches, minlength=classes * width)
        found = counts.cumsum(out=counts).reshape(classes, width)
        first, stop = (found.take(stretches[at] - 1, axis=1) for at in (self._first, self._stop))
        shares = (stop - first) / np.maximum(self.count, 1)
        return defaultdict(lambda: np.zeros(len(self.count)), enumerate(shares))

    def _between(self, running: Ints) -> Floats:
        return (running.take(self._stop) - running.take(self._first)).astype(np.float64)

    def _reduce(self, operation: np.ufunc, values: NDArray[Any]) -> Floats:
        bounds = np.column_stack([self._first, self._stop]).ravel()
        return np.where(self.count > 0, operation.reduceat(values, bounds)[::2], 0.0)
