"""Running a sweep on the queue, as its leading scheduler or standing by for another."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import NamedTuple

from redis import RedisError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from tqdm.contrib.logging import logging_redirect_tqdm

from stylegrid.music.piece import Piece
from stylegrid.scheduler.progress import Bar, EtaEstimator, Unmonitored
from stylegrid.scheduler.queue.directory import WorkerDirectory
from stylegrid.scheduler.queue.dispatch import Dispatcher
from stylegrid.scheduler.queue.messages import Queue, announce
from stylegrid.scheduler.queue.planning import TaskPlanner
from stylegrid.scheduler.status import describe_pace
from stylegrid.scheduler.workload import job_bytes
from stylegrid.store import runs
from stylegrid.store.results import count_progress, missing
from stylegrid.store.runs import LeaseLost, Pace, Run
from stylegrid.store.sweeps import DONE, RUNNING, Sweep, reload_sweep, set_state
from stylegrid.store.tasks import load_tasks
from stylegrid.worker.broker import Broker
from stylegrid.worker.outage import Link

_TICK = 0.5
"""Seconds between two looks at the tasks."""
_ROUND = 1.0
"""Seconds between two looks at the workers, and between two reports to Flower."""

_log = logging.getLogger(__name__)


class QueueOptions(NamedTuple):
    """Once `stop` is set, the scheduler takes back its tasks and returns."""

    broker: Broker
    lease: float
    task_per_window: bool
    progress: bool
    stop: threading.Event | None = None


class QueueScheduler:
    """Has workers compute what a sweep lacks."""

    def __init__(
        self, engine: Engine, sweep: Sweep, pieces: Sequence[Piece], options: QueueOptions
    ) -> None:
        self._engine, self._sweep, self._pieces, self._options = engine, sweep, pieces, options
        self._stop = options.stop or threading.Event()
        self._broker, self._bar = options.broker, Bar(options.progress)
        self._id = str(uuid.uuid4())
        self._database_link, self._broker_link = Link(engine, outlives=False), Link(self._broker)
        self._directory = WorkerDirectory(engine, self._broker, sweep.name, options.lease)
        self._run: Run | None = None
        self._is_standing_by = False

    def run(self) -> None:
        """Wait until the sweep is done or cancelled."""
        with closing(self._bar), _logging_above(self._options.progress):
            self._lead_or_stand_by()

    def _lead_or_stand_by(self) -> None:
        try:
            while not self._stop.is_set():
                run = None
                with self._database_link.tolerated():
                    self._sweep = reload_sweep(self._engine, self._sweep)
                    if self._is_over():
                        return
                    needs = job_bytes(self._pieces, self._sweep.grid)
                    run = runs.acquire_lease(
                        self._engine, self._sweep, self._id, self._directory.lease, needs
                    )
                    if not run:
                        self._stand_by()
                if run:
                    with self._database_link.tolerated(), suppress(LeaseLost):
                        self._lead(run)
                if not self._database_link.is_up:
                    self._directory.interrupt()
                    time.sleep(_ROUND)
        finally:
            self._leave()

    def _is_over(self) -> bool:
        # A sweep that was done has more to do once its failures are retried.
        if self._sweep.state == DONE and missing(self._engine, self._sweep, failed=False):
            set_state(self._engine, self._sweep, RUNNING)
            return False
        return self._sweep.state != RUNNING

    def _lead(self, run: Run) -> None:
        engine, sweep, total = self._engine, self._sweep, len(self._sweep.grid)
        self._drop_queue()
        self._run, self._is_standing_by = run, False
        # In this order, a task that ends between the two queries is not run again.
        under_way, batches = load_tasks(engine, sweep.id), missing(engine, sweep, failed=False)
        pieces, repeats = self._pieces, int(sweep.provenance["settings"].get("repeats") or 1)
        planner = TaskPlanner(sweep.grid, pieces, batches, self._options.task_per_window, repeats)
        estimator = EtaEstimator(
            planner.workload, total, count_progress(engine, sweep).failed, planner.overhead
        )
        queue = Queue(self._broker, run.queue)
        parts = queue, self._broker_link, planner, estimator, self._directory
        dispatcher = Dispatcher(engine, run, sweep.study, *parts, under_way)
        next_round = 0.0
        while batches:
            if self._stop.is_set():
                return
            if time.monotonic() >= next_round:
                self._directory.refresh(self._broker_link)
                self._announce("running", dispatcher.pace)
                next_round = time.monotonic() + _ROUND
            dispatcher.step()
            self._bar.show(dispatcher.pace, total)
            if dispatcher.is_finished:
                break
            time.sleep(_TICK)
        runs.finish_run(engine, run, sweep)

    def _stand_by(self) -> None:
        if not self._is_standing_by:
            _log.info(
                "Another scheduler has sweep %s. This one takes over after %d s of silence.",
                *(self._sweep.name, self._directory.lease),
            )
        self._is_standing_by = True
        self._directory.refresh(self._broker_link)
        if latest := runs.latest_pace(self._engine, self._sweep):
            self._bar.show(latest[0], len(self._sweep.grid))
        time.sleep(_TICK)

    def _announce(self, state: str, pace: Pace) -> None:
        # Flower cuts a longer text short.
        text = describe_pace(pace._replace(rate=0), len(self._sweep.grid), unit=" done")
        if self._broker_link.is_up:
            with self._broker_link.tolerated():
                announce(self._broker, self._id, self._sweep.name, state, text)

    def _drop_queue(self) -> None:
        if self._run:
            with suppress(RedisError):
                Queue(self._broker, self._run.queue).delete()

    def _leave(self) -> None:
        """Take back the tasks that have not started, so that Ctrl-C stops the work."""
        with suppress(DBAPIError):
            if self._run:
                runs.release_lease(self._engine, self._run)
            total, done, failed = count_progress(self._engine, self._sweep)
            pace = Pace(done, failed, (done + failed) / total, 0, None)
            if done + failed == total and (self._run or self._is_standing_by):
                self._bar.show(pace, total)
            if self._run:
                ended = "failed" if failed else "done"
                self._announce(ended if done + failed == total else "stopped", pace)
        self._drop_queue()


def _logging_above(progress: bool) -> AbstractContextManager[None]:
    """Keep the command's messages from breaking into the bar."""
    log = logging.getLogger("stylegrid")
    is_ours = [type(handler) for handler in log.handlers] == [logging.StreamHandler]
    return logging_redirect_tqdm([log], Unmonitored) if progress and is_ours else nullcontext()
