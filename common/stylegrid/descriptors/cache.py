"""The descriptor cache.

All points of one ω draw their segments from one table, which has each file's windows by start bar.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from cachetools import LRUCache

from stylegrid.arrays import Ints, count_within, offsets_of
from stylegrid.descriptors.notes import NOTES_AT_ONCE, Notes, in_batches, note_count
from stylegrid.descriptors.segments import BarGrid, Segments, window_counts
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.table import FeatureTable, one_below_another
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece

MOST_BYTES, MOST_NOTES = 64 * 2**20, 2_000_000
_MOST_KEPT = 4

type _Columns = tuple[tuple[str, ...], tuple[str, ...]]


class WindowTable:
    """The windows of width `window.omega` that start at every multiple of `window.delta`.

    `notes` gives those of the corpus, one part after another, and `bar_grids` theirs.
    """

    def __init__(
        self, notes: Callable[[], Iterable[Notes]], bar_grids: Iterable[BarGrid], window: Window
    ) -> None:
        self.window, self._notes, self._places = window, notes, []
        lengths, positions, is_kept = [], [], []
        for bar_grid in bar_grids:
            lengths.append(bar_grid.lengths)
            positions.append(self._positions(bar_grid))
            places, has_notes = bar_grid.cut(window, positions[-1])
            self._places.append(places)
            is_kept.append(has_notes)
        self._lengths, kept = np.concatenate(lengths), np.concatenate(is_kept)
        self._offsets = offsets_of(np.concatenate(positions))
        self._rows = np.where(kept, kept.cumsum() - 1, -1)
        self._values: dict[tuple[_Columns, Window | None], FeatureTable] = {}

    def serves(self, window: Window) -> bool:
        return window == self.window or window.shift.numerator % self.window.shift.numerator == 0

    def select(self, window: Window) -> tuple[Ints, Ints]:
        """The rows that are a point's segments, and how many each file has."""
        stride = window.shift.numerator // (self.window.shift.numerator or 1)
        counts = window_counts(self._lengths, window)
        starts = self._offsets[:-1].repeat(counts)
        rows = self._rows.take(starts + count_within(counts) * stride)
        is_kept = rows >= 0
        return rows[is_kept], np.add.reduceat(is_kept, offsets_of(counts)[:-1], dtype=np.int64)

    def describe(self, model: DescriptorSet, window: Window, rows: Ints) -> FeatureTable:
        """The segments of a point, which are these rows."""
        columns = model.descriptors, model.counted
        if (columns, None) not in self._values:
            cuts = zip(self._notes(), self._places, strict=True)
            parts = (Segments(notes, *places, self.window) for notes, places in cuts)
            self._values[columns, None] = one_below_another([*map(model.describe, parts)])
        return self._values.get((columns, window)) or self._values[columns, None].take(rows)

    def keep(self, model: DescriptorSet, window: Window, with_rows: bool) -> None:
        """Make the table now, and perhaps one point's rows, so that forked processes share them."""
        self._values = {key: one for key, one in self._values.items() if key[1] in (None, window)}
        table = self.describe(model, window, self.select(window)[0][: None if with_rows else 0])
        if with_rows:
            self._values[(model.descriptors, model.counted), window] = table

    @property
    def nbytes(self) -> int:
        # Four arrays of places, and the rows.
        return 5 * self._rows.nbytes + sum(values.nbytes for values in self._values.values())

    def _positions(self, bar_grid: BarGrid) -> Ints:
        counts = window_counts(bar_grid.lengths, self.window)
        if self.window.is_whole:
            return counts
        # A wider shift may start its last window anywhere before the piece's end.
        return np.where(counts > 1, -(-bar_grid.lengths // self.window.shift.numerator), 1)


class DescriptorCache:
    """The latest table, and a few earlier ones while they fit in `most_bytes`.

    What lies behind the descriptors is kept too, unless there are more than `most_notes`.
    """

    def __init__(
        self, pieces: Sequence[Piece], most_bytes: int = MOST_BYTES, most_notes: int = MOST_NOTES
    ) -> None:
        self._parts = in_batches(pieces, min(most_notes, NOTES_AT_ONCE))
        self._notes = Notes(pieces) if note_count(pieces) <= most_notes else None
        self._bar_grids: LRUCache[int, BarGrid] = LRUCache(2)
        self._earlier: LRUCache[tuple[int, int], WindowTable] = LRUCache(
            most_bytes, lambda table: max(table.nbytes, most_bytes // _MOST_KEPT)
        )
        self._latest: WindowTable | None = None

    def at(self, window: Window) -> WindowTable:
        if self._latest and _table_key(self._latest.window) != _table_key(window):
            if self._latest.nbytes <= self._earlier.maxsize:
                self._earlier[_table_key(self._latest.window)] = self._latest
            self._latest = self._earlier.get(_table_key(window))
        if not self._latest or not self._latest.serves(window):
            self._latest = self._build(window, self._latest)
        return self._latest

    def _build(self, window: Window, outgrown: WindowTable | None) -> WindowTable:
        if outgrown:
            window = finest_window([window, outgrown.window])
        return WindowTable(self._all_notes, self._grids_of(window.shift.denominator), window)

    def _all_notes(self) -> Iterable[Notes]:
        return map(Notes, self._parts) if self._notes is None else [self._notes]

    def _grids_of(self, cells_per_bar: int) -> Iterable[BarGrid]:
        if self._notes is None:
            return (BarGrid(notes, cells_per_bar) for notes in self._all_notes())
        if cells_per_bar not in self._bar_grids:
            self._bar_grids[cells_per_bar] = BarGrid(self._notes, cells_per_bar)
        return [self._bar_grids[cells_per_bar]]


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
