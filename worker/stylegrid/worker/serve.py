"""Running a Celery worker."""

import logging
import os
import signal
import socket
import sys
import uuid
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import billiard
from celery import Celery, shared_task, signals
from celery.worker.consumer import Consumer
from celery.worker.state import reserved_requests
from kombu.transport.virtual import QoS

from stylegrid import plugins
from stylegrid.classifiers import registry
from stylegrid.descriptors import plugin
from stylegrid.errors import InputError
from stylegrid.processes import use_one_thread
from stylegrid.store.database import Database, connect, open_store, shown
from stylegrid.store.workers import Worker
from stylegrid.worker.app import IDLE_QUEUE, make_app
from stylegrid.worker.broker import TASK_NAME, Broker
from stylegrid.worker.fair_share import SHARES
from stylegrid.worker.heartbeat import Heartbeat
from stylegrid.worker.task import ExperimentFailed, TaskExecutor

_BROKER, _DATABASE, _WORKER = "STYLEGRID_BROKER", "STYLEGRID_DB", "STYLEGRID_WORKER_ID"

_log = logging.getLogger(__name__)


def serve(broker_url: str | None, db: Database, jobs: int | None, health_file: Path | None) -> int:
    """Work on every sweep that this broker and database hold, until stopped by a signal."""
    if sys.platform == "win32":
        raise InputError("Celery's workers do not run on Windows: use Docker or WSL")
    broker = Broker(broker_url)
    broker.check()
    with open_store(db, create=True) as engine:
        name = f"{os.getpid()}@{socket.gethostname()}"
        worker = Worker(uuid.uuid4().hex, name, 0, {})
        # For children that are spawned, as on macOS, and so share nothing but the environment.
        os.environ[_BROKER] = broker_url or os.environ[_BROKER]
        os.environ[_DATABASE] = str(db or os.environ.get(_DATABASE, ""))
        os.environ[_WORKER] = worker.id
        _load_for_children()
        app = make_app(broker)
        app.conf.include = [__name__]
        heartbeat = Heartbeat(engine, broker, worker, jobs, health_file)
        with heartbeat.beating():
            jobs = heartbeat.jobs()
            _log.info(
                "Worker %s is ready with %d job%s, on %s and %s.",
                *(name, jobs, "s" * (jobs > 1), broker.name, shown(engine.url)),
            )
            return _run_celery(app, name, heartbeat)


@shared_task(name=TASK_NAME, throws=(ExperimentFailed,))  # type: ignore[untyped-decorator]
def experiment(*arguments: Any) -> str:
    return _executor().execute(*arguments)


@cache
def _executor() -> TaskExecutor:
    """First called in each child, which must not share its parent's connections."""
    _load_for_children()
    return TaskExecutor(connect(None), Broker(), os.environ[_WORKER])


def _run_celery(app: Celery, name: str, heartbeat: Heartbeat) -> int:
    """Run a prefork worker with the jobs and queues that the heartbeat wants at each moment."""

    class Follower(Consumer):  # type: ignore[misc]
        has_events = False

        def register_with_event_loop(self, hub: Any) -> None:
            super().register_with_event_loop(hub)
            hub.call_repeatedly(0.1, self.follow)

        def on_send_event_buffered(self) -> None:
            """Flower's events wait for `follow`: one by one, they cost as much as the tasks."""
            self.has_events = True

        def follow(self) -> None:
            if self.has_events and self.event_dispatcher:
                self.has_events = False
                self.event_dispatcher.flush()
            SHARES.count()
            wanted = heartbeat.queues() | {IDLE_QUEUE}
            if not self.resize(heartbeat.jobs() - self.pool.num_processes):
                wanted = {IDLE_QUEUE}
            current = {queue.name for queue in self.task_consumer.queues}
            for queue in wanted - current:
                self.add_task_queue(queue)
            for queue in current - wanted:
                self.cancel_task_queue(queue)

        def resize(self, change: int) -> bool:
            """False while it must wait: only processes with no task can be ended."""
            ending = len(self.pool.info["processes"]) > self.pool.num_processes
            if change < 0 and (reserved_requests or ending):
                return False
            if change:
                (self.pool.grow if change > 0 else self.pool.shrink)(abs(change))
                self._update_prefetch_count(change)
            return True

    _quieten_celery()
    if billiard.get_start_method() != "fork":
        # Or Celery takes a spawned child for a forked one, which has its tasks set up already.
        os.environ["FORKED_BY_MULTIPROCESSING"] = "1"
    # The scheduler resends what a worker drops. kombu's own try dumps a file when Redis is down.
    QoS.restore_at_shutdown = False
    worker = app.Worker(
        hostname=name,
        concurrency=heartbeat.jobs(),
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
        registry.warm_up(registry.resolve_classifier(name))
    # Now, so that every process runs the same code even if a plug-in's files change later.
    for group in (registry.PLUGIN_GROUP, plugin.PLUGIN_GROUP):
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
