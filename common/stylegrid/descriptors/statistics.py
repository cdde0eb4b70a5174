"""Statistics of one series over many segments at once. Each is 0 where the series is empty."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.notes import Series


class Statistics:
    """Each attribute has one value per segment, which depends on that segment's notes alone."""

    def __init__(self, series: Series, first: Ints, stop: Ints) -> None:
        self._series = series
        self._first = series.index(first)
        self._stop = series.index(np.maximum(series.first_reaching(stop), first))
        self.count: Floats = (self._stop - self._first).astype(np.float64)

    @cached_property
    def min(self) -> Floats:
        return self._reduce(np.minimum, self._series.values)

    @cached_property
    def max(self) -> Floats:
        return self._reduce(np.maximum, self._series.values)

    @cached_property
    def sum(self) -> Floats:
        # Running sums are exact only for integers; with floats, earlier files would leak in.
        if self._series.whole:
            return self._between(self._series.running_sum)
        return self._reduce(np.add, self._series.values)

    @property
    def mean(self) -> Floats:
        return self.sum / np.maximum(self.count, 1)

    @property
    def sd(self) -> Floats:
        """The population standard deviation."""
        if self._series.whole:
            spread = self.count * self._between(self._series.running_squares) - self.sum**2
        else:
            spread = self.count * self._reduce(np.add, self._series.values**2) - self.sum**2
            spread[self.min == self.max] = 0
        return np.sqrt(np.maximum(spread, 0)) / np.maximum(self.count, 1)

    def share(self, value: int) -> Floats:
        """The fraction of the values that equal `value`."""
        places = self._series.places(value)
        found = places.searchsorted(self._stop) - places.searchsorted(self._first)
        return found.astype(np.float64) / np.maximum(self.count, 1)

    def _between(self, running: Ints) -> Floats:
        return (running[self._stop] - running[self._first]).astype(np.float64)

    def _reduce(self, operation: np.ufunc, values: NDArray[Any]) -> Floats:
        bounds = np.column_stack([self._first, self._stop]).ravel()
        return np.where(self.count > 0, operation.reduceat(values, bounds)[::2], 0.0)
