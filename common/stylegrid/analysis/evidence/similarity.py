"""A map of pieces, on which those with similar descriptors lie close. No label moves any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Singles

_FARTHEST, _STEPS = 3, 30


class Dot(NamedTuple):
    """A piece on the map. One with no style is doubtful or new."""

    name: str
    style: str
    source: str | None = None


class PieceMap(NamedTuple):
    """`places` has two numbers for each dot, which keep the share `kept` of the variance.

    Of a large corpus, it has one piece in `every` so many of each style.
    """

    dots: Sequence[Dot]
    places: Floats
    kept: float
    every: int


def piece_map(dots: Sequence[Dot], points: Singles, every: int = 1) -> PieceMap:
    """Along the first two principal components of the pieces that have a style."""
    known = np.array([bool(dot.style) for dot in dots])
    points = points - points[known].mean(axis=0)
    # Or one odd piece would take an axis for itself.
    limits = _FARTHEST * points[known].std(axis=0)
    rows = points[known].clip(-limits, limits)
    axes = np.random.default_rng(0).normal(size=(points.shape[1], 8)).astype(np.float32)
    for _ in range(_STEPS):
        axes, sizes, _ = np.linalg.svd(rows.T @ (rows @ axes), full_matrices=False)
    places = np.zeros((len(dots), 2))
    places[:, : len(sizes)] = (
        np.where(known[:, None], points.clip(-limits, limits), points) @ axes[:, :2]
    )
    return PieceMap(dots, places, float(sizes[:2].sum() / max((rows**2).sum(), 1e-12)), every)
