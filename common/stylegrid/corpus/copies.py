"""Finding copies of a tune: the same notes, transposed or encoded anew.

A melody is the set of its n-grams of eight intervals, which no transposition, tempo, articulation
or repeat changes. Two melodies are copies if half the n-grams of the smaller set are in the other,
so an excerpt is a copy too. Only a melody's rarest n-grams are looked up, which loses no copy and
keeps the time about linear.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Ints, count_within, offsets_of
from stylegrid.music.melody import Melody

Ngrams = NDArray[np.uint64]

_N = 8
# A scale or an ostinato has so few different n-grams that sharing them proves nothing. With fewer
# than the first number, the rhythm must recur too. With fewer than the second, or if it is mostly
# repetition as well, the two melodies must be the same throughout.
_TELLING_NGRAMS, _FEWEST_NGRAMS = 16, 4
_LOOKUPS_AT_ONCE = 2_000_000


def find_copies(melodies: Sequence[Melody]) -> list[tuple[int, int]]:
    """Pairs of indices of copies: not every pair, but enough to connect the copies of each tune."""
    pairs, ngrams = [], {}
    firsts: dict[bytes, int] = {}
    for index, melody in enumerate(melodies):
        first = firsts.setdefault(melody_hash(melody), index)
        if first != index:
            pairs.append((first, index))
        elif len(own := _ngrams(melody)) >= _FEWEST_NGRAMS:
            ngrams[index] = own
    if not ngrams:
        return pairs
    by_size = sorted(ngrams, key=lambda index: len(ngrams[index]))
    index_of_ngrams = _InvertedIndex([ngrams[index] for index in by_size])
    # Near neighbours first: once the copies of a popular tune are joined, its n-grams are passed
    # over.
    for reach in (2, len(ngrams)):
        tunes = np.array(connected(len(melodies), pairs))[by_size]
        for places in index_of_ngrams.candidates(tunes, reach):
            one, other = (by_size[place] for place in places)
            shared = len(np.intersect1d(ngrams[one], ngrams[other], assume_unique=True))
            if len(ngrams[one]) >= _TELLING_NGRAMS:
                pairs += [(one, other)] * (2 * shared >= len(ngrams[one]))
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


def melody_hash(melody: Melody) -> bytes:
    """The same for melodies with the same intervals and the same rhythm, at any speed.

    Saved models hold it, so it must not change.
    """
    waits = np.diff(melody.onset)
    waits //= max(np.gcd.reduce(waits), 1)
    return blake2b(np.diff(melody.pitch).tobytes() + waits.tobytes(), digest_size=16).digest()


def _ngrams(melody: Melody) -> Ngrams:
    """Sorted and distinct. Repeated notes are left out: verses and editions differ in them."""
    intervals = np.diff(melody.pitch)
    intervals = intervals[intervals != 0].astype(np.int8)
    if len(intervals) < _N:
        return np.empty(0, np.uint64)
    # Eight intervals are eight bytes, so each n-gram reads as one number.
    ngrams: Ngrams = np.sort(np.ndarray(len(intervals) - _N + 1, "<u8", intervals, strides=(1,)))
    distinct = ngrams.compress(np.append(True, ngrams[1:] != ngrams[:-1]))
    return distinct if len(distinct) >= min(len(ngrams) / 2, _TELLING_NGRAMS) else distinct[:0]


def _is_excerpt(short: Melody, long: Melody) -> bool:
    """Whether all its intervals come in the longer melody, in the same rhythm at any speed."""
    steps, within = (np.diff(one.pitch).astype(np.int8).tobytes() for one in (short, long))
    waits, at = np.diff(short.onset), -1
    while (at := within.find(steps, at + 1)) >= 0:
        theirs = np.diff(long.onset[at : at + len(short)])
        if (waits * theirs[0] == theirs * waits[0]).all():
            return True
    return False


class _InvertedIndex:
    """Which melodies hold each n-gram, numbered from the smallest set to the largest."""

    def __init__(self, ngrams: list[Ngrams]) -> None:
        self._count, sizes = len(ngrams), np.array([len(own) for own in ngrams])
        every = np.concatenate(ngrams)
        order = every.argsort(kind="stable")
        every, holder = every[order], np.arange(len(ngrams)).repeat(sizes)[order]
        again = every[1:] == every[:-1]
        shared = np.append(again, False) | np.append(False, again)
        self._holder, is_first = holder[shared], np.append(True, ~again)[shared]
        self._starts, self._ngram = np.flatnonzero(is_first), is_first.cumsum() - 1
        # How many larger melodies hold each entry's n-gram.
        stops = np.append(self._starts[1:], len(self._holder))
        self._larger = stops[self._ngram] - np.arange(len(self._holder)) - 1

        # A copy holds `needed` of a melody's n-grams, so it holds `_hits` of all but its commonest.
        needed = np.where(sizes < _TELLING_NGRAMS, sizes, -(-sizes // 2))
        self._hits = np.minimum(needed, _TELLING_NGRAMS // 2)
        commonest_first = np.lexsort((-self._larger, self._holder))
        rank = count_within(np.bincount(self._holder, minlength=len(ngrams)))
        is_rare: Bools = rank >= (needed - self._hits)[self._holder[commonest_first]]
        self._looked_up = commonest_first[is_rare]

    def candidates(self, tunes: Ints, reach: int) -> Iterator[tuple[int, int]]:
        """Pairs, the smaller first, that may be copies and are not yet of one tune.

        Each n-gram links a melody with its next `reach` holders.
        """
        if not len(self._looked_up):
            return
        low, high = (
            f.reduceat(tunes[self._holder], self._starts) for f in (np.minimum, np.maximum)
        )
        entries = self._looked_up[(low != high)[self._ngram[self._looked_up]]]
        links, owner = np.minimum(self._larger[entries], reach), self._holder[entries]
        before = offsets_of(links)[owner.searchsorted(owner)] // _LOOKUPS_AT_ONCE
        for part in np.split(np.arange(len(entries)), np.flatnonzero(np.diff(before)) + 1):
            others = self._holder[entries[part].repeat(links[part]) + 1 + count_within(links[part])]
            linked = owner[part].repeat(links[part]) * self._count + others
            pairs, hits = np.unique(linked, return_counts=True)
            one, other = np.divmod(pairs, self._count)
            kept = (hits >= self._hits[one]) & (tunes[one] != tunes[other])
            yield from zip(one[kept].tolist(), other[kept].tolist(), strict=True)
