"""What a worker's process does with a task."""

import os
from functools import cache
from itertools import product
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Engine

from stylegrid.classifiers.catalogue import resolve_classifier
from stylegrid.descriptors.models import resolve_model
from stylegrid.descriptors.point import Point
from stylegrid.errors import describe
from stylegrid.experiment.grid import Batch, Cell
from stylegrid.experiment.result import Result
from stylegrid.store.leases import Leases
from stylegrid.store.studies import load_melodies, load_study
from stylegrid.worker.outage import persist
from stylegrid.worker.outbox import Outbox
from stylegrid.worker.runner import Runner, use_one_thread


class ExperimentFailed(Exception):
    """Shows a task as failed in Flower. The database already has the cause."""


class Performer:
    """The tasks of one process, with what it keeps from one to the next."""

    def __init__(self, engine: Engine, worker_id: str) -> None:
        self._engine = engine
        self._leases = Leases(engine, worker_id, os.getpid())
        self._outbox = Outbox(self._leases)
        self._runners: LRUCache[str, Runner] = LRUCache(2)
        self._spare_for: tuple[str, Point] | None = None
        self._spare: dict[Cell, Result] = {}

    def perform(
        self,
        task_id: int,
        study: str,
        point: list[Any],
        cells: list[list[str]],
        quick: list[list[str]] | None,
    ) -> str:
        """Run a task and store its results. Returns a line for Flower.

        `study` is its digest. A `quick` task costs less to repeat than to lease, so it takes
        no lease. It lists models and classifiers that cost hardly more together than one does, so
        they are all computed, and kept for the next tasks.
        """
        if not quick and not persist(self._leases.claim, task_id):
            return "skipped: done, cancelled or running elsewhere"
        batch = Batch(Point(*point), tuple(Cell(*cell) for cell in cells))
        try:
            results = self._compute(study, batch, quick)
            if not any(result.failed for result in results):
                if quick:
                    self._outbox.add(task_id, study, results)
                else:
                    persist(self._leases.finish, [task_id], study, results)
                return _headline(results)
        except Exception as error:
            cause = describe(error)
            results = [Result(*batch.point, *one, reason=cause, failed=True) for one in batch.cells]
        persist(self._leases.fail, task_id, study, results)
        raise ExperimentFailed(next(result.reason for result in results if result.failed))

    def _compute(self, digest: str, batch: Batch, quick: list[list[str]] | None) -> list[Result]:
        if not quick:
            for cell in batch.cells:
                _prepare(cell)
            return self._runner(digest).run(batch)
        if self._spare_for != (digest, batch.point) or set(batch.cells) - self._spare.keys():
            together = Batch(batch.point, tuple(Cell(*keys) for keys in product(*quick)))
            results = self._runner(digest).run(together)
            self._spare = {Cell(*result[2:4]): result for result in results}
            self._spare_for = (digest, batch.point)
        return [self._spare[cell] for cell in batch.cells]

    def _runner(self, digest: str) -> Runner:
        if digest not in self._runners:
            study = persist(load_study, self._engine, digest)
            self._runners[digest] = Runner(study, persist(load_melodies, self._engine, digest))
        return self._runners[digest]


@cache
def _prepare(cell: Cell) -> None:
    """Limit the threads of the libraries that a cell needs, which must be loaded first."""
    resolve_model(cell.model)
    resolve_classifier(cell.classifier)
    use_one_thread()


def _headline(results: list[Result]) -> str:
    rates = [result.accuracy for result in results if result.accuracy is not None]
    if not rates:
        return f"no score: {results[0].reason}"
    if len(rates) == 1:
        return f"success rate {rates[0]:.1%}"
    return f"success rate {min(rates):.1%} to {max(rates):.1%}"
