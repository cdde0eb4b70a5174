"""Counts: how many segments of each test (a file in a fold) were given each style.

An experiment's counts are an array of predicted styles by the study's tests. They are stored as
little-endian unsigned integers of 1, 2 or 4 bytes, in that order, compressed with raw DEFLATE.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.experiment.study import Study


def pack(counts: Ints) -> list[bytes]:
    """The stored form of each experiment's counts, from experiments by styles by tests."""
    packed = []
    for one, largest in zip(counts, counts.max(axis=(1, 2)).tolist(), strict=True):
        width = 1 if largest < 2**8 else 2 if largest < 2**16 else 4
        # Setting up takes longer than compressing: hence a small window, and level 0 if tiny.
        deflate = zlib.compressobj(int(one.size * width > 256), wbits=-10, memLevel=4)
        packed.append(deflate.compress(one.astype(f"<u{width}").tobytes()) + deflate.flush())
    return packed


def unpack(study: Study, packed: Sequence[bytes]) -> Ints:
    """Experiments by predicted styles by tests."""
    shape = (len(study.styles), len(study.test_files))
    counts = np.empty((len(packed), shape[0] * shape[1]), np.int64)
    for row, one in zip(counts, packed, strict=True):
        plain = zlib.decompress(one, -15)
        row[:] = np.frombuffer(plain, f"<u{len(plain) // len(row)}")
    return counts.reshape(len(packed), *shape)
