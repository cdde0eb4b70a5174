"""Counts: how many segments of each test (a file in a fold) were given each style.

An experiment's counts are an array of predicted styles by the study's tests. They are stored as
little-endian unsigned integers of 1, 2 or 4 bytes, in that order, compressed with raw DEFLATE.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.errors import Damaged
from stylegrid.experiment.result import Result
from stylegrid.experiment.scores import accuracy, balanced_accuracy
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
        try:
            plain = zlib.decompress(one, -15)
            row[:] = np.frombuffer(plain, f"<u{len(plain) // len(row)}")
        except (zlib.error, TypeError, ValueError) as error:
            raise Damaged("an experiment's counts cannot be read") from error
    return counts.reshape(len(packed), *shape)


def counts_of(study: Study, results: Sequence[Result]) -> Ints:
    """`unpack` for scored results. DEFLATE has no checksum, so the scores stand in for one."""
    counts = unpack(study, [result.counts or b"" for result in results])
    stored = [(result.accuracy, result.balanced_accuracy) for result in results]
    found = np.column_stack([accuracy(study, counts), balanced_accuracy(study, counts)])
    styles = {len(result.style_segments or ()) for result in results}
    if styles != {len(study.styles)} or not np.allclose(found, np.array(stored, np.float64)):
        raise Damaged("an experiment's scores do not match its counts")
    return counts
