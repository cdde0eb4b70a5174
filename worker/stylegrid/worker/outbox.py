"""Storing the results of quick tasks several at a time, while the next ones run."""

import logging
import queue
import threading
import time

from sqlalchemy.exc import DBAPIError

from stylegrid.errors import describe
from stylegrid.experiment.result import Result
from stylegrid.store.leases import Leases
from stylegrid.worker.outage import persist

_GATHERING = 0.1
"""Seconds for which a result waits for others."""
_MOST_TASKS = 200
"""A full outbox stops its process, so that an outage does not drain the queue."""

_log = logging.getLogger(__name__)


class Outbox:
    """Its tasks have no lease. So if the process ends before they are stored, they are resent."""

    def __init__(self, leases: Leases) -> None:
        self._leases = leases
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
                    persist(self._leases.finish, list(ids), study, list(results.values()))
                except DBAPIError as error:
                    _log.warning("Could not store results: %s", describe(error.orig or error))
