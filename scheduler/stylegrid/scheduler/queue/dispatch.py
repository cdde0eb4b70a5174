"""Keeping a run's queue supplied, and making good what is lost. All dead-work handling is here.

The database says which tasks are open, and the queue is only a way to hand them out:

- A claimed task is left alone for as long as its worker's heart beats, however slow it is.
- An unclaimed task whose message has left the queue is sent again after a short wait. Messages
  leave in order, so the queue's length tells which have. This covers a Redis restart, and a worker
  that died with a message in hand. It costs the task no attempt.
"""

import time
from collections.abc import Iterable
from itertools import islice
from typing import Any

from sqlalchemy import Engine

from stylegrid.scheduler.progress import Meter
from stylegrid.scheduler.queue.messages import Queue, describe_batch
from stylegrid.scheduler.queue.packing import Packer
from stylegrid.scheduler.queue.roster import Roster
from stylegrid.store.results import write_results
from stylegrid.store.runs import Pace, Run, leading
from stylegrid.store.tasks import Task, add_tasks, drop_tasks, survey_tasks
from stylegrid.worker.outage import Link

WINDOW = 2000
"""Tasks that are open at once, however large the grid, plus `_PER_PROCESS` for each process."""
_PER_PROCESS = 100
_AT_ONCE = 1000
_RENEWAL = 1.0


class Dispatcher:
    """One run. After an error from the database, start another, which reads where things stand."""

    def __init__(
        self,
        engine: Engine,
        run: Run,
        study: str,
        queue: Queue,
        link: Link,
        packer: Packer,
        meter: Meter,
        roster: Roster,
        under_way: list[Task],
    ) -> None:
        self._engine, self._run, self._study = engine, run, study
        self._queue, self._link = queue, link
        self._packer, self._meter, self._roster = packer, meter, roster
        self._upcoming = packer.tasks(under_way, lambda: roster.processes)
        self._open = {task.id: task for task in under_way}
        self._sent = 0
        self._places: dict[int, int] = {}
        """How many messages had been sent when each open task's was."""
        self._missed_at: dict[int, float] = {}
        self._renewed_at = -_RENEWAL
        self.pace: Pace = meter.pace()
        self._send(task for task in under_way if not task.worker)

    @property
    def is_finished(self) -> bool:
        """After a step, whether every task has been settled."""
        return not self._open

    def step(self) -> int:
        """Settle what has ended, and top up the queue. Returns the number of tasks added."""
        taken = None
        with self._link.tolerated():
            taken = self._sent - self._queue.length()
        waiting, claimed = survey_tasks(self._engine, self._run.sweep_id)
        finished = self._open.keys() - waiting - claimed.keys()
        for id_ in finished:
            point, cells = self._close(id_).batch
            self._meter.add(point, done=len(cells))

        ended = [
            task
            for task in claimed.values()
            if task.id in self._open and (task.cause or self._roster.is_gone(task.worker or ""))
        ]
        new, failures = [], []
        for task in ended:
            point, cells = self._close(task.id).batch
            again, failed = self._packer.after_failure(task)
            self._meter.add(point, len(cells) - len(task.batch.cells), len(failed))
            new += again
            failures += failed
        room = WINDOW + _PER_PROCESS * self._roster.processes - len(self._open) - len(new)
        new += islice(self._upcoming, min(max(room, 0), _AT_ONCE))

        self.pace = self._meter.pace()._replace(notices=self._roster.notices)
        # Tasks also vanish when the sweep is cancelled, which `leading` finds out.
        if finished or ended or new or time.monotonic() - self._renewed_at >= _RENEWAL:
            with leading(self._engine, self._run, self.pace) as connection:
                drop_tasks(connection, [task.id for task in ended])
                add_tasks(connection, self._run.sweep_id, new)
                write_results(connection, self._study, failures)
            self._renewed_at = time.monotonic()
        if taken is not None:
            # With a lease this time, in case it is what killed its process.
            self._send(self._lost(waiting, taken), leased=True)
        self._open |= {task.id: task for task in new}
        self._send(new)
        return len(new)

    def _lost(self, waiting: set[int], taken: int) -> list[Task]:
        now = time.monotonic()
        gone = (id_ for id_, place in self._places.items() if place < taken and id_ in waiting)
        self._missed_at = {id_: self._missed_at.get(id_, now) for id_ in gone}
        patience = self._roster.lease / 3
        return [self._open[id_] for id_, at in self._missed_at.items() if now - at > patience]

    def _send(self, tasks: Iterable[Task], leased: bool = False) -> None:
        calls: list[tuple[list[Any], str]] = []
        for task in tasks:
            self._places[task.id] = self._sent
            self._missed_at.pop(task.id, None)
            self._sent += 1
            quick = None if leased else self._packer.quick(task)
            calls.append(([task.id, self._study, *task.batch, quick], describe_batch(task.batch)))
        if calls:
            # If this fails, they are found to be lost like any others.
            with self._link.tolerated():
                self._queue.send(calls)

    def _close(self, id_: int) -> Task:
        self._places.pop(id_, None)
        return self._open.pop(id_)
