"""How a worker's process keeps the database up to date.

Most tasks take less time than a write. So a task starts at once, and four times a second the
process stores what it has finished and takes the lease of the task in hand. What it had not written
when it died is sent again. A repeat takes its lease first, so a task that kills is soon counted.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from stylegrid.errors import describe
from stylegrid.experiment.result import Result
from stylegrid.store.leases import Leases

_BETWEEN_WRITES = 0.25

_log = logging.getLogger(__name__)


class Ledger:
    """`persist` makes a call until the database answers. Meanwhile no task starts or ends."""

    def __init__(self, leases: Leases, persist: Callable[..., Any]) -> None:
        self._leases, self._persist, self._lock = leases, persist, threading.Lock()
        self._unleased: int | None = None
        self._finished: defaultdict[str, dict[int, list[Result]]] = defaultdict(dict)
        threading.Thread(target=self._write_for_ever, daemon=True).start()

    def begin(self, task_id: int, is_repeat: bool) -> bool:
        """Says whether to run the task."""
        with self._lock:
            self._unleased = None if is_repeat else task_id
            return not is_repeat or self._persist(self._leases.claim, task_id)

    def end(self, task_id: int, study: str, results: list[Result]) -> None:
        with self._lock:
            is_leased, self._unleased = self._unleased is None, None
            if any(result.failed for result in results):
                self._persist(self._leases.fail, task_id, study, results)
            elif is_leased:
                self._persist(self._leases.finish, [task_id], study, results)
            else:
                self._finished[study][task_id] = results

    def _write_for_ever(self) -> None:
        while True:
            time.sleep(_BETWEEN_WRITES)
            with self._lock:
                try:
                    while self._finished:
                        study, tasks = self._finished.popitem()
                        results = [result for some in tasks.values() for result in some]
                        self._persist(self._leases.finish, list(tasks), study, results)
                    if self._unleased is not None:
                        self._persist(self._leases.claim, self._unleased)
                        self._unleased = None
                except Exception as error:
                    _log.warning("Could not store results: %s", describe(error))
