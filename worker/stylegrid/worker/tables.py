"""The descriptor cache.

All points of one ω draw their segments from one table, which has each file's windows by start bar.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from stylegrid.arrays import Floats, Ints, count_within, offsets_of
from stylegrid.descriptors.models import describe_segments
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.point import WHOLE, Point
from stylegrid.descriptors.segments import Ruler
from stylegrid.music.melody import Melody

MOST_BYTES = 64 * 2**20


class Table:
    """The windows of width `point.omega` that start at every multiple of `point.delta`."""

    def __init__(self, ruler: Ruler, point: Point) -> None:
        self.point = point
        self._ruler = ruler
        self._windows = ruler.count(point)
        if point.omega != WHOLE:
            # A wider shift may start its last window anywhere before the melody's end.
            to_the_end = -(-ruler.lengths // ruler.cells(point.shift))
            self._windows = np.where(self._windows > 1, to_the_end, 1)
        self._segments, kept = ruler.cut(point, self._windows)
        self._offsets = offsets_of(self._windows)
        self._rows = np.full(self._offsets[-1], -1)
        self._rows[kept] = np.arange(len(kept))
        self._values: dict[tuple[str, ...], Floats] = {}

    def serves(self, point: Point) -> bool:
        return point == self.point or point.shift % self.point.shift == 0

    def select(self, point: Point) -> tuple[Ints, Ints]:
        """The rows that are a point's segments, and how many each file has."""
        stride = 1 if point == self.point else point.shift // self.point.shift
        counts = self._ruler.count(point)
        starts = self._offsets[:-1].repeat(counts)
        rows = self._rows[starts + count_within(counts) * stride]
        rows = rows[rows >= 0]
        return rows, np.bincount(self._segments.melody[rows], minlength=len(counts))

    def values(self, descriptors: tuple[str, ...], rows: Ints) -> Floats:
        if descriptors not in self._values:
            # On a copy, so that the statistics behind the descriptors are not kept too.
            self._values[descriptors] = describe_segments(replace(self._segments), descriptors)
        return self._values[descriptors].take(rows, axis=0)

    @property
    def nbytes(self) -> int:
        return 5 * self._rows.nbytes + sum(values.nbytes for values in self._values.values())


class Tables:
    """The latest table, and earlier ones while they fit in `most_bytes`."""

    def __init__(self, melodies: Sequence[Melody], most_bytes: int = MOST_BYTES) -> None:
        self._notes = Notes(melodies)
        self._rulers: LRUCache[int, Ruler] = LRUCache(2)
        self._earlier: LRUCache[tuple[int, int], Table] = LRUCache(most_bytes, lambda t: t.nbytes)
        self._latest: Table | None = None

    def at(self, point: Point) -> Table:
        if self._latest and self._latest.nbytes <= self._earlier.maxsize:
            self._earlier[_shelf(self._latest.point)] = self._latest
        if not self._latest or _shelf(self._latest.point) != _shelf(point):
            self._latest = self._earlier.get(_shelf(point))
        if not self._latest or not self._latest.serves(point):
            self._latest = self._build(point, self._latest)
        return self._latest

    def _build(self, point: Point, outgrown: Table | None) -> Table:
        cells_per_bar = point.shift.denominator
        if outgrown:
            point = finest_point([point, outgrown.point])
        if cells_per_bar not in self._rulers:
            self._rulers[cells_per_bar] = Ruler(self._notes, cells_per_bar)
        return Table(self._rulers[cells_per_bar], point)


def by_table(points: Sequence[Point]) -> list[list[Point]]:
    """The points that draw on one table, for each table."""
    tables: dict[tuple[int, int], list[Point]] = {}
    for point in points:
        tables.setdefault(_shelf(point), []).append(point)
    return list(tables.values())


def finest_point(points: Sequence[Point]) -> Point:
    """The point whose windows include those of all these, which draw on one table."""
    step = math.gcd(*(point.shift.numerator for point in points))
    return Point(points[0].omega, step / points[0].shift.denominator)


def _shelf(point: Point) -> tuple[int, int]:
    return point.omega, point.shift.denominator
