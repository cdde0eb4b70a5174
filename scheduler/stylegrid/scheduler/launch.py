"""A sweep from its settings to its end."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.analysis.folder import check_folder, write_folder
from stylegrid.corpus.corpus import CorpusFile
from stylegrid.corpus.loading import keys_of
from stylegrid.corpus.reading import fingerprint, list_corpus, log_skipped
from stylegrid.errors import InputError
from stylegrid.experiment.grid import Grid
from stylegrid.memory import check_fits
from stylegrid.processes import meanwhile
from stylegrid.scheduler.local import load_kernels, run_locally
from stylegrid.scheduler.plan import Plan, inputs_digest, make_grid, make_plan, register
from stylegrid.scheduler.settings import Settings
from stylegrid.scheduler.workload import job_bytes
from stylegrid.store.database import Database, NoDatabase, database_url, open_store
from stylegrid.store.results import count_progress, forget_failures, missing
from stylegrid.store.submissions import submit, withdraw
from stylegrid.store.sweeps import (
    CANCELLED,
    DONE,
    RUNNING,
    Sweep,
    list_sweeps,
    load_facts,
    make_latest,
    reload_sweep,
    set_state,
)
lazy from stylegrid.scheduler.queue.cluster import QueueOptions, QueueScheduler
lazy from stylegrid.scheduler.status import lease_seconds
lazy from stylegrid.worker.broker import Broker

TASK_SIZES = ("experiment", "point")

_log = logging.getLogger(__name__)


def run_sweep(
    settings: Settings,
    db: Database = None,
    jobs: int | None = None,
    progress: bool = True,
    broker: str | None = None,
    task_size: str | None = None,
    retry: bool = True,
    output: Path | None = None,
    detach: bool = False,
) -> Sweep:
    """Run or resume a sweep, and return it as it then stands.

    With a `broker`, a Redis URL, the workers on that broker and `db` do the work, in tasks of one
    "experiment" or one "point". None means STYLEGRID_BROKER, and "" this machine's own cores.
    Without `retry`, a sweep on the queue stays cancelled if it was, and its failures stay failed.
    The folder `output` gets its report, a CSV and a portable database. With `detach`, the sweep is
    only stored, for the scheduler service to run.
    """
    database_url(db)
    broker = os.environ.get("STYLEGRID_BROKER") if broker is None else broker
    if task_size not in (None, *TASK_SIZES):
        raise InputError(f"the task size must be experiment or point, not {task_size!r}")
    if detach:
        if output:
            raise InputError(
                "a detached sweep's files are written by `stylegrid scheduler -o FOLDER`"
            )
    elif broker:
        queue = QueueOptions(Broker(broker), lease_seconds(), task_size == "point", progress)
        queue.broker.check()
    elif task_size or not retry:
        option = "--task-size" if task_size else "--no-retry"
        raise InputError(f"{option} is for a sweep on the queue: give --broker too")
    if output:
        check_folder(output)
    grid, files = (
        make_grid(settings),
        list_corpus(settings.corpus, settings.read_options(jobs)),
    )
    if detach or not (sweep := _find_finished(settings, grid, files, db)):
        is_local = not broker and not detach
        with meanwhile(lambda: load_kernels(grid.classifiers if is_local else ())):
            plan = make_plan(settings, grid, files)
        if is_local:
            check_fits(job_bytes(plan.pieces, grid), "one job of this sweep")
        with open_store(db, create=True) as engine:
            sweep = register(engine, plan)
            if (broker or detach) and retry:
                _reopen(engine, sweep)
            if detach:
                submit(engine, sweep, task_size == "point")
            elif broker:
                _run_on_queue(engine, sweep, plan, queue)
            else:
                run_locally(engine, sweep, plan, jobs, progress)
            sweep = reload_sweep(engine, sweep)
        if is_local and sweep.grid != grid:
            _log.warning("Another command has widened sweep %s, and computes the rest.", sweep.name)
            sweep = replace(sweep, grid=grid)
    if output and sweep.state != CANCELLED:
        with open_store(db) as engine:
            for path in write_folder(engine, sweep, output):
                _log.info("Wrote %s", path)
    return sweep


def _reopen(engine: Engine, sweep: Sweep) -> None:
    forget_failures(engine, sweep)
    if sweep.state == CANCELLED or (sweep.state == DONE and missing(engine, sweep)):
        set_state(engine, sweep, RUNNING)


def _run_on_queue(engine: Engine, sweep: Sweep, plan: Plan, options: QueueOptions) -> None:
    """If this process is killed, a service takes the sweep over. Ctrl-C stops it for good."""
    is_ours = submit(engine, sweep, options.task_per_window)
    try:
        QueueScheduler(engine, sweep, plan.pieces, options).run()
    finally:
        if is_ours:
            with suppress(DBAPIError):
                withdraw(engine, sweep)


def _find_finished(
    settings: Settings, grid: Grid, files: Sequence[CorpusFile], db: Database
) -> Sweep | None:
    """The sweep that these settings ask for, now the latest, if it has nothing left to do.

    It is known by the bytes of its files, without reading their melodies.
    """
    with suppress(NoDatabase), open_store(db) as engine:
        candidates = [
            sweep
            for sweep in list_sweeps(engine)
            if (sweep.state, sweep.grid) == (DONE, grid) and settings.name in (None, sweep.name)
        ]
        if candidates:
            inputs = inputs_digest(settings, fingerprint(files, keys_of(files)))
            for sweep in candidates:
                if sweep.inputs == inputs and count_progress(engine, sweep).done == len(grid):
                    log_skipped(load_facts(engine, sweep))
                    make_latest(engine, sweep)
                    return sweep
    return None
