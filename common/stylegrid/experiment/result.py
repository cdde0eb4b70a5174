"""What is kept of one experiment: its scores and its counts.

Counts say how many segments of each test (a file in a fold) were given each style, as an array of
predicted styles by tests. They are stored as little-endian unsigned integers of 1, 2 or 4 bytes, in
that order, compressed with raw DEFLATE.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.window import Window
from stylegrid.errors import Damaged
from stylegrid.experiment.cross_validation import Folds
from stylegrid.experiment.metrics import accuracy, balanced_accuracy

SCORES = ("accuracy", "baseline", "balanced_accuracy", "melody_accuracy")

NO_FOLD = "no fold has both a test and a training segment of two notes or more"
STYLE_MISSING = "a style has no tested segment, so the scores are not comparable"
KILLED = "its process died: it crashed, or the system ended it for lack of memory"


class Result(NamedTuple):
    """An experiment is scored, or has no score and a `reason`.

    If it `failed`, the reason is an error and a rerun tries again; if not, it had no usable fold.
    `model` and `classifier` are keys. `style_segments` is the number of segments in each style,
    and `counts` is read by `unpack`. Scores are fractions, and ω and δ are in bars.

    >>> from stylegrid.experiment.result import Result
    >>> result = Result(16, 8.0, "22", "nn", style_segments=[30, 12], accuracy=0.9)
    >>> str(result.window), result.segments
    ('ω=16 δ=8', 42)
    """

    omega: int
    delta: float
    model: str
    classifier: str
    style_segments: list[int] | None = None
    accuracy: float | None = None
    baseline: float | None = None
    balanced_accuracy: float | None = None
    melody_accuracy: float | None = None
    counts: bytes | None = None
    reason: str | None = None
    failed: bool = False

    @property
    def window(self) -> Window:
        return Window(self.omega, self.delta)

    @property
    def segments(self) -> int | None:
        return None if self.style_segments is None else sum(self.style_segments)


def pack(counts: Ints) -> list[bytes]:
    """The stored form of each experiment's counts, from experiments by styles by tests."""
    packed = []
    for one, largest in zip(counts, counts.max(axis=(1, 2)).tolist(), strict=True):
        width = 1 if largest < 2**8 else 2 if largest < 2**16 else 4
        # Setting up takes longer than compressing: hence a small window, and level 0 if tiny.
        level = int(one.size * width > 256)
        deflate = zlib.compressobj(level, wbits=-10, memLevel=4, strategy=zlib.Z_RLE)
        packed.append(deflate.compress(one.astype(f"<u{width}").tobytes()) + deflate.flush())
    return packed


def unpack(folds: Folds, packed: Sequence[bytes]) -> Ints:
    """Experiments by predicted styles by tests."""
    shape = (len(folds.styles), len(folds.test_files))
    counts = np.empty((len(packed), shape[0] * shape[1]), np.int64)
    for row, one in zip(counts, packed, strict=True):
        try:
            plain = zlib.decompress(one, -15)
            row[:] = np.frombuffer(plain, f"<u{len(plain) // len(row)}")
        except (zlib.error, TypeError, ValueError) as error:
            raise Damaged("an experiment's counts cannot be read") from error
    return counts.reshape(len(packed), *shape)


def counts_of(folds: Folds, results: Sequence[Result]) -> Ints:
    """`unpack` for scored results. DEFLATE has no checksum, so the scores stand in for one."""
    counts = unpack(folds, [result.counts or b"" for result in results])
    stored = [(result.accuracy, result.balanced_accuracy) for result in results]
    found = np.column_stack([accuracy(folds, counts), balanced_accuracy(folds, counts)])
    styles = {len(result.style_segments or ()) for result in results}
    if styles != {len(folds.styles)} or not np.allclose(found, np.array(stored, np.float64)):
        raise Damaged("an experiment's scores do not match its counts")
    return counts


def ranked(results: Iterable[Result]) -> list[Result]:
    """Those with a score, from the highest balanced accuracy down. The earlier wins a tie."""
    scored = (result for result in results if result.balanced_accuracy is not None)
    return sorted(scored, key=lambda result: -(result.balanced_accuracy or 0))
