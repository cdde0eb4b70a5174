"""The scheduler as a service: a thread for each submitted sweep, and nothing kept but in SQL."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.analysis.folder import check_folder, write_folder
from stylegrid.errors import describe
from stylegrid.scheduler.queue.cluster import QueueOptions, QueueScheduler
from stylegrid.scheduler.status import describe_pace, describe_state, lease_seconds
from stylegrid.store.database import Database, Vanished, open_store, shown
from stylegrid.store.results import count_progress
from stylegrid.store.runs import Pace, latest_pace, record_pace
from stylegrid.store.studies import load_pieces
from stylegrid.store.submissions import Submission, claim_delivery, open_submissions, withdraw
from stylegrid.store.sweeps import DONE, RUNNING, Sweep, list_sweeps, reload_sweep
from stylegrid.worker.broker import Broker
from stylegrid.worker.outage import Link

GRACE = 8
"""The most seconds that it takes to stop."""

_LOOK, _BETWEEN_REPORTS, _BEFORE_RETRYING = 0.5, 5, 3

_log = logging.getLogger(__name__)


def serve_sweeps(broker_url: str | None, db: Database, output: Path | None) -> None:
    """Drive every submitted sweep until interrupted. Finished ones are written to `output`."""
    broker, lease = Broker(broker_url), lease_seconds()
    broker.check()
    if output:
        check_folder(output)
    with open_store(db, create=True) as engine:
        _log.info("The scheduler is ready, on %s and %s.", broker.name, shown(engine.url))
        _Service(engine, QueueOptions(broker, lease, False, False), output).run()


class _Service:
    def __init__(self, engine: Engine, options: QueueOptions, output: Path | None) -> None:
        self._engine, self._output, self._stop = engine, output, threading.Event()
        self._options = options._replace(stop=self._stop)
        self._threads: dict[int, tuple[Sweep, threading.Thread]] = {}
        self._said: dict[tuple[int, str], str] = {}

    def run(self) -> None:
        link, reported_at = Link(self._engine, outlives=False), time.monotonic()
        try:
            while True:
                with link.tolerated():
                    self._start_threads()
                    if time.monotonic() - reported_at > _BETWEEN_REPORTS:
                        reported_at = time.monotonic()
                        self._report()
                time.sleep(_LOOK)
        finally:
            self._stop.set()
            deadline = time.monotonic() + GRACE
            for _, thread in self._threads.values():
                thread.join(max(deadline - time.monotonic(), 0))

    def _start_threads(self) -> None:
        self._threads = {id_: one for id_, one in self._threads.items() if one[1].is_alive()}
        submitted = open_submissions(self._engine)
        new = submitted.keys() - self._threads.keys()
        for sweep in list_sweeps(self._engine) if new else ():
            if sweep.id in new:
                thread = threading.Thread(
                    target=self._see_through, args=(sweep, submitted[sweep.id]), daemon=True
                )
                thread.start()
                self._threads[sweep.id] = sweep, thread

    def _report(self) -> None:
        for sweep, _ in self._threads.values():
            if (latest := latest_pace(self._engine, sweep)) and not latest[0].notices:
                self._say(sweep, "progress", describe_pace(latest[0], len(sweep.grid)))

    def _say(self, sweep: Sweep, topic: str, text: str) -> None:
        if self._said.get((sweep.id, topic)) != text:
            _log.info("Sweep %s: %s", sweep.name, text)
        self._said[sweep.id, topic] = text

    def _see_through(self, sweep: Sweep, submission: Submission) -> None:
        """If this ends with the sweep still submitted, another thread is started for it."""
        engine = self._engine
        try:
            if sweep.state == RUNNING:
                self._say(sweep, "progress", f"started, with {len(sweep.grid):,} experiments")
                options = self._options._replace(task_per_window=submission.task_per_window)
                QueueScheduler(engine, sweep, load_pieces(engine, sweep.study), options).run()
            if not self._stop.is_set() and claim_delivery(engine, sweep):
                self._deliver(reload_sweep(engine, sweep))
        except Vanished:
            self._say(sweep, "progress", "deleted")
        except Exception as error:
            # One sweep's fault, such as a plug-in that is missing here, must not stop the others.
            notice = f"The scheduler cannot go on: {describe(getattr(error, 'orig', error))}"
            self._say(sweep, "fault", notice)
            with suppress(DBAPIError):
                _, done, failed = count_progress(engine, sweep)
                record_pace(engine, sweep, Pace(done, failed, 0, 0, None, (notice,)))
            self._stop.wait(_BEFORE_RETRYING)

    def _deliver(self, sweep: Sweep) -> None:
        total, done, failed = count_progress(self._engine, sweep)
        state = describe_state({"state": DONE, "done": done, "failed": failed})
        counts = describe_pace(Pace(done, failed, 1, 0, None), total)
        self._say(sweep, "progress", f"{state}, {counts}")
        if self._output and (paths := write_folder(self._engine, sweep, self._output)):
            _log.info(
                "The report of sweep %s is %s, beside its CSV and database.", sweep.name, paths[-1]
            )
        withdraw(self._engine, sweep, DONE)
