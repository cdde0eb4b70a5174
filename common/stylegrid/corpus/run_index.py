"""Which of many pieces share enough runs with another, at a cost that does not grow with them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from stylegrid.arrays import Floats, Ints, count_within, offsets_of
from stylegrid.corpus.fingerprints import Runs

_HOLDERS_READ, _MORE_FOR_EACH_RUN = 4000, 4
_MOST_COMPARED = 8
_COMMON = 16


class RunIndex:
    """Sets of `sizes` runs, of which the `kept` smallest lie end to end in `runs`.

    A search reads some thousands of holders. Where that is not all of them, it reads the rarer runs
    whole, and of the others the holders with most common runs, which are likeliest to hold much of
    any piece. It may then miss a piece that shares little but commonplaces.
    """

    def __init__(self, runs: Runs, kept: Ints, sizes: Ints) -> None:
        self.runs, self.kept, self.sizes = runs, kept, sizes
        self._offsets = offsets_of(kept)

    @classmethod
    def of(cls, sets: Sequence[Runs], most_runs: int) -> RunIndex:
        sizes = np.array([len(runs) for runs in sets], np.int64)
        kept = _cut_evenly(sizes, most_runs)
        samples = [runs[:size] for runs, size in zip(sets, kept, strict=True)]
        return cls(np.concatenate([np.empty(0, np.uint32), *samples]), kept, sizes)

    def span(self, piece: int) -> slice:
        return slice(*self._offsets[piece : piece + 2])

    def sharing(self, runs: Runs, needed: Callable[[Ints, Ints, Floats], Floats]) -> Ints:
        """The pieces that hold as many of `runs` as is `needed`.

        That is a function of some pieces, the size of each one's set or of `runs` if that is
        smaller, and the share of each one's set that is kept.
        """
        if not len(runs) or not len(self.runs):
            return np.empty(0, np.int64)
        first, counts = self._table.look_up(runs)
        read = _cut_evenly(counts, _HOLDERS_READ + _MORE_FOR_EACH_RUN * len(runs))
        holders = self._table.holders[first.repeat(read) + count_within(read)]
        pieces, hits = np.unique(holders, return_counts=True)
        sizes = self.sizes[pieces]
        enough = needed(pieces, np.minimum(sizes, len(runs)), self.kept[pieces] / sizes)
        is_rare = read == counts
        unsure = np.flatnonzero((hits < enough) & (hits + np.count_nonzero(~is_rare) >= enough))
        if len(unsure):
            rare = np.sort(holders[is_rare.repeat(read)])
            low, high = (rare.searchsorted(pieces[unsure], side) for side in ("left", "right"))
            promise = (high - low + hits[unsure] / len(runs)) / enough[unsure]
            for at in unsure[np.argsort(-promise, kind="stable")[:_MOST_COMPARED]]:
                own = self.runs[self.span(pieces[at])]
                hits[at] = np.count_nonzero(own.take(own.searchsorted(runs), mode="clip") == runs)
        return pieces[hits >= enough].astype(np.int64)

    @cached_property
    def _table(self) -> _HolderTable:
        return _HolderTable(self.runs, self.kept)


class _HolderTable:
    """A hash table from each run to its `holders`, those with most common runs first."""

    def __init__(self, runs: Runs, sizes: Ints) -> None:
        pieces = np.arange(len(sizes), dtype=np.uint32)
        runs, holders = _sorted_together(runs, pieces.repeat(sizes))
        is_first = np.concatenate([[True], runs[1:] != runs[:-1], [True]])
        self._runs, self._starts = runs[is_first[:-1]], np.flatnonzero(is_first).astype(np.int32)
        counts = np.diff(self._starts)
        is_common = (counts > _COMMON).repeat(counts)
        common = holders[is_common]
        richest = np.argsort(-np.bincount(common, minlength=len(sizes)), kind="stable")
        _, ranks = _sorted_together(runs[is_common], pieces[richest.argsort()][common])
        holders[is_common] = pieces[richest][ranks]
        self.holders = holders.copy()
        self._shift = 32 - max(len(self._runs).bit_length() - 2, 1)
        lowest = np.arange(1 << 32 - self._shift, dtype=np.uint32) << self._shift
        self._buckets = np.append(self._runs.searchsorted(lowest), len(self._runs))

    def look_up(self, runs: Runs) -> tuple[Ints, Ints]:
        """For those that any piece holds, where their holders start, and how many there are."""
        buckets = runs >> self._shift
        first = self._buckets[buckets]
        sizes = self._buckets[buckets + 1] - first
        places = first.repeat(sizes) + count_within(sizes)
        places = places[self._runs[places] == runs.repeat(sizes)]
        starts = self._starts[places].astype(np.int64)
        return starts, self._starts[places + 1] - starts


def _sorted_together(runs: Runs, numbers: Runs) -> tuple[Runs, Runs]:
    # Read as one number, a row sorts by its second half and then by its first.
    rows = np.empty((len(runs), 2), "<u4")
    rows[:, 0], rows[:, 1] = numbers, runs
    rows.view("<u8").sort(axis=0)
    return rows[:, 1], rows[:, 0]


def _cut_evenly(sizes: Ints, total: int) -> Ints:
    """With the largest cut to one size, as far as is needed for them to fit in `total`."""
    if sizes.sum() <= total:
        return sizes
    even_shares = (total - offsets_of(np.sort(sizes))[:-1]) // np.arange(len(sizes), 0, -1)
    return np.minimum(sizes, int(even_shares.max()))
