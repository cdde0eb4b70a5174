"""Sharing a worker among sweeps by time. kombu's own round robin shares it by tasks."""

import time
from collections.abc import Iterable

from celery.worker.state import reserved_requests


class TimeShares:
    """The seconds that each queue's tasks have had."""

    def __init__(self) -> None:
        self.used: dict[str, float] = {}
        self._counted_at = time.monotonic()

    def count(self) -> None:
        """Charge the time since the last call to the tasks that are in hand."""
        seconds, self._counted_at = time.monotonic() - self._counted_at, time.monotonic()
        for request in list(reserved_requests):
            if (queue := request.delivery_info["routing_key"]) in self.used:
                self.used[queue] += seconds


SHARES = TimeShares()


class LeastTimeFirst:
    """A `queue_order_strategy` for kombu. Redis takes from the first queue that has a message."""

    def __init__(self) -> None:
        self._order: list[str] = []

    def update(self, queues: Iterable[str]) -> None:
        self._order = list(queues)

    def consume(self, count: int) -> list[str]:
        if self._order:
            # A newcomer starts level with the others, and not with all their time to catch up.
            least = min(SHARES.used.values(), default=0)
            SHARES.used = {queue: SHARES.used.get(queue, least) for queue in self._order}
            self._order.sort(key=SHARES.used.__getitem__)
        return self._order[:count]

    def rotate(self, served: str) -> None:
        """The queues before it were empty, and may not save up the time that they did not use."""
        if served in self._order and served in SHARES.used:
            for queue in self._order[: self._order.index(served)]:
                SHARES.used[queue] = SHARES.used[served]
            self._order.remove(served)
            self._order.append(served)
