"""Cutting pieces into segments: windows ω bars wide, δ bars apart.

A segment holds the notes whose onset lies in it. One with fewer than two notes is discarded,
counting those of all parts if they were read.
Positions are counted in whole cells, δ's denominator to a bar, so that no rounding moves a note.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, count_within, offsets_of
from stylegrid.descriptors.notes import Notes, SeriesMaker, Shares, Statistics
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece


@dataclass(frozen=True, eq=False)
class Segments:
    """Segment `i` holds notes `first[i]` to `stop[i]` of `notes`.

    It is from piece number `piece[i]`, where the `window` starts at bar `start_bar[i]`.
    """

    notes: Notes
    piece: Ints
    start_bar: Floats
    first: Ints
    stop: Ints
    window: Window
    _statistics: dict[SeriesMaker, Statistics] = field(default_factory=dict, init=False)
    _shares: dict[SeriesMaker, Shares] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.first)

    def of(self, make: SeriesMaker) -> Statistics:
        """The statistics of a series in each segment: `segments.of(pitch).mean`."""
        if make not in self._statistics:
            self._statistics[make] = Statistics(self.notes.series(make), self.first, self.stop)
        return self._statistics[make]

    def shares(self, make: SeriesMaker) -> Shares:
        """`of(make).shares`. Only the latest are kept, as all would be a second table."""
        if make not in self._shares:
            self._shares.clear()
            self._shares[make] = self.of(make).shares()
        return self._shares[make]

    def by_piece(self) -> Iterator[tuple[Piece, slice]]:
        """Each piece that has any, with its rows."""
        bounds = self.piece.searchsorted(np.arange(len(self.notes.pieces) + 1)).tolist()
        for piece, first, stop in zip(self.notes.pieces, bounds, bounds[1:], strict=False):
            if stop > first:
                yield piece, slice(first, stop)

    def spans(self, piece: Piece, rows: slice) -> Floats:
        """Two rows: the pulses where one piece's segments start and end."""
        return self.window.spans(piece, self.start_bar[rows])

    @property
    def sizes(self) -> Ints:
        """How many each piece has."""
        return np.bincount(self.piece, minlength=len(self.notes.pieces))


class BarGrid:
    """Where the notes lie on a grid of `cells_per_bar` equal cells in every bar."""

    def __init__(self, notes: Notes, cells_per_bar: int) -> None:
        self.notes = notes
        self.cells_per_bar = cells_per_bar
        ends = [(len(one.beats) - 1, one.end, *one.bar_lines[-2:]) for one in notes.pieces]
        last_bar, end, line, next_line = np.array(ends).T
        cells_in_last_bar = -((line - end) * cells_per_bar // (next_line - line))
        self.lengths: Ints = (last_bar * cells_per_bar + cells_in_last_bar).astype(np.int64)
        self._origins = offsets_of(self.lengths)

    @cached_property
    def _cells(self) -> Ints:
        notes = self.notes
        into_bar = (notes.into_bar * self.cells_per_bar // notes.bar_length).astype(np.int64)
        origins = self._origins[:-1].repeat(np.diff(notes.offsets))
        return origins + notes.bar * self.cells_per_bar + into_bar

    def cells(self, bars: Fraction | int) -> int:
        return int(bars * self.cells_per_bar)

    def cut(self, window: Window, counts: Ints) -> tuple[tuple[Ints, Floats, Ints, Ints], Bools]:
        """Where the Segments among each piece's first `counts` windows lie, and which are kept."""
        piece = np.arange(len(counts)).repeat(counts)
        start = count_within(counts) * self.cells(window.shift)
        origin, length = self._origins[piece], self.lengths[piece]
        end = length if window.is_whole else start + self.cells(window.omega)
        first = self._cells.searchsorted(origin + np.minimum(start, length))
        stop = self._cells.searchsorted(origin + np.minimum(end, length))
        sizes, start_bar, offsets = stop - first, start / self.cells_per_bar, offsets_of(counts)
        for number, one in enumerate(self.notes.pieces):
            if one.has_all_parts:
                own = slice(*offsets[number : number + 2])
                times = window.spans(one, start_bar[own])
                since, until = one.voiced_onsets.searchsorted(times)
                sizes[own] = until - since
        kept = sizes >= 2
        return (piece[kept], start_bar[kept], first[kept], stop[kept]), kept


def window_counts(lengths: Ints, window: Window) -> Ints:
    """From a BarGrid's, each piece's windows before any is discarded: the paper's equation 1."""
    if window.is_whole:
        return np.ones_like(lengths)
    beyond = np.maximum(lengths - window.omega * window.shift.denominator, 0)
    shifts: Ints = -(-beyond // window.shift.numerator)
    return 1 + shifts


def cut(notes: Notes, window: Window) -> Segments:
    """Every segment of every piece, in order."""
    bar_grid = BarGrid(notes, window.shift.denominator)
    places, _ = bar_grid.cut(window, window_counts(bar_grid.lengths, window))
    return Segments(notes, *places, window)
