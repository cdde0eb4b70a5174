"""What is kept of one experiment."""

from typing import NamedTuple

from stylegrid.descriptors.point import Point

SCORES = ("accuracy", "baseline", "balanced_accuracy", "melody_accuracy")

KILLED = "its process died: it crashed, or the system ended it for lack of memory"


class Result(NamedTuple):
    """An experiment is scored, or has no score and a `reason`.

    If it `failed`, the reason is an error and a rerun tries again; if not, it had no usable fold.
    `model` and `classifier` are keys. `style_segments` is the number of segments in each style,
    and `counts` is read by `counts.unpack`.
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
    def point(self) -> Point:
        return Point(self.omega, self.delta)

    @property
    def segments(self) -> int | None:
        return None if self.style_segments is None else sum(self.style_segments)
