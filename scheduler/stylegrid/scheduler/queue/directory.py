"""Which workers can serve a run, and what the user should know about those that cannot."""

import logging
import math
import time
from collections.abc import Iterator

from sqlalchemy import Engine

from stylegrid.store.database import shown
from stylegrid.store.runs import open_runs
from stylegrid.store.workers import RELEASE, Worker, live_workers, release_clash
from stylegrid.worker.broker import Broker
from stylegrid.worker.outage import Link

WAITING = "Waiting for a worker: start `stylegrid worker` with the same --broker and --db."

_SILENCE = 8
_SETTLING = 2.5
"""Seconds that a notice must hold before it is given: a worker signs in twice, not at one time."""

_log = logging.getLogger(__name__)


class WorkerDirectory:
    """Compares the workers that the database knows with those that the broker knows."""

    def __init__(self, engine: Engine, broker: Broker, sweep_name: str, lease: float) -> None:
        self.lease = lease
        self.notices: tuple[str, ...] = ()
        self.processes = 0
        self.is_working = False
        """Whether some worker can take the sweep's tasks, and store their results."""
        self._engine, self._broker, self._sweep_name = engine, broker, sweep_name
        self._noticed_at: dict[str, float] = {}
        self._workers: list[Worker] = []
        self._visited_at, self._listening_since = -math.inf, math.inf

    def refresh(self, link: Link) -> None:
        self._workers = live_workers(self._engine, self.lease)
        now = time.monotonic()
        if now - self._visited_at > self.lease / 2:
            self._listening_since = now
        self._visited_at = now
        # Sooner than a lease, so that a worker's death is named in good time.
        silence = min(self.lease, _SILENCE)
        heard = live_workers(self._engine, silence)
        found: dict[str, str | None] = {}
        with link.tolerated():
            self._broker.try_writing()
            found = dict(self._review(heard, self._broker.registered_workers(silence)))
            for notice, stranger in found.items():
                if stranger and notice in self.notices:
                    self._broker.tell(stranger, notice)
        is_held_up = link.trouble or any(worker.notice for worker in heard)
        self.is_working = bool(self.processes) and not is_held_up
        if link.trouble:
            self.notices, self._noticed_at = (link.trouble,), {}
            return
        self._noticed_at = {notice: self._noticed_at.get(notice, now) for notice in found}
        settled = tuple(notice for notice, at in self._noticed_at.items() if now - at >= _SETTLING)
        for notice in settled:
            if notice not in self.notices:
                _log.warning("%s", notice)
        self.notices = settled

    def interrupt(self) -> None:
        """Note an outage of the database, during which no worker could be heard."""
        self._visited_at = -math.inf

    def is_gone(self, worker_id: str) -> bool:
        """Whether a worker has been silent for a whole lease in which it could have been heard."""
        if self._visited_at < self._listening_since + self.lease or self._knows(worker_id):
            return False
        # It may have only just joined.
        self._workers = live_workers(self._engine, self.lease)
        return not self._knows(worker_id)

    def _knows(self, worker_id: str) -> bool:
        return any(worker.id == worker_id for worker in self._workers)

    def _review(
        self, heard: list[Worker], registered: dict[str, tuple[str, str]]
    ) -> Iterator[tuple[str, str | None]]:
        """Each notice, with the id of the worker that should see it too."""
        self.processes = 0
        start = "Worker {} takes none of the work of sweep {}: {}"
        # That of the scheduler that leads, which need not be this one.
        releases = {run.sweep_name: run.release for run in open_runs(self._engine)}
        for worker in heard:
            clash = release_clash(worker.release, releases.get(self._sweep_name, RELEASE))
            if worker.notice:
                yield worker.notice, None
            if refusal := clash or worker.refusals.get(self._sweep_name):
                yield start.format(worker.name, self._sweep_name, refusal), None
            elif worker.id not in registered:
                why = f"it is not connected to {self._broker.name}."
                yield start.format(worker.name, self._sweep_name, why), None
            else:
                self.processes += worker.jobs
        for id_ in registered.keys() - {worker.id for worker in heard}:
            name, database = registered[id_]
            why = f"it uses another database, {database}, and not {shown(self._engine.url)}."
            yield start.format(name, self._sweep_name, why), id_
        if not self.processes:
            yield WAITING, None
