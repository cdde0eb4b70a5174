"""What a worker's process does with a task."""

import logging
import os
import queue
import threading
import time
from functools import cache
from itertools import product
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.errors import describe
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.result import Result
from stylegrid.processes import use_one_thread
from stylegrid.store.leases import Leases
from stylegrid.store.studies import load_melodies, load_study
from stylegrid.worker.outage import persist
from stylegrid.worker.runner import Runner
from stylegrid.worker.shared_results import SharedResults

_GATHERING = 0.25
"""Seconds for which a result waits for others."""
_MOST_TASKS = 400
"""A full buffer stops its process, so that an outage does not drain the queue."""

_log = logging.getLogger(__name__)


class ResultBuffer:
    """Its tasks have no lease. So if the process ends before they are stored, they are resent."""

    def __init__(self, engine: Engine, leases: Leases) -> None:
        self._engine, self._leases = engine, leases
        self._entries: queue.Queue[tuple[int, str, list[Result]]]
        self._entries = queue.Queue(_MOST_TASKS)
        threading.Thread(target=self._store_for_ever, daemon=True).start()

    def add(self, task_id: int, study: str, results: list[Result]) -> None:
        self._entries.put((task_id, study, results))

    def _store_for_ever(self) -> None:
        while True:
            entries = [self._entries.get()]
            time.sleep(_GATHERING)
            entries += [self._entries.get() for _ in range(self._entries.qsize())]
            for study in {entry[1] for entry in entries}:
                ids, _, lists = zip(*(entry for entry in entries if entry[1] == study), strict=True)
                # Two sweeps may have sent the same experiment, and a statement takes a key once.
                results = {result[:4]: result for some in lists for result in some}
                try:
                    persist(
                        self._engine, self._leases.finish, list(ids), study, list(results.values())
                    )
                except DBAPIError as error:
                    _log.warning("Could not store results: %s", describe(error.orig or error))


class ExperimentFailed(Exception):
    """Shows a task as failed in Flower. The database already has the cause."""


class TaskExecutor:
    """The tasks of one process, with what it keeps from one to the next."""

    def __init__(self, engine: Engine, worker_id: str, shared: SharedResults) -> None:
        self._engine, self._shared = engine, shared
        self._leases = Leases(engine, worker_id, os.getpid())
        self._buffer = ResultBuffer(engine, self._leases)
        self._runners: LRUCache[str, Runner] = LRUCache(4)

    def execute(
        self,
        task_id: int,
        study: str,
        window: list[Any],
        configs: list[list[str]],
        quick: list[list[str]] | None,
    ) -> str:
        """Run a task and store its results. Returns a line for Flower.

        `study` is its digest. A `quick` task costs less to repeat than to lease, so it takes
        no lease. It lists models and classifiers that cost hardly more together than one does, so
        they are all computed, and kept for the next tasks.
        """
        if not quick and not persist(self._engine, self._leases.claim, task_id):
            return "skipped: done, cancelled or running elsewhere"
        batch = Batch(Window(*window), tuple(Configuration(*config) for config in configs))
        try:
            results = self._compute(study, batch, quick)
            if not any(result.failed for result in results):
                if quick:
                    self._buffer.add(task_id, study, results)
                else:
                    persist(self._engine, self._leases.finish, [task_id], study, results)
                return _headline(results)
        except Exception as error:
            cause = describe(error)
            results = [
                Result(*batch.window, *one, reason=cause, failed=True) for one in batch.configs
            ]
        persist(self._engine, self._leases.fail, task_id, study, results)
        raise ExperimentFailed(next(result.reason for result in results if result.failed))

    def _compute(self, digest: str, batch: Batch, quick: list[list[str]] | None) -> list[Result]:
        if not quick:
            for config in batch.configs:
                _prepare(config)
            return self._runner(digest).run(batch)
        together = Batch(batch.window, tuple(Configuration(*keys) for keys in product(*quick)))
        key = repr((digest, batch.window, quick))
        results = self._shared.get(key, lambda: self._runner(digest).run(together))
        return [result for result in results if result[2:4] in batch.configs]

    def _runner(self, digest: str) -> Runner:
        if digest not in self._runners:
            study = persist(self._engine, load_study, self._engine, digest)
            self._runners[digest] = Runner(
                study, persist(self._engine, load_melodies, self._engine, digest)
            )
        return self._runners[digest]


@cache
def _prepare(config: Configuration) -> None:
    """Limit the threads of the libraries that a configuration needs, which must be loaded first."""
    resolve_descriptor_set(config.model)
    resolve_classifier(config.classifier)
    use_one_thread()


def _headline(results: list[Result]) -> str:
    rates = [result.accuracy for result in results if result.accuracy is not None]
    if not rates:
        return f"no score: {results[0].reason}"
    if len(rates) == 1:
        return f"success rate {rates[0]:.1%}"
    return f"success rate {min(rates):.1%} to {max(rates):.1%}"
