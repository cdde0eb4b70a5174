"""The descriptor cache.

All points of one ω draw their segments from one table, which has each file's windows by start bar.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from stylegrid.arrays import Ints, count_within, offsets_of
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import BarGrid
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.table import FeatureTable
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece

MOST_BYTES = 64 * 2**20

_Columns = tuple[tuple[str, ...], tuple[str, ...]]


class DescriptorTable:
    """The windows of width `window.omega` that start at every multiple of `window.delta`."""

    def __init__(self, bar_grid: BarGrid, window: Window) -> None:
        self.window = window
        self._bar_grid = bar_grid
        self._positions = bar_grid.count(window)
        if not window.is_whole:
            # A wider shift may start its last window anywhere before the piece's end.
            to_the_end = -(-bar_grid.lengths // bar_grid.cells(window.shift))
            self._positions = np.where(self._positions > 1, to_the_end, 1)
        self._segments, kept = bar_grid.cut(window, self._positions)
        self._offsets = offsets_of(self._positions)
        self._rows = np.full(self._offsets[-1], -1)
        self._rows[kept] = np.arange(len(kept))
        self._values: dict[tuple[_Columns, Window | None], FeatureTable] = {}

    def serves(self, window: Window) -> bool:
        return window == self.window or window.shift % self.window.shift == 0

    def select(self, window: Window) -> tuple[Ints, Ints]:
        """The rows that are a point's segments, and how many each file has."""
        stride = 1 if window == self.window else window.shift // self.window.shift
        counts = self._bar_grid.count(window)
        starts = self._offsets[:-1].repeat(counts)
        rows = self._rows[starts + count_within(counts) * stride]
        rows = rows[rows >= 0]
        return rows, np.bincount(self._segments.piece[rows], minlength=len(counts))

    def describe(self, model: DescriptorSet, window: Window, rows: Ints) -> FeatureTable:
        """The segments of a point, which are these rows."""
        columns = model.descriptors, model.counted
        if (columns, None) not in self._values:
            # On a copy, so that the statistics behind the descriptors are not kept too.
            self._values[columns, None] = model.describe(replace(self._segments))
        return self._values.get((columns, window)) or self._values[columns, None].take(rows)

    def keep(self, model: DescriptorSet, window: Window, with_rows: bool) -> None:
        """Make the table now, and perhaps one point's rows, so that forked processes share them."""
        self._values = {key: one for key, one in self._values.items() if key[1] in (None, window)}
        table = self.describe(model, window, self.select(window)[0][: None if with_rows else 0])
        if with_rows:
            self._values[(model.descriptors, model.counted), window] = table

    @property
    def nbytes(self) -> int:
        return 5 * self._rows.nbytes + sum(values.nbytes for values in self._values.values())


class DescriptorCache:
    """The latest table, and earlier ones while they fit in `most_bytes`."""

    def __init__(self, pieces: Sequence[Piece], most_bytes: int = MOST_BYTES) -> None:
        self._notes = Notes(pieces)
        self._bar_grids: LRUCache[int, BarGrid] = LRUCache(2)
        self._earlier: LRUCache[tuple[int, int], DescriptorTable] = LRUCache(
            most_bytes, lambda t: t.nbytes
        )
        self._latest: DescriptorTable | None = None

    def at(self, window: Window) -> DescriptorTable:
        if self._latest and self._latest.nbytes <= self._earlier.maxsize:
            self._earlier[_table_key(self._latest.window)] = self._latest
        if not self._latest or _table_key(self._latest.window) != _table_key(window):
            self._latest = self._earlier.get(_table_key(window))
        if not self._latest or not self._latest.serves(window):
            self._latest = self._build(window, self._latest)
        return self._latest

    def _build(self, window: Window, outgrown: DescriptorTable | None) -> DescriptorTable:
        cells_per_bar = window.shift.denominator
        if outgrown:
            window = finest_window([window, outgrown.window])
        if cells_per_bar not in self._bar_grids:
            self._bar_grids[cells_per_bar] = BarGrid(self._notes, cells_per_bar)
        return DescriptorTable(self._bar_grids[cells_per_bar], window)


def by_table(windows: Sequence[Window]) -> list[list[Window]]:
    """The points that draw on one table, for each table."""
    tables: dict[tuple[int, int], list[Window]] = {}
    for window in windows:
        tables.setdefault(_table_key(window), []).append(window)
    return list(tables.values())


def finest_window(windows: Sequence[Window]) -> Window:
    """The point whose windows include those of all these, which draw on one table."""
    step = math.gcd(*(window.shift.numerator for window in windows))
    return Window(windows[0].omega, step / windows[0].shift.denominator)


def _table_key(window: Window) -> tuple[int, int]:
    return window.omega, window.shift.denominator
