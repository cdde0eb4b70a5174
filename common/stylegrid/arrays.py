"""Names for the array types in signatures."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Bools = NDArray[np.bool_]


def offsets_of(sizes: Ints) -> Ints:
    """Where each run starts when runs of these sizes lie end to end, and where the last stops."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def count_within(sizes: Ints) -> Ints:
    """0 to size - 1 for each size, end to end: [2, 3] gives [0, 1, 0, 1, 2]."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - offsets[:-1].repeat(sizes)
