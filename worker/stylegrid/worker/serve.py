"""Running a Celery worker."""

import gc
import logging
import os
import signal
import socket
import sys
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from celery import Celery, signals
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown
from kombu.transport.virtual import QoS

from stylegrid import plugins
from stylegrid.classifiers import catalogue
from stylegrid.descriptors import plugin
from stylegrid.errors import InputError
from stylegrid.processes import usable_cores
from stylegrid.store.database import Database, connect, open_store, shown
from stylegrid.store.workers import Worker
from stylegrid.worker.app import IDLE_QUEUE, make_app
from stylegrid.worker.broker import TASK_NAME, Broker
from stylegrid.worker.heartbeat import Heartbeat
from stylegrid.worker.runner import use_one_thread
from stylegrid.worker.task import ExperimentFailed, Performer

_log = logging.getLogger(__name__)


def serve(
    broker_url: str | None = None,
    db: Database = None,
    jobs: int | None = None,
    health_file: Path | None = None,
) -> int:
    """Work on every sweep that this broker and database hold, until stopped by a signal."""
    if sys.platform == "win32":
        raise InputError("Celery's workers do not run on Windows: use Docker or WSL")
    broker = Broker(broker_url)
    broker.check()
    with open_store(db, create=True) as engine:
        name = f"{os.getpid()}@{socket.gethostname()}"
        worker = Worker(uuid.uuid4().hex, name, usable_cores(jobs), {})
        _load_for_children()
        # First called in each child, which must not share this process's connections.
        performer = cache(lambda: Performer(connect(db), worker.id))

        def experiment(*arguments: Any) -> str:
            return performer().perform(*arguments)

        app = make_app(broker)
        app.task(name=TASK_NAME, throws=(ExperimentFailed,), shared=False)(experiment)
        heartbeat = Heartbeat(engine, broker, worker, health_file)
        with heartbeat.beating():
            _log.info(
                "Worker %s is ready with %d job%s, on %s and %s.",
                *(name, worker.jobs, "s" * (worker.jobs > 1), broker.name, shown(engine.url)),
            )
            return run_celery(app, name, worker.jobs, heartbeat.queues)


def run_celery(app: Celery, name: str, jobs: int, queues: Callable[[], set[str]]) -> int:
    """Run a prefork worker that takes from whichever `queues()` there are at the moment."""

    class Follower(Consumer):  # type: ignore[misc]
        def register_with_event_loop(self, hub: Any) -> None:
            super().register_with_event_loop(hub)
            hub.call_repeatedly(0.1, self.follow)

        def follow(self) -> None:
            wanted = queues() | {IDLE_QUEUE}
            current = {queue.name for queue in self.task_consumer.queues}
            for queue in wanted - current:
                self.add_task_queue(queue)
            for queue in current - wanted:
                self.cancel_task_queue(queue)

        def ensure_connected(self, connection: Any) -> Any:
            # Celery's own pauses grow to half a minute.
            return connection.ensure_connection(
                interval_start=1, interval_max=1, callback=maybe_shutdown
            )

    _quieten_celery()
    # The scheduler resends what a worker drops. kombu's own try dumps a file when Redis is down.
    QoS.restore_at_shutdown = False
    # Or the collector's visits would copy the shared pages into every child.
    gc.freeze()
    worker = app.Worker(
        hostname=name,
        concurrency=jobs,
        pool_cls="prefork",
        consumer_cls=Follower,
        without_mingle=True,
        without_gossip=True,
        quiet=True,
    )
    received = []
    signals.worker_shutting_down.connect(lambda sig, **_: received.append(sig), weak=False)
    worker.start()
    # Celery's status after Ctrl-C is 1, which here would mean that some work failed.
    return 128 + signal.SIGINT if "SIGINT" in received else int(worker.exitcode or 0)


def _load_for_children() -> None:
    for name in ("bayes", "nn"):
        catalogue.rehearse(catalogue.resolve_classifier(name))
    # Now, so that every process runs the same code even if a plug-in's files change later.
    for group in (catalogue.PLUGIN_GROUP, plugin.PLUGIN_GROUP):
        for name in plugins.names(group):
            with suppress(InputError):
                plugins.load(group, name)
    use_one_thread()


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno >= logging.CRITICAL:
            return super().format(record)
        return " ".join(record.getMessage().split())


def _quieten_celery() -> None:
    """Outages and dead processes are expected here, so Celery reports them without a traceback."""
    signals.setup_logging.connect(lambda **_: None, weak=False)
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    for name in ("celery", "kombu"):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
    warnings.filterwarnings("ignore", module="celery|kombu")
