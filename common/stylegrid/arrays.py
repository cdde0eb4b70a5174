"""Names for the array types in signatures, and helpers for runs of values."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Bools = NDArray[np.bool_]


def offsets_of(sizes: Ints) -> Ints:
    """Where each run starts when runs of these sizes lie end to end, and where the last stops."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def count_within(sizes: Ints) -> Ints:
    """0 to size - 1 for each size, end to end: [2, 3] gives [0, 1, 0, 1, 2]."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - offsets[:-1].repeat(sizes)


def distinct(values: Ints) -> Ints:
    """As `np.unique`, which hashes them, and so takes several times as long."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    is_first = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return is_first.nonzero()[0]


def batches(sizes: Sequence[float] | NDArray[Any], most: float) -> list[slice]:
    """Runs of things, in order, whose sizes add up to about `most` or less."""
    numbers = np.cumsum(sizes) // most
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return [slice(first, stop) for first, stop in pairwise([*starts, len(numbers)])]


def slices(count: int, size: int) -> list[slice]:
    """Runs of `size` things, out of `count`."""
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def means_of_runs(rows: Floats, sizes: Ints) -> Floats:
    """The mean row of each run, none of which is empty."""
    return np.asarray(np.add.reduceat(rows, offsets_of(sizes)[:-1]) / sizes[:, None])


def runs_of_bars[Value](by_bar: Iterable[Value]) -> Iterator[tuple[int, int, Value]]:
    """The first and last bar, counted from 1, and the value, of each run of equal values."""
    last = 0
    for value, run in groupby(by_bar):
        first, last = last + 1, last + len(list(run))
        yield first, last, value


def whole_if_possible(value: float) -> float:
    """2 for 2.0, which is how a count or a bar is written."""
    return int(value) if float(value).is_integer() else value


def as_ranges(numbers: Iterable[int]) -> list[list[int]]:
    """The first and last of each stretch that counts up: [1, 2, 3, 1] gives [[1, 3], [1, 1]]."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and number == ranges[-1][1] + 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges


def from_ranges(ranges: Iterable[Sequence[int]]) -> list[int]:
    return [number for first, last in ranges for number in range(first, last + 1)]
