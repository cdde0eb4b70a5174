"""Riding out the loss of the database or the broker."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from redis import RedisError
from redis.exceptions import OutOfMemoryError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.store.database import explain, is_gone, is_outage, shown
from stylegrid.store.trouble import refusal_in, report_trouble
from stylegrid.worker.broker import Broker

Value = TypeVar("Value")

_OUT_OF_MEMORY = "it is out of memory; raise its maxmemory, or free some"
_CALM = 4
"""Seconds without an error before a server counts as back."""

_log = logging.getLogger(__name__)


class Link:
    """The link to a server. It says once that it is down, and once that it is back.

    Unless it `outlives` its database, one that was removed is an error, and no outage.
    """

    def __init__(self, server: Engine | Broker, outlives: bool = True) -> None:
        self.is_up, self._outlives = True, outlives
        self._server, self._failed_at = server, 0.0
        self.trouble: str | None = None
        """What is wrong, until it has not been for a while: a full server still answers reads."""

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        """A block that an outage merely ends early."""
        server = self._server
        try:
            yield
        except (DBAPIError, RedisError) as error:
            if isinstance(server, Broker) and isinstance(error, RedisError):
                name, cause = server.name, server.explain(error)
                refusal = _OUT_OF_MEMORY if isinstance(error, OutOfMemoryError) else None
            elif isinstance(server, Engine) and isinstance(error, DBAPIError) and is_outage(error):
                if not self._outlives and is_gone(server, error):
                    raise
                name, cause, refusal = shown(server.url), explain(server, error), refusal_in(error)
                report_trouble(server, error)
            else:
                raise
            trouble = (
                f"Cannot write to {name}: {refusal}."
                if refusal
                else f"Lost {cause.rstrip('.')}; trying again until it is back."
            )
            if not self.trouble:
                _log.warning("%s", trouble)
            self.is_up, self.trouble, self._failed_at = False, trouble, time.monotonic()
        else:
            self.is_up = True
            if self.trouble and time.monotonic() - self._failed_at > _CALM:
                name = server.name if isinstance(server, Broker) else shown(server.url)
                _log.warning("%s is back.", name)
                self.trouble = None


def persist(engine: Engine, query: Callable[..., Value], *arguments: Any) -> Value:
    """Call until the database answers. The worker's heartbeat or the scheduler tells the user."""
    while True:
        try:
            return query(*arguments)
        except DBAPIError as error:
            if not is_outage(error):
                raise
            report_trouble(engine, error)
        time.sleep(0.5)
