"""How much work a sweep's batches are, and how to share it out."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.classifiers.ridge import MOST_SOLVED
from stylegrid.descriptors.cache import MOST_BYTES, by_table, finest_window
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import Batch, Configuration, Grid
from stylegrid.music.piece import Piece
from stylegrid.processes import JOB_BYTES

_OVERHEAD = 200
"""What a configuration costs even with no segment."""
_UNIT_COST = 1_000_000
"""About a quarter of a second: work is saved and shown in shares of no more than this."""


class WorkUnit(NamedTuple):
    """Work for one process: whole batches, or some `folds` of a single one."""

    batches: tuple[Batch, ...]
    folds: range | None = None


class Workload:
    """Rough costs, in units of one segment classified by `nn` under one model."""

    def __init__(self, pieces: Sequence[Piece], batches: Sequence[Batch], repeats: int) -> None:
        bars = np.array([piece.bars for piece in pieces])
        self.batches = batches
        self.costs: dict[Window, float] = {}
        self._segments: dict[Window, float] = {}
        self._table_bytes: dict[int, float] = {}
        for window, configs in batches:
            segments, omega = float(window.counts(bars).sum()), window.omega
            search = max(1, segments / 2000) ** 0.5
            cost = _weight(configs) * segments * search + _OVERHEAD * len(configs)
            self.costs[window], self._segments[window] = cost * repeats, segments
            size = 8 * segments * _columns(configs)
            self._table_bytes[omega] = max(size, self._table_bytes.get(omega, 0))
        self.total: float = sum(self.costs.values())

    def is_huge(self, batch: Batch, processes: int) -> bool:
        """Whether one process on this batch could leave the others waiting."""
        if self.costs[batch.window] <= max(_UNIT_COST, self.total / (8 * processes)):
            return False
        # With patterns alone, nothing is standardised anew in each fold.
        is_solved = not _columns(batch.configs) and self._segments[batch.window] <= MOST_SOLVED
        classifiers = (resolve_classifier(one.classifier) for one in batch.configs)
        return not (
            (batch.window.is_whole or is_solved) and all(c.shares_folds for c in classifiers)
        )

    def shared(self, unit: WorkUnit) -> tuple[float, ...]:
        """What units have in common that is too large to make in each process, if anything.

        That is their table, by its ω, or for the folds of one point also that point's rows.
        """
        window = unit.batches[0].window
        if unit.folds:
            return window
        return (window.omega,) if self._table_bytes[window.omega] >= MOST_BYTES else ()

    def units(self, processes: int, fold_count: int) -> Iterator[WorkUnit]:
        """Shares that each keep to one ω, so that its descriptor table is built once."""
        for _, group in groupby(self.batches, lambda batch: batch.window.omega):
            gathered: list[Batch] = []
            cost = 0.0
            for batch in group:
                if processes > 1 and self.is_huge(batch, processes):
                    parts = min(processes, fold_count)
                    yield from (
                        WorkUnit((batch,), range(i, fold_count, parts)) for i in range(parts)
                    )
                    continue
                gathered.append(batch)
                cost += self.costs[batch.window]
                if cost > _UNIT_COST:
                    yield WorkUnit(tuple(gathered))
                    gathered, cost = [], 0.0
            if gathered:
                yield WorkUnit(tuple(gathered))


def job_bytes(pieces: Sequence[Piece], grid: Grid) -> int:
    """The most memory that one process takes for any experiment of a grid."""
    models = [resolve_descriptor_set(key) for key in grid.models]
    # A worker's table has the windows of all the shifts that share a denominator.
    windows = [finest_window(windows) for windows in by_table(grid.windows)]
    return JOB_BYTES + footprint(pieces, windows, models, map(resolve_classifier, grid.classifiers))


@cache
def _weight(configs: tuple[Configuration, ...]) -> float:
    total = 0.0
    for config in configs:
        model, classifier = (
            resolve_descriptor_set(config.model),
            resolve_classifier(config.classifier),
        )
        total += classifier.cost * max(1, len(model.descriptors) / 22) + model.cost
    return total


@cache
def _columns(configs: tuple[Configuration, ...]) -> int:
    return max((len(resolve_descriptor_set(model).descriptors) for model, _ in configs), default=0)
