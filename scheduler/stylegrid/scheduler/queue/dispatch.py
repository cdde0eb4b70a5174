"""Keeping a run's queue supplied, and making good what is lost. All dead-work handling is here.

The database says which tasks are open, and the queue is only a way to hand them out:

- A claimed task is left alone for as long as its worker's heart beats, however slow it is.
- An unclaimed task whose message has left the queue is sent again after a short wait. Messages
  leave in order, so the queue's length tells which have. This covers a Redis restart, and a worker
  that died with a message in hand. It costs the task no attempt.
"""

import time
from dataclasses import InitVar, dataclass
from itertools import islice

from sqlalchemy import Engine

from stylegrid.scheduler.progress import EtaEstimator
from stylegrid.scheduler.queue.directory import WorkerDirectory
from stylegrid.scheduler.queue.messages import Queue, describe_batch
from stylegrid.scheduler.queue.planning import TaskPlanner
from stylegrid.scheduler.status import describe_standstill
from stylegrid.store.results import write_results
from stylegrid.store.runs import Pace, Run, renewing_lease
from stylegrid.store.tasks import Task, add_tasks, drop_tasks, load_tasks
from stylegrid.worker.outage import Link

WINDOW = 2000
"""Tasks that are open at once, however large the grid, plus `_PER_PROCESS` for each process."""
_PER_PROCESS = 100


@dataclass
class Dispatcher:
    """One run. After an error from the database, start another, which reads where things stand."""

    _engine: Engine
    _run: Run
    _study: str
    _queue: Queue
    _link: Link
    _planner: TaskPlanner
    _estimator: EtaEstimator
    _directory: WorkerDirectory
    under_way: InitVar[list[Task]]

    def __post_init__(self, under_way: list[Task]) -> None:
        self._upcoming = self._planner.tasks(under_way, lambda: self._directory.processes)
        self._open = {task.id: task for task in under_way}
        self._sent = 0
        self._places: dict[int, int] = {}
        """How many messages had been sent when each open task's was."""
        self._missed_at: dict[int, float] = {}
        self.pace: Pace = self._estimator.pace(is_working=False)
        self._moved_at = time.monotonic()
        self._send([task for task in under_way if not task.worker], are_repeats=True)

    @property
    def is_finished(self) -> bool:
        """After a step, whether every task has been settled."""
        return not self._open

    def step(self) -> None:
        """Settle what has ended, and top up the queue."""
        taken = None
        # Only the directory tries a Redis that is down: waiting for it again would cost the lease.
        if self._link.is_up:
            with self._link.tolerated():
                taken = self._sent - self._queue.length()
        stored = {task.id: task for task in load_tasks(self._engine, self._run.sweep_id)}
        for id_ in self._open.keys() - stored.keys():
            window, configs = self._close(id_).batch
            self._estimator.add(window, done=len(configs))

        ended = [
            task
            for task in map(stored.__getitem__, self._open)
            if task.worker and (task.cause or self._directory.is_gone(task.worker))
        ]
        retries, failures = [], []
        for task in ended:
            window, configs = self._close(task.id).batch
            again, failed = self._planner.after_failure(task)
            self._estimator.add(window, len(configs) - len(task.batch.configs), len(failed))
            retries += again
            failures += failed
        room = WINDOW + _PER_PROCESS * self._directory.processes - len(self._open) - len(retries)
        new = list(islice(self._upcoming, max(room, 0)))

        self.pace = self._next_pace()
        # Tasks also vanish when the sweep is cancelled, which `renewing_lease` finds out.
        with renewing_lease(self._engine, self._run, self.pace) as connection:
            drop_tasks(connection, [task.id for task in ended])
            add_tasks(connection, self._run.sweep_id, retries + new)
            write_results(connection, self._study, failures)
        waiting = {id_ for id_, task in stored.items() if not task.worker}
        lost = [] if taken is None else self._lost(waiting, taken)
        self._send(lost + retries, are_repeats=True)
        self._send(new, are_repeats=False)

    def _next_pace(self) -> Pace:
        pace, notices = self._estimator.pace(self._directory.is_working), self._directory.notices
        if pace[:2] != self.pace[:2]:
            self._moved_at = time.monotonic()
        if notices and not self._directory.is_working:
            notices = (describe_standstill(time.monotonic() - self._moved_at), *notices)
        return pace._replace(notices=notices)

    def _lost(self, waiting: set[int], taken: int) -> list[Task]:
        now = time.monotonic()
        gone = (id_ for id_, place in self._places.items() if place < taken and id_ in waiting)
        self._missed_at = {id_: self._missed_at.get(id_, now) for id_ in gone}
        timeout = self._directory.lease / 3
        return [self._open[id_] for id_, at in self._missed_at.items() if now - at > timeout]

    def _send(self, tasks: list[Task], are_repeats: bool) -> None:
        for task in tasks:
            self._open[task.id], self._places[task.id] = task, self._sent
            self._missed_at.pop(task.id, None)
            self._sent += 1
        name = self._run.sweep_name
        calls = [
            ([task.id, self._study, *task.batch, are_repeats], describe_batch(name, task.batch))
            for task in tasks
        ]
        # If this fails, they are found to be lost like any others.
        if self._link.is_up:
            with self._link.tolerated():
                self._queue.send(calls)

    def _close(self, id_: int) -> Task:
        self._places.pop(id_, None)
        return self._open.pop(id_)
