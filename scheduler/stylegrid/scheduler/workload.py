"""How much work a sweep's batches are, and how to share it out."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from stylegrid.classifiers.catalogue import COMPILED
from stylegrid.descriptors.models import DESCRIPTORS, resolve_model
from stylegrid.descriptors.point import WHOLE, Point
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import Batch, Cell, Grid
from stylegrid.music.melody import Melody
from stylegrid.processes import JOB_BYTES
from stylegrid.worker.tables import by_table, finest_point

# What a segment costs, relative to `nn`.
_BAYES = 0.1
_UNCOMPILED = 300
_PLUGIN_DESCRIPTOR = 40
_OVERHEAD = 200
"""What a cell costs even with no segment."""
_SHARE = 1_000_000
"""About a quarter of a second: work is saved and shown in shares of no more than this."""


class Share(NamedTuple):
    """Work for one process: whole batches, or some `folds` of a single one."""

    batches: tuple[Batch, ...]
    folds: range | None = None


class Workload:
    """Rough costs, in units of one segment classified by `nn` under one model."""

    def __init__(self, melodies: Sequence[Melody], batches: Sequence[Batch], repeats: int) -> None:
        bars = np.array([melody.bars for melody in melodies])
        self.batches = batches
        self.costs: dict[Point, float] = {}
        for omega, group in groupby(batches, lambda batch: batch.point.omega):
            beyond = float(np.maximum(bars - omega, 0).sum())
            for point, cells in group:
                segments = len(bars) + (0 if omega == WHOLE else beyond / point.delta)
                search = max(1, segments / 2000) ** 0.5
                cost = _weight(cells) * segments * search + _OVERHEAD * len(cells)
                self.costs[point] = cost * repeats
        self.total: float = sum(self.costs.values())

    def is_huge(self, batch: Batch, processes: int) -> bool:
        """Whether one process on this batch could leave the others waiting."""
        return self.costs[batch.point] > max(_SHARE, self.total / (8 * processes))

    def shares(self, processes: int, fold_count: int) -> Iterator[Share]:
        """Shares that each keep to one ω, so that its descriptor table is built once."""
        for _, group in groupby(self.batches, lambda batch: batch.point.omega):
            gathered: list[Batch] = []
            cost = 0.0
            for batch in group:
                if processes > 1 and self.is_huge(batch, processes):
                    parts = min(processes, fold_count)
                    yield from (Share((batch,), range(i, fold_count, parts)) for i in range(parts))
                    continue
                gathered.append(batch)
                cost += self.costs[batch.point]
                if cost > _SHARE:
                    yield Share(tuple(gathered))
                    gathered, cost = [], 0.0
            if gathered:
                yield Share(tuple(gathered))


def job_bytes(melodies: Sequence[Melody], grid: Grid) -> int:
    """The most memory that one process takes for any experiment of a grid."""
    models = [resolve_model(key).descriptors for key in grid.models]
    # A worker's table has the windows of all the shifts that share a denominator.
    points = [finest_point(points) for points in by_table(grid.points)]
    return JOB_BYTES + footprint(melodies, points, models, grid.classifiers)


@cache
def _weight(cells: tuple[Cell, ...]) -> float:
    total = 0.0
    for model, classifier in cells:
        descriptors = resolve_model(model).descriptors
        each = _BAYES if classifier == "bayes" else 1 if classifier in COMPILED else _UNCOMPILED
        total += each * max(1, len(descriptors) / 22)
        total += _PLUGIN_DESCRIPTOR * len(set(descriptors) - DESCRIPTORS.keys())
    return total
