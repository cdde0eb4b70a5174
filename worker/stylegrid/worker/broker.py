"""The Redis server that carries tasks, and on which workers register."""

import json
import os
import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stylegrid.errors import InputError

TASK_NAME = "experiment"
TIMEOUT = 4
"""Seconds to wait for Redis to answer."""

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_WORKERS = "stylegrid.workers"
_NOTICE = "stylegrid.notice."
_TROUBLE = "stylegrid.trouble."
_FORGOTTEN_AFTER = 3600


class Broker:
    """A broker's URL, checked, and a client for it. `name` is for messages: it has no password."""

    def __init__(self, url: str | None = None) -> None:
        url = url or os.environ.get("STYLEGRID_BROKER")
        if not url:
            raise InputError("no broker: give --broker or STYLEGRID_BROKER, as redis://host:6379")
        # The text is not repeated in an error, because it may hold a password.
        advice = "the broker URL is not like redis://:password@host:6379/0"
        try:
            parts = urlsplit(url)
            port, self.number = parts.port or 6379, int(parts.path.strip("/") or 0)
        except ValueError:
            raise InputError(f"{advice}; in a password, write / as %2F and # as %23") from None
        is_host = parts.hostname and not re.search("[;=]", parts.hostname)
        if parts.scheme not in ("redis", "rediss") or not is_host or parts.fragment:
            raise InputError(advice)
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        if options.keys() - set(_TLS_OPTIONS if parts.scheme == "rediss" else ()):
            raise InputError(f"{advice}; only rediss:// takes options: {', '.join(_TLS_OPTIONS)}")

        host = f"[{parts.hostname}]" if ":" in str(parts.hostname) else parts.hostname
        place = f"{host}:{port}/{self.number}"
        user, self._password = unquote(parts.username or ""), unquote(parts.password or "")
        login = (
            f"{quote(user, safe='')}:{quote(self._password, safe='')}@" if self._password else ""
        )
        self.name = f"{parts.scheme}://{place}"
        self.url = f"{parts.scheme}://{login}{place}"
        self.tls: dict[str, Any] = {}
        if parts.scheme == "rediss":
            self.tls = {"ssl_cert_reqs": "required", "ssl_check_hostname": True, **options}
        self.client: Any = redis.Redis.from_url(
            self.url,
            decode_responses=True,
            socket_timeout=TIMEOUT,
            socket_connect_timeout=TIMEOUT,
            retry=Retry(NoBackoff(), 0),
            **self.tls,
        )

    def check(self) -> None:
        """Raise InputError unless Redis answers."""
        try:
            self.client.ping()
        except (redis.RedisError, OSError) as error:
            raise InputError(self.explain(error)) from None

    def try_writing(self) -> None:
        """A Redis that is full answers everything else."""
        self.client.set("stylegrid.probe", "", ex=10)

    def explain(self, error: BaseException) -> str:
        text = " ".join(str(error).split())
        if isinstance(error, redis.AuthenticationError):
            text = "the password is wrong or missing"
        elif isinstance(error, redis.ResponseError) and self._password:
            # A server that does not know a command quotes its arguments.
            text = text.replace(self._password, "***")
        return f"{self.name}: {text}"

    def register_worker(self, worker_id: str, name: str, database: str) -> list[str | None]:
        """Say that a worker is here. Returns what a scheduler, and its own processes, tell it."""
        now = self.client.time()[0]
        with self.client.pipeline(transaction=False) as commands:
            commands.zadd(_WORKERS, {json.dumps([worker_id, name, database]): now})
            commands.zremrangebyscore(_WORKERS, 0, now - _FORGOTTEN_AFTER)
            commands.mget(_NOTICE + worker_id, _TROUBLE + worker_id)
            return list(commands.execute()[-1])

    def unregister_worker(self, worker_id: str, name: str, database: str) -> None:
        self.client.zrem(_WORKERS, json.dumps([worker_id, name, database]))

    def registered_workers(self, lease: float) -> dict[str, tuple[str, str]]:
        """The name and database of each worker that answered in the last `lease` seconds, by id."""
        answers = self.client.zrangebyscore(_WORKERS, self.client.time()[0] - lease, "+inf")
        return {id_: (name, database) for id_, name, database in map(json.loads, answers)}

    def tell(self, worker_id: str, notice: str, is_own: bool = False) -> None:
        self.client.set((_TROUBLE if is_own else _NOTICE) + worker_id, notice, ex=5)
