"""A worker's signs of life, and its view of the sweeps that want it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from redis import RedisError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError, describe
from stylegrid.experiment import METHOD_VERSION
from stylegrid.experiment.result import KILLED
from stylegrid.memory import available_bytes, shortage
from stylegrid.processes import JOB_BYTES, usable_jobs
from stylegrid.store.database import shown
from stylegrid.store.leases import fail_orphans
from stylegrid.store.runs import Run, open_runs
from stylegrid.store.workers import RELEASE, Worker, record_heartbeat, release_clash, sign_off
from stylegrid.worker.broker import Broker
from stylegrid.worker.outage import Link

_BEAT = 1.0
_LOOK = 0.25
"""Seconds between two looks for new runs."""

_log = logging.getLogger(__name__)


class Heartbeat:
    """Beats in threads of the worker's main process, so neither a task nor Celery can stall it."""

    def __init__(
        self,
        engine: Engine,
        broker: Broker,
        worker: Worker,
        jobs: int | None,
        health_file: Path | None,
    ) -> None:
        self._engine, self._broker = engine, broker
        self._health_file = health_file
        # Now, before its own processes have taken any.
        self._memory = available_bytes()
        self._jobs_for = cache(lambda job_bytes: usable_jobs(jobs, job_bytes, self._memory))
        self._worker = worker._replace(jobs=self._jobs_for(JOB_BYTES))
        self._database_link, self._broker_link = Link(engine), Link(broker)
        self._answer = (worker.id, worker.name, shown(engine.url))
        self._runs: list[Run] = []
        self._incompatibilities: dict[str, str | None] = {}
        self._beaten_at = -_BEAT
        self._told: list[str | None] = [None, None]
        self._stopped = threading.Event()

    @contextmanager
    def beating(self) -> Iterator[None]:
        self._visit_database()
        threads = [
            self._repeat(self._visit_database, _LOOK),
            self._repeat(self._visit_broker, _BEAT),
        ]
        try:
            yield
        finally:
            self._stopped.set()
            for thread in threads:
                thread.join()
            with suppress(RedisError):
                self._broker.unregister_worker(*self._answer)
            with suppress(DBAPIError):
                sign_off(self._engine, self._worker)

    def jobs(self) -> int:
        """How many processes fit in memory with the work of the latest `queues`."""
        return self._worker.jobs

    def queues(self) -> set[str]:
        """The queues of the runs that this worker can serve. It may import a classifier."""
        runs = self._runs
        self._incompatibilities = {
            run.queue: self._incompatibilities[run.queue]
            if run.queue in self._incompatibilities
            else _incompatibility(run, self._memory)
            for run in runs
        }
        refusals = {
            run.sweep_name: why for run in runs if (why := self._incompatibilities[run.queue])
        }
        needs = [run.job_bytes for run in runs if run.sweep_name not in refusals]
        jobs = self._jobs_for(max([JOB_BYTES, *needs]))
        self._worker = self._worker._replace(refusals=refusals, jobs=jobs)
        return {queue for queue, why in self._incompatibilities.items() if not why}

    def _visit_database(self) -> None:
        with self._database_link.tolerated():
            if time.monotonic() - self._beaten_at >= _BEAT:
                record_heartbeat(self._engine, self._worker._replace(notice=self._told[1]))
                self._beaten_at = time.monotonic()
                fail_orphans(self._engine, self._worker.id, _is_alive, KILLED)
            self._runs = open_runs(self._engine)

    def _visit_broker(self) -> None:
        # A worker that has lost its database must not be taken for one that uses another.
        if time.monotonic() - self._beaten_at > 3 * _BEAT:
            return
        with self._broker_link.tolerated():
            told = self._broker.register_worker(*self._answer)
            for notice in filter(None, set(told) - set(self._told)):
                _log.warning("%s", notice)
            self._told = told
            if self._health_file:
                self._health_file.touch()

    def _repeat(self, visit: Callable[[], None], seconds: float) -> threading.Thread:
        # A child that is forked in mid-visit would inherit locks that nothing will release.
        busy = threading.Lock()
        os.register_at_fork(
            before=busy.acquire, after_in_parent=busy.release, after_in_child=busy.release
        )

        def loop() -> None:
            told = None
            while not self._stopped.is_set():
                try:
                    with busy:
                        visit()
                except Exception as error:
                    # Such as a database that was emptied, and that the next sweep will set up.
                    if told != (told := describe(getattr(error, "orig", error))):
                        _log.warning("The heartbeat failed: %s", told)
                self._stopped.wait(seconds)

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread


def _incompatibility(run: Run, memory: int) -> str | None:
    """Why this worker's results would not be those that the run asks for, if they would not."""
    try:
        if clash := release_clash(RELEASE, run.release):
            raise InputError(clash)
        if run.method_version != METHOD_VERSION:
            raise InputError(
                f"the sweep uses version {run.method_version} of the method, and the worker "
                f"version {METHOD_VERSION}; install the same stylegrid on both"
            )
        if run.job_bytes > memory:
            raise InputError(shortage("one job", run.job_bytes, memory))
        for key in run.models:
            resolve_descriptor_set(key)
        for key in run.classifiers:
            resolve_classifier(key)
    except InputError as error:
        _log.warning("Taking none of the work of sweep %s: %s", run.sweep_name, error)
        return str(error)
    _log.info("Working on sweep %s.", run.sweep_name)
    return None


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
