"""Riding out the loss of the database or the broker."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from redis import RedisError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.store.database import explain, is_gone, is_outage, shown
from stylegrid.worker.broker import Broker

Value = TypeVar("Value")

_log = logging.getLogger(__name__)


class Link:
    """The link to a server. It says once that it is down, and once that it is back.

    Unless it `outlives` its database, one that was removed is an error, and no outage.
    """

    def __init__(self, server: Engine | Broker, outlives: bool = True) -> None:
        self.is_up, self._outlives = True, outlives
        self._server = server

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        """A block that an outage merely ends early."""
        server = self._server
        try:
            yield
        except (DBAPIError, RedisError) as error:
            if isinstance(server, Broker) and isinstance(error, RedisError):
                cause = server.explain(error)
            elif isinstance(server, Engine) and isinstance(error, DBAPIError) and is_outage(error):
                if not self._outlives and is_gone(server, error):
                    raise
                cause = explain(server, error)
            else:
                raise
            if self.is_up:
                _log.warning("Lost %s; trying again until it is back.", cause.rstrip("."))
            self.is_up = False
        else:
            if not self.is_up:
                name = server.name if isinstance(server, Broker) else shown(server.url)
                _log.warning("%s is back.", name)
            self.is_up = True


def persist(query: Callable[..., Value], *arguments: Any) -> Value:
    """Call until the database answers. The worker's heartbeat tells the user of the outage."""
    while True:
        try:
            return query(*arguments)
        except DBAPIError as error:
            if not is_outage(error):
                raise
        time.sleep(0.5)
