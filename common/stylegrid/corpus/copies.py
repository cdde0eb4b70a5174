"""Finding copies of a tune: the same notes, transposed or encoded anew.

A melody is the set of its runs of eight intervals, which no transposition, tempo, articulation or
repeat changes. Two melodies are copies if half the runs of the smaller set are in the other, so an
excerpt is a copy too. Only a melody's rarest runs are looked up, which loses no copy and keeps the
time about linear.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Ints, count_within, offsets_of
from stylegrid.music.melody import Melody

Runs = NDArray[np.uint64]

_RUN = 8
# A scale or an ostinato has so few different runs that sharing them proves nothing. With fewer
# than the first number, the rhythm must recur too. With fewer than the second, or if it is mostly
# repetition as well, the two melodies must be the same throughout.
_TELLING_RUNS, _FEWEST_RUNS = 16, 4
_LOOKUPS_AT_ONCE = 2_000_000


def find_copies(melodies: Sequence[Melody]) -> list[tuple[int, int]]:
    """Pairs of indices of copies: not every pair, but enough to connect the copies of each tune."""
    pairs, runs = [], {}
    firsts: dict[bytes, int] = {}
    for index, melody in enumerate(melodies):
        first = firsts.setdefault(shape_of(melody), index)
        if first != index:
            pairs.append((first, index))
        elif len(own := _runs(melody)) >= _FEWEST_RUNS:
            runs[index] = own
    if not runs:
        return pairs
    by_size = sorted(runs, key=lambda index: len(runs[index]))
    holders = _Holders([runs[index] for index in by_size])
    # Near neighbours first: once the copies of a popular tune are joined, its runs are passed over.
    for reach in (2, len(runs)):
        tunes = np.array(connected(len(melodies), pairs))[by_size]
        for places in holders.candidates(tunes, reach):
            one, other = (by_size[place] for place in places)
            shared = len(np.intersect1d(runs[one], runs[other], assume_unique=True))
            if len(runs[one]) >= _TELLING_RUNS:
                pairs += [(one, other)] * (2 * shared >= len(runs[one]))
            elif _is_excerpt(melodies[one], melodies[other]):
                pairs.append((one, other))
    return pairs


def connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the lowest one that `pairs` connect it with."""
    lowest = list(range(count))

    def find(item: int) -> int:
        while lowest[item] != item:
            lowest[item] = lowest[lowest[item]]
            item = lowest[item]
        return item

    for pair in pairs:
        low, high = sorted(map(find, pair))
        lowest[high] = low
    return [find(item) for item in range(count)]


def shape_of(melody: Melody) -> bytes:
    """The same for melodies with the same intervals and the same rhythm, at any speed.

    Saved models hold it, so it must not change.
    """
    waits = np.diff(melody.onset)
    waits //= max(np.gcd.reduce(waits), 1)
    return blake2b(np.diff(melody.pitch).tobytes() + waits.tobytes(), digest_size=16).digest()


def _runs(melody: Melody) -> Runs:
    """Sorted and distinct. Repeated notes are left out: verses and editions differ in them."""
    intervals = np.diff(melody.pitch)
    intervals = intervals[intervals != 0].astype(np.int8)
    if len(intervals) < _RUN:
        return np.empty(0, np.uint64)
    # Eight intervals are eight bytes, so each run reads as one number.
    runs: Runs = np.sort(np.ndarray(len(intervals) - _RUN + 1, "<u8", intervals, strides=(1,)))
    distinct = runs.compress(np.append(True, runs[1:] != runs[:-1]))
    return distinct if len(distinct) >= min(len(runs) / 2, _TELLING_RUNS) else distinct[:0]


def _is_excerpt(short: Melody, long: Melody) -> bool:
    """Whether all its intervals come in the longer melody, in the same rhythm at any speed."""
    steps, within = (np.diff(one.pitch).astype(np.int8).tobytes() for one in (short, long))
    waits, at = np.diff(short.onset), -1
    while (at := within.find(steps, at + 1)) >= 0:
        theirs = np.diff(long.onset[at : at + len(short)])
        if (waits * theirs[0] == theirs * waits[0]).all():
            return True
    return False


class _Holders:
    """Which melodies hold each run. Melodies are numbered from the smallest set to the largest."""

    def __init__(self, runs: list[Runs]) -> None:
        self._count, sizes = len(runs), np.array([len(own) for own in runs])
        every = np.concatenate(runs)
        order = every.argsort(kind="stable")
        every, holder = every[order], np.arange(len(runs)).repeat(sizes)[order]
        again = every[1:] == every[:-1]
        shared = np.append(again, False) | np.append(False, again)
        self._holder, is_first = holder[shared], np.append(True, ~again)[shared]
        self._starts, self._run = np.flatnonzero(is_first), is_first.cumsum() - 1
        # How many larger melodies hold each entry's run.
        stops = np.append(self._starts[1:], len(self._holder))
        self._larger = stops[self._run] - np.arange(len(self._holder)) - 1

        # A copy holds `needed` of a melody's runs, so it holds `_hits` of all but its commonest.
        needed = np.where(sizes < _TELLING_RUNS, sizes, -(-sizes // 2))
        self._hits = np.minimum(needed, _TELLING_RUNS // 2)
        commonest_first = np.lexsort((-self._larger, self._holder))
        rank = count_within(np.bincount(self._holder, minlength=len(runs)))
        is_rare: Bools = rank >= (needed - self._hits)[self._holder[commonest_first]]
        self._looked_up = commonest_first[is_rare]

    def candidates(self, tunes: Ints, reach: int) -> Iterator[tuple[int, int]]:
        """Pairs, the smaller first, that may be copies and are not yet of one tune.

        Each run links a melody with its next `reach` holders.
        """
        if not len(self._looked_up):
            return
        low, high = (
            f.reduceat(tunes[self._holder], self._starts) for f in (np.minimum, np.maximum)
        )
        entries = self._looked_up[(low != high)[self._run[self._looked_up]]]
        links, owner = np.minimum(self._larger[entries], reach), self._holder[entries]
        before = offsets_of(links)[owner.searchsorted(owner)] // _LOOKUPS_AT_ONCE
        for part in np.split(np.arange(len(entries)), np.flatnonzero(np.diff(before)) + 1):
            others = self._holder[entries[part].repeat(links[part]) + 1 + count_within(links[part])]
            linked = owner[part].repeat(links[part]) * self._count + others
            pairs, hits = np.unique(linked, return_counts=True)
            one, other = np.divmod(pairs, self._count)
            kept = (hits >= self._hits[one]) & (tunes[one] != tunes[other])
            yield from zip(one[kept].tolist(), other[kept].tolist(), strict=True)
