"""Finding copies of a tune: the same notes, transposed or encoded anew.

A melody is the set of its runs of eight intervals, which no transposition, tempo, articulation or
repeat changes. Two melodies are copies if half the runs of the smaller set are in the other. Only
those that share runs in a small sample are compared, so the time grows about linearly.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stylegrid.music.melody import Melody

Runs = NDArray[np.uint64]

_RUN = 8
_SAMPLE = 64
_NEIGHBOURS = 3
_SHARED_IN_SAMPLE = 3
_SHARED = 0.5
# A scale or an ostinato has so few different runs that sharing them proves nothing.
_FEWEST_RUNS = 16
_MIX = np.uint64(0x9E3779B97F4A7C15)


def find_copies(melodies: Sequence[Melody]) -> list[tuple[int, int]]:
    """Pairs of indices of copies: not every pair, but enough to connect the copies of each tune."""
    pairs, distinct = [], []
    firsts: dict[bytes, int] = {}
    for index, melody in enumerate(melodies):
        first = firsts.setdefault(shape_of(melody), index)
        if first == index:
            distinct.append(index)
        else:
            pairs.append((first, index))
    runs = [_runs(melodies[index]) for index in distinct]
    for one, other in _candidates(runs):
        shared = len(np.intersect1d(runs[one], runs[other], assume_unique=True))
        if shared >= _SHARED * min(len(runs[one]), len(runs[other])):
            pairs.append((distinct[one], distinct[other]))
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
    """Sorted hashes. Repeated notes are left out: verses and editions differ in them."""
    intervals = np.diff(melody.pitch)
    intervals = intervals[intervals != 0].astype(np.int8)
    if len(intervals) < _RUN + _FEWEST_RUNS:
        return np.empty(0, np.uint64)
    # Eight intervals are eight bytes, so each run reads as one number.
    runs = np.ndarray(len(intervals) - _RUN + 1, "<u8", intervals, strides=(1,)) * _MIX
    runs = np.sort((runs ^ runs >> np.uint64(29)) * _MIX)
    different: Runs = runs[np.append(True, runs[1:] != runs[:-1])]
    return different if len(different) >= _FEWEST_RUNS else different[:0]


def _candidates(runs: list[Runs]) -> Iterator[tuple[int, int]]:
    """Pairs that share sampled runs. A common run links each holder to a few others only."""
    samples = [one[:_SAMPLE] for one in runs]
    sampled = np.concatenate([np.empty(0, np.uint64), *samples])
    order = sampled.argsort(kind="stable")
    sampled = sampled[order]
    holder = np.arange(len(runs)).repeat([len(sample) for sample in samples])[order]
    links = []
    for gap in range(1, _NEIGHBOURS + 1):
        same = sampled[gap:] == sampled[:-gap]
        links.append(holder[:-gap][same] * len(runs) + holder[gap:][same])
    pairs, counts = np.unique(np.concatenate(links), return_counts=True)
    return (divmod(pair, len(runs)) for pair in pairs[counts >= _SHARED_IN_SAMPLE].tolist())
