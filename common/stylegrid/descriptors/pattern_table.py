"""How often each pattern occurs in each segment, as a sparse table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints, count_within, offsets_of
from stylegrid.descriptors.occurrences import find_patterns
from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS
from stylegrid.descriptors.segments import Segments, time_spans

_CELLS_AT_ONCE = 4_000_000


class PatternTable(NamedTuple):
    """`matrix` is SciPy's `csr_array`, with a row per segment and a column for each of `codes`."""

    codes: Ints
    matrix: Any

    def commonest(self, rows: Ints, count: int) -> Ints:
        """The columns that occur in most of these rows, in order. The lower code wins a tie."""
        spread = np.bincount(self.matrix[rows].indices, minlength=len(self.codes))
        return np.sort(np.argsort(-spread, kind="stable")[: min(count, np.count_nonzero(spread))])

    def of_codes(self, codes: Ints) -> Any:
        """The matrix with just these columns, which are in order and need not occur here."""
        from scipy.sparse import csr_array

        _, here, there = np.intersect1d(self.codes, codes, True, return_indices=True)
        return self.matrix @ csr_array(
            (np.ones(len(here)), (here, there)), (len(self.codes), len(codes))
        )


def count_patterns(
    segments: Segments, families: Sequence[str], plain: bool = False
) -> PatternTable:
    """A pattern counts for a segment in which all of its notes start.

    Unless the counts are wanted `plain`, each becomes the root of its share of its kind, times the
    kind's share of the weight. So a row depends on its segment alone, and its length is at most 1.
    """
    from scipy.sparse import csr_array

    weights = np.array([kind.weight * (kind.family in families) for kind in KINDS.values()])
    weights /= weights.sum()
    sizes, codes, values = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
    for size, rows, found, counts in _counts(segments, families):
        kinds = found >> KIND_SHIFT
        cells = rows * len(KINDS) + kinds
        shares = counts / np.bincount(cells, counts)[cells]
        sizes.append(np.bincount(rows, minlength=size))
        codes.append(found)
        values.append(counts.astype(np.float64) if plain else np.sqrt(shares * weights[kinds]))
    known = np.unique(np.concatenate(codes))
    columns = np.concatenate([known.searchsorted(one).astype(np.int32) for one in codes])
    del codes
    offsets = offsets_of(np.concatenate(sizes)).astype(
        np.int32 if len(columns) < 2**31 else np.int64
    )
    return PatternTable(
        known, csr_array((np.concatenate(values), columns, offsets), (len(segments), len(known)))
    )


def _counts(segments: Segments, families: Sequence[str]) -> Iterator[tuple[int, Ints, Ints, Ints]]:
    """For a few segments at a time: how many, and the row, code and count of what occurs."""
    bounds = segments.melody.searchsorted(np.arange(len(segments.notes.melodies) + 1))
    for melody, first, stop in zip(segments.notes.melodies, bounds, bounds[1:], strict=False):
        found = find_patterns(melody, families)
        spans: Floats = time_spans(melody, segments.start_bar[first:stop], segments.width)
        since, until = spans[1].searchsorted(found.last), spans[0].searchsorted(found.first)
        step = max(_CELLS_AT_ONCE // max(len(found.codes), 1), 1)
        for top in range(0, stop - first, step):
            size = min(step, stop - first - top)
            begin = (since - top).clip(0)
            times = ((until - top).clip(0, size) - begin).clip(0)
            rows = begin.repeat(times) + count_within(times)
            cells, counts = np.unique(rows << 40 | found.codes.repeat(times), return_counts=True)
            yield size, cells >> 40, cells & (1 << 40) - 1, counts
