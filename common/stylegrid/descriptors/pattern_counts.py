"""Counting patterns in segments, for many pieces and all their families at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csc_array

from stylegrid.arrays import Floats, Ints, offsets_of, run_starts, slices
from stylegrid.descriptors.family import Places, places_of
from stylegrid.descriptors.pattern_families import PatternFamily
from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, one_below_another
from stylegrid.music.piece import Piece

_CELLS_AT_ONCE = 500_000
_NUMBER_BITS = 25
"""Enough to number the occurrences in a piece with the most notes that are read."""
_WEIGHTS = np.array([kind.weight for kind in KINDS.values()])


class _Occurrences(NamedTuple):
    """Each has a pattern's code, and lies in so many `rows` of the table from its `first` on."""

    codes: Ints
    first: Ints
    rows: Ints


def count_patterns(
    families: tuple[PatternFamily, ...], segments: Segments, among: float | None
) -> FeatureTable:
    """A pattern counts for a segment in which all of its notes start.

    With `among`, the weight of all a model's families, a count becomes the root of its share of
    its kind, times the kind's share of that weight. So a row depends on its segment alone, and
    its length is at most 1.
    """
    tables, waiting, size, done = [], [], 0, 0
    for found, stop in _occurrences(families, segments):
        waiting.append(found)
        size += len(found.codes) + int(found.rows.sum())
        if size >= _CELLS_AT_ONCE or stop == len(segments):
            joined = _Occurrences(*map(np.concatenate, zip(*waiting, strict=True)))
            tables.append(_table(joined, done, stop, among))
            waiting, size, done = [], 0, stop
    return one_below_another(tables or [FeatureTable((), np.empty((0, 0)))])


def _occurrences(
    families: tuple[PatternFamily, ...], segments: Segments
) -> Iterator[tuple[_Occurrences, int]]:
    """In each piece's rows, or in a few at a time of a long one's, with where those stop."""
    for piece, rows in segments.by_piece():
        codes, first, last = segments.notes.found_in(piece, _places, families)
        starts, ends = segments.spans(piece, rows)
        since = ends.searchsorted(last) + rows.start
        until = np.maximum(starts.searchsorted(first) + rows.start, since)
        if (cells := int((times := until - since).sum())) <= _CELLS_AT_ONCE:
            yield _Occurrences(codes, since, times), rows.stop
            continue
        for some in slices(len(starts), 1 + len(starts) * _CELLS_AT_ONCE // cells):
            top, stop = rows.start + some.start, rows.start + some.stop
            at = np.flatnonzero((since < stop) & (until > top))
            begin, end = since[at].clip(top), until[at].clip(max=stop)
            yield _Occurrences(codes[at], begin, end - begin), stop


def _places(piece: Piece, families: tuple[PatternFamily, ...]) -> Places:
    return places_of(*family.find(piece) for family in families)


def _table(found: _Occurrences, top: int, stop: int, among: float | None) -> FeatureTable:
    numbers = np.flatnonzero(found.rows)
    if not len(numbers):
        return FeatureTable((), np.empty((stop - top, 0)))
    # With its number in its low bits, a code is sorted sooner than by `argsort`.
    ordered = np.sort((found.codes.take(numbers) << _NUMBER_BITS | numbers).view(np.uint64))
    order = ordered.view(np.int64) & (1 << _NUMBER_BITS) - 1
    codes = (ordered >> _NUMBER_BITS).view(np.int64)
    # In order of code, the rows of the occurrences are a sparse matrix's columns.
    starts, offsets = run_starts(codes), offsets_of(times := found.rows.take(order))
    rows = (found.first.take(order) - top - offsets[:-1]).astype(np.int32).repeat(times)
    rows += np.arange(len(rows), dtype=np.int32)
    columns = offsets[np.append(starts, -1)].astype(np.int32)
    matrix = csc_array((np.ones(len(rows)), rows, columns), (stop - top, len(starts))).tocsr()
    matrix.sum_duplicates()
    if among:
        matrix.data = _weighed(matrix, codes[starts] >> KIND_SHIFT, _WEIGHTS / among)
    return FeatureTable((), np.empty((stop - top, 0)), codes[starts], matrix)


def _weighed(counts: Any, kinds: Ints, weights: Floats) -> Floats:
    """`kinds` has each column's. They rise, so in a row the counts of one kind lie together."""
    kind = kinds.astype(np.int8).take(counts.indices)
    is_first = np.ones(len(kind) + 1, np.bool_)
    is_first[1:-1] = kind[1:] != kind[:-1]
    is_first[counts.indptr] = True
    bounds = is_first.nonzero()[0]
    starts, sizes = bounds[:-1], np.diff(bounds)
    shares = counts.data / np.add.reduceat(counts.data, starts).repeat(sizes)
    shares *= weights[kind[starts]].repeat(sizes)
    return np.asarray(np.sqrt(shares, out=shares))
