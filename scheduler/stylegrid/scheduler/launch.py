"""A sweep from its settings to its end."""

import logging
import os
from dataclasses import replace

from stylegrid.errors import InputError
from stylegrid.memory import check_fits
from stylegrid.scheduler.finished import find_finished
from stylegrid.scheduler.local import run_locally
from stylegrid.scheduler.plan import make_plan, register
from stylegrid.scheduler.settings import Settings
from stylegrid.scheduler.workload import job_bytes
from stylegrid.store.database import Database, database_url, open_store
from stylegrid.store.sweeps import Sweep, reload_sweep

TASK_SIZES = ("experiment", "point")

_log = logging.getLogger(__name__)


def run_sweep(
    settings: Settings,
    db: Database = None,
    jobs: int | None = None,
    progress: bool = True,
    *,
    broker: str | None = None,
    task_size: str | None = None,
    retry: bool = True,
) -> Sweep:
    """Run or resume a sweep, and return it as it then stands.

    With a `broker`, a Redis URL, the workers on that broker and `db` do the work, in tasks of one
    "experiment" or one "point". None means STYLEGRID_BROKER, and "" this machine's own cores.
    Without `retry`, a sweep on the queue stays cancelled if it was, and its failures stay failed.
    """
    database_url(db)
    broker = os.environ.get("STYLEGRID_BROKER") if broker is None else broker
    if task_size not in (None, *TASK_SIZES):
        raise InputError(f"the task size must be experiment or point, not {task_size!r}")
    if broker:
        # Here, so that a local sweep does not wait for these imports.
        from stylegrid.scheduler.queue.cluster import run_on_queue
        from stylegrid.scheduler.status import lease_seconds
        from stylegrid.worker.broker import Broker

        queue, lease = Broker(broker), lease_seconds()
        queue.check()
    elif task_size or not retry:
        option = "--task-size" if task_size else "--no-retry"
        raise InputError(f"{option} is for a sweep on the queue: give --broker too")
    if finished := find_finished(settings, db):
        return finished
    plan = make_plan(settings, jobs)
    if not broker:
        check_fits(job_bytes(plan.melodies, plan.grid), "one job of this sweep")
    with open_store(db, create=True) as engine:
        sweep = register(engine, plan)
        if broker:
            run_on_queue(engine, sweep, plan, queue, lease, task_size == "point", retry, progress)
        else:
            run_locally(engine, sweep, plan, jobs, progress)
        stored = reload_sweep(engine, sweep)
    if broker or stored.grid == sweep.grid:
        return stored
    _log.warning("Another command has widened sweep %s, and computes the rest.", sweep.name)
    return replace(stored, grid=sweep.grid)
