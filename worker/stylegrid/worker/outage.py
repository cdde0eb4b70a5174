"""Riding out the loss of the database or the broker."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from redis import RedisError
from redis.exceptions import OutOfMemoryError
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.store.database import explain, is_full, is_gone, is_outage, shown
from stylegrid.worker.broker import Broker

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
                cause = server.explain(error)
            elif isinstance(server, Engine) and isinstance(error, DBAPIError) and is_outage(error):
                if not self._outlives and is_gone(server, error):
                    raise
                cause = explain(server, error)
            else:
                raise
            lost = f"Lost {cause.rstrip('.')}; trying again until it is back."
            trouble = refusal(server, error) or lost
            if not self.trouble:
                _log.warning("%s", trouble)
            self.is_up, self.trouble, self._failed_at = False, trouble, time.monotonic()
        else:
            self.is_up = True
            if self.trouble and time.monotonic() - self._failed_at > _CALM:
                _log.warning("%s is back.", _name(server))
                self.trouble = None


def refusal(server: Engine | Broker, error: Exception) -> str | None:
    """What to say if the server is there, but full."""
    if isinstance(error, OutOfMemoryError):
        return f"Cannot write to {_name(server)}: it is out of memory; raise its maxmemory."
    if isinstance(error, DBAPIError) and is_full(error):
        return f"Cannot write to {_name(server)}: its disk is full."
    return None


def _name(server: Engine | Broker) -> str:
    return server.name if isinstance(server, Broker) else shown(server.url)
