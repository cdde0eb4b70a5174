"""Families of patterns: how often each occurs in each segment, as sparse columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from stylegrid.arrays import Ints, count_within, offsets_of
from stylegrid.descriptors.family import Family, Found, Places, places_of
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.occurrences import between_lines, in_lines
from stylegrid.descriptors.pattern_words import pattern_words
from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS, LINE_FAMILIES, ROLES, pattern_name
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, Key
from stylegrid.descriptors.units import RATE, Unit
from stylegrid.music.piece import Piece

_CELLS_AT_ONCE = 4_000_000
_WEIGHTS = np.array([kind.weight for kind in KINDS.values()])


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternFamily(Family):
    """Its columns are all that `find` gives, in places whose columns are codes of its KINDS."""

    find: Callable[[Piece], Iterator[Found]]
    cost: float = 75

    @property
    def codes(self) -> tuple[int, int]:
        """The first, and the one past its last."""
        own = [number for number, kind in enumerate(KINDS.values()) if kind.family == self.name]
        return own[0] << KIND_SHIFT, own[-1] + 1 << KIND_SHIFT

    @property
    def weight(self) -> float:
        return sum(kind.weight for kind in KINDS.values() if kind.family == self.name)

    def count(self, segments: Segments, among: float | None) -> FeatureTable:
        """A pattern counts for a segment in which all of its notes start.

        With `among`, the weight of all a model's families, a count becomes the root of its share of
        its kind, times the kind's share of that weight. So a row depends on its segment alone, and
        its length is at most 1.
        """
        from scipy.sparse import csr_array

        sizes, codes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        values: list[Any] = [np.empty(0)]
        for size, rows, found, counts in self._counts(segments):
            kinds = found >> KIND_SHIFT
            cells = rows * len(KINDS) + kinds
            shares = counts / np.bincount(cells, counts)[cells]
            sizes.append(np.bincount(rows, minlength=size))
            codes.append(found)
            values.append(np.sqrt(shares * (_WEIGHTS[kinds] / among)) if among else 1.0 * counts)
        known = np.unique(np.concatenate(codes))
        columns = np.concatenate([known.searchsorted(one).astype(np.int32) for one in codes])
        del codes
        offsets = offsets_of(np.concatenate(sizes))
        offsets = offsets.astype(np.int32 if len(columns) < 2**31 else np.int64)
        matrix = csr_array((np.concatenate(values), columns, offsets), (len(segments), len(known)))
        return FeatureTable((), np.empty((len(segments), 0)), known, matrix if len(known) else None)

    def has(self, key: Key) -> bool:
        return isinstance(key, int) and self.codes[0] <= key < self.codes[1]

    def label(self, key: Key) -> str:
        return pattern_name(int(key))

    def words(self, key: Key) -> str:
        return pattern_words(int(key))[0]

    def unit(self, key: Key) -> Unit:
        """Of its share of its kind, and not of its column."""
        return RATE._replace(words=pattern_words(int(key))[1])

    def search(self, piece: Piece, keys: Sequence[Key]) -> Iterator[Found]:
        codes = np.array(keys)
        order = codes.argsort()
        rising = codes[order]
        for (found, first, last), notes in self.find(piece):
            columns = order.take(rising.searchsorted(found), mode="clip")
            if len(known := np.flatnonzero(codes[columns] == found)):
                places = Places(columns[known], first[known], last[known])
                yield Found(places, partial(_notes_among, notes, known))

    def _counts(self, segments: Segments) -> Iterator[tuple[int, Ints, Ints, Ints]]:
        """For a few segments at a time: how many, and the row, code and count of what occurs."""
        for piece, rows in segments.by_piece():
            codes, first, last = places_of(self.find(piece))
            spans = segments.window.spans(piece, segments.start_bar[rows])
            since, until = spans[1].searchsorted(last), spans[0].searchsorted(first)
            step, count = max(_CELLS_AT_ONCE // max(len(codes), 1), 1), rows.stop - rows.start
            for top in range(0, count, step):
                size = min(step, count - top)
                begin = (since - top).clip(0)
                times = ((until - top).clip(0, size) - begin).clip(0)
                cells = (begin.repeat(times) + count_within(times)) << 40 | codes.repeat(times)
                cells, counts = np.unique(cells, return_counts=True)
                yield size, cells >> 40, cells & (1 << 40) - 1, counts


def _notes_among(notes: Callable[[int], Ints], known: Ints, number: int) -> Ints:
    return notes(known[number])


FAMILIES = [
    *(
        PatternFamily(
            name,
            f"counts of short runs of intervals and note values in the {line}",
            need=Need.VOICES if role else Need.MELODY,
            find=partial(in_lines, role),
        )
        for role, name in enumerate(LINE_FAMILIES)
        for line in [ROLES[role] + (" lines" if role == 1 else " line")]
    ),
    PatternFamily(
        "vertical",
        "counts of the intervals, chords and textures between the voices",
        need=Need.VOICES,
        find=between_lines,
    ),
]
