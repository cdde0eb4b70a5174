"""What a worker's process does with a task."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from redis import RedisError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.descriptors.window import Window
from stylegrid.errors import describe
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.result import Result
from stylegrid.store.database import is_outage
from stylegrid.store.leases import Leases
from stylegrid.store.studies import load_pieces, load_study
from stylegrid.worker.broker import Broker
from stylegrid.worker.ledger import Ledger
from stylegrid.worker.outage import refusal
from stylegrid.worker.runner import Runner


class ExperimentFailed(Exception):
    """Shows a task as failed in Flower. The database already has the cause."""


class TaskExecutor:
    """The tasks of one process, with what it keeps from one to the next."""

    def __init__(self, engine: Engine, broker: Broker, worker_id: str) -> None:
        self._engine, self._broker, self._worker_id = engine, broker, worker_id
        self._ledger = Ledger(Leases(engine, worker_id, os.getpid()), self._persist)
        self._runner = lru_cache(4)(self._load_runner)

    def execute(
        self, task_id: int, study: str, window: list[Any], configs: list[list[str]], is_repeat: bool
    ) -> str:
        """Run a task of the study with this digest. Returns a line for Flower."""
        if not self._ledger.begin(task_id, is_repeat):
            return "skipped: done, cancelled or running elsewhere"
        batch = Batch(Window(*window), tuple(Configuration(*config) for config in configs))
        try:
            results = self._persist(self._runner, study).run(batch)
            self._ledger.end(task_id, study, results)
        except Exception as error:
            cause = describe(error)
            results = [
                Result(*batch.window, *one, reason=cause, failed=True) for one in batch.configs
            ]
            self._ledger.end(task_id, study, results)
        if causes := [result.reason for result in results if result.failed]:
            raise ExperimentFailed(causes[0])
        return _headline(results)

    def _load_runner(self, study: str) -> Runner:
        return Runner(load_study(self._engine, study), load_pieces(self._engine, study))

    def _persist(self, query: Callable[..., Any], *arguments: Any) -> Any:
        """Call until the database answers. The worker's heartbeat tells the user."""
        while True:
            try:
                return query(*arguments)
            except DBAPIError as error:
                if not is_outage(error):
                    raise
                # The heartbeat's own small writes may still succeed.
                if notice := refusal(self._engine, error):
                    with suppress(RedisError):
                        self._broker.tell(self._worker_id, notice, is_own=True)
            time.sleep(0.5)


def _headline(results: list[Result]) -> str:
    rates = [result.accuracy for result in results if result.accuracy is not None]
    if not rates:
        return f"no score: {results[0].reason}"
    if len(rates) == 1:
        return f"success rate {rates[0]:.1%}"
    return f"success rate {min(rates):.1%} to {max(rates):.1%}"
