"""Families of patterns: how often each occurs in each segment, as sparse columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from stylegrid.arrays import Floats, Ints, distinct, offsets_of, run_starts
from stylegrid.descriptors.family import Family, Found, Places, places_of
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.occurrences import between_lines, in_lines
from stylegrid.descriptors.pattern_words import pattern_words
from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS, LINE_FAMILIES, ROLES, pattern_name
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, Key
from stylegrid.descriptors.units import RATE, Unit
from stylegrid.music.piece import Piece

_CELLS_AT_ONCE, _NUMBER_BITS = 4_000_000, 25
_WEIGHTS = np.array([kind.weight for kind in KINDS.values()])


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternFamily(Family):
    """Its columns are all that `find` gives, in places whose columns are codes of its KINDS."""

    find: Callable[[Piece], Iterator[Found]]
    cost: float = 75

    @cached_property
    def codes(self) -> tuple[int, int]:
        """The first, and the one past its last."""
        own = [number for number, kind in enumerate(KINDS.values()) if kind.family == self.name]
        return own[0] << KIND_SHIFT, own[-1] + 1 << KIND_SHIFT

    @cached_property
    def weight(self) -> float:
        return sum(kind.weight for kind in KINDS.values() if kind.family == self.name)

    def count(self, segments: Segments, among: float | None) -> FeatureTable:
        """A pattern counts for a segment in which all of its notes start.

        With `among`, the weight of all a model's families, a count becomes the root of its share of
        its kind, times the kind's share of that weight. So a row depends on its segment alone, and
        its length is at most 1.
        """
        sizes, values = [np.empty(0, np.int64)], [np.empty(0)]
        found: list[tuple[Ints, Any]] = []
        weights, occurring = _WEIGHTS / (among or 1), [sizes[0]]
        for piece, rows in segments.by_piece():
            own = segments.notes.found_in(piece, self._occurrences)
            kinds, occurs = own.codes >> KIND_SHIFT, np.zeros(len(own.codes), np.bool_)
            for size, row, column, counts in own.counts(segments.spans(piece, rows)):
                sizes.append(np.bincount(row, minlength=size))
                found.append((own.codes, column))
                occurs[column] = True
                if among:
                    cells = row * len(KINDS) + (kind := kinds.take(column))
                    shares = counts / np.bincount(cells, counts).take(cells)
                    counts = np.sqrt(shares * weights.take(kind))
                values.append(counts)
            occurring.append(own.codes[occurs])
        if not len(known := distinct(np.concatenate(occurring))):
            return FeatureTable((), np.empty((len(segments), 0)))
        columns = np.concatenate(
            [known.searchsorted(codes).astype(np.int32).take(at) for codes, at in found]
        )
        del found
        offsets = offsets_of(np.concatenate(sizes))
        offsets = offsets.astype(np.int32 if len(columns) < 2**31 else np.int64)
        matrix = csr_array((np.concatenate(values), columns, offsets), (len(segments), len(known)))
        return FeatureTable((), np.empty((len(segments), 0)), known, matrix)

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

    def _occurrences(self, piece: Piece) -> _Occurrences:
        codes, first, last = places_of(self.find(piece))
        # With its number in its low bits, a code is sorted sooner than by `argsort`.
        ordered = np.sort(codes - self.codes[0] << _NUMBER_BITS | np.arange(len(codes)))
        order, starts = ordered & (1 << _NUMBER_BITS) - 1, run_starts(ordered >> _NUMBER_BITS)
        columns = np.empty_like(order)
        columns[order] = np.arange(len(starts)).repeat(_run_lengths(starts, len(codes)))
        return _Occurrences(codes.take(order.take(starts)), Places(columns, first, last))


class _Occurrences(NamedTuple):
    """A piece's patterns, and their `places`, whose columns count along the rising `codes`."""

    codes: Ints
    places: Places

    def counts(self, spans: Floats) -> Iterator[tuple[int, Ints, Any, Any]]:
        """For a few segments at a time: how many, and the row, column and count of what occurs."""
        columns, first, last = self.places
        since, until = spans[1].searchsorted(last), spans[0].searchsorted(first)
        step, bits = max(_CELLS_AT_ONCE // max(len(columns), 1), 1), len(self.codes).bit_length()
        for top in range(0, spans.shape[1], step):
            size = min(step, spans.shape[1] - top)
            begin = np.maximum(since - top, 0)
            times = np.maximum(np.minimum(until - top, size) - begin, 0)
            # An occurrence gives a cell for each of its rows, with its column in the low bits.
            cells = (((begin - offsets_of(times)[:-1]) << bits) + columns).repeat(times)
            cells = (cells + (np.arange(len(cells)) << bits)).astype(np.int32)
            cells.sort()
            starts = run_starts(cells)
            found, counts = cells.take(starts), _run_lengths(starts, len(cells))
            yield size, (found >> bits).astype(np.int64), found & (1 << bits) - 1, counts


def _run_lengths(starts: Ints, total: int) -> Ints:
    stops: Ints = np.concatenate([starts[1:], [total]])
    return stops[: len(starts)] - starts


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
