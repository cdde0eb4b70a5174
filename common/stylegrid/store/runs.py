"""Runs: which scheduler leads a sweep, on which queue, and how fast it goes.

One scheduler leads at a time. It holds a lease, which it renews with each write, and another may
take over once that has lapsed. Each run has a new queue with a random name, which workers can learn
only from this table. So a worker on another database can take none of its tasks.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.store.database import decoding, exclusive, now, upsert
from stylegrid.store.schema import runs, studies, sweeps, tasks
from stylegrid.store.sweeps import CANCELLED, RUNNING, Sweep, is_row_of, mark_done
from stylegrid.store.workers import RELEASE, UNNAMED_RELEASE


class Run(NamedTuple):
    """A queue, and what a worker must have to take from it, unless it is of another release."""

    sweep_id: int
    queue: str
    sweep_name: str
    release: str
    method_version: int = 0
    models: Sequence[str] = ()
    classifiers: Sequence[str] = ()
    job_bytes: int = 0


class Pace(NamedTuple):
    """`share` is of the work by cost, and `rate` is experiments a second, or None if waiting.

    `notices` say what keeps the sweep from going faster, such as a lack of workers.
    """

    done: int
    failed: int
    share: float
    rate: float | None
    seconds_left: float | None
    notices: tuple[str, ...] = ()


class LeaseLost(Exception):
    """The sweep has stopped or was deleted, or another scheduler has taken over."""


def acquire_lease(
    engine: Engine, sweep: Sweep, scheduler: str, lease: float, job_bytes: int = 0
) -> Run | None:
    """Start a run, unless the sweep has stopped or another scheduler was seen within `lease` s."""
    with exclusive(engine) as connection:
        version = connection.scalar(
            sa.select(studies.c.method_version)
            .join_from(sweeps, studies)
            .where(is_row_of(sweep), sweeps.c.state == RUNNING)
        )
        if version is None:
            return None
        keys = list(sweep.grid.models), list(sweep.grid.classifiers)
        queue = f"stylegrid.{uuid.uuid4().hex[:16]}"
        run = Run(sweep.id, queue, sweep.name, RELEASE, version, *keys, job_bytes)
        # Every release must find the name and the versions here, so that it can refuse the run.
        needs = sweep.name, {"stylegrid": RELEASE, "method": version}, *keys, job_bytes
        values = {"scheduler": scheduler, "queue": queue, "needs": needs, "seen_at": now(engine)}
        free = runs.c.queue.is_(None) | (runs.c.scheduler == scheduler)
        if not _put(connection, sweep, values, free | (runs.c.seen_at < now(engine) - lease)):
            return None
        # Their messages are in the old queue. Tasks that were tried keep their count.
        _drop_waiting(connection, sweep.id, tasks.c.attempts + tasks.c.losses == 0)
    return run


@contextmanager
def renewing_lease(engine: Engine, run: Run, pace: Pace) -> Iterator[Connection]:
    """A transaction that renews the lease, or raises LeaseLost."""
    with engine.begin() as connection:
        if engine.name != "sqlite":
            # A scheduler that is cut off here must not keep its locks from the next one.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '15s'")
        running = sa.exists().where(sweeps.c.id == run.sweep_id, sweeps.c.state == RUNNING)
        renew = runs.update().where(runs.c.queue == run.queue, running)
        if not connection.execute(renew.values(pace=pace, seen_at=now(engine))).rowcount:
            raise LeaseLost
        yield connection


def release_lease(engine: Engine, run: Run) -> None:
    """End a run. Tasks that have started may still finish."""
    with engine.begin() as connection:
        if connection.execute(runs.delete().where(runs.c.queue == run.queue)).rowcount:
            _drop_waiting(connection, run.sweep_id)


def finish_run(engine: Engine, run: Run, sweep: Sweep) -> None:
    """End a run and mark its sweep as done, unless its lease was lost."""
    with exclusive(engine) as connection:
        if connection.execute(runs.delete().where(runs.c.queue == run.queue)).rowcount:
            mark_done(connection, sweep)
            connection.execute(tasks.delete().where(tasks.c.sweep_id == run.sweep_id))


def cancel_sweep(engine: Engine, sweep: Sweep) -> bool:
    """Stop a sweep, and say whether it was running. Tasks that have started may still finish."""
    with exclusive(engine) as connection:
        connection.execute(runs.delete().where(runs.c.sweep_id == sweep.id))
        _drop_waiting(connection, sweep.id)
        running = sweeps.update().where(is_row_of(sweep), sweeps.c.state == RUNNING)
        return bool(connection.execute(running.values(state=CANCELLED)).rowcount)


def open_runs(engine: Engine) -> list[Run]:
    """The runs that workers should serve, whether or not their schedulers are still there."""
    query = (
        sa.select(runs.c.sweep_id, runs.c.queue, runs.c.needs)
        .join_from(runs, sweeps)
        .where(runs.c.queue.is_not(None), sweeps.c.state == RUNNING)
    )
    with engine.connect() as connection:
        rows = connection.execute(query).all()
    found = []
    for sweep_id, queue, (name, versions, *rest) in rows:
        release = versions["stylegrid"] if isinstance(versions, dict) else UNNAMED_RELEASE
        needs = [versions["method"], *rest] if release == RELEASE else []
        found.append(Run(sweep_id, queue, name, release, *needs))
    return found


def record_pace(engine: Engine, sweep: Sweep, pace: Pace) -> None:
    """Tell `status` how a local pool is doing."""
    with exclusive(engine) as connection:
        if connection.scalar(sa.select(sweeps.c.state).where(is_row_of(sweep))) == RUNNING:
            _put(connection, sweep, {"pace": pace, "seen_at": now(engine)}, runs.c.queue.is_(None))


@decoding("the progress of a sweep")
def latest_pace(engine: Engine, sweep: Sweep) -> tuple[Pace, float] | None:
    """The sweep's pace as last reported, and how many seconds ago that was."""
    query = sa.select(runs.c.pace, now(engine) - runs.c.seen_at).where(runs.c.sweep_id == sweep.id)
    with engine.connect() as connection:
        row = connection.execute(query).first()
    return (Pace(*row[0])._replace(notices=tuple(row[0][-1])), row[1]) if row and row[0] else None


def _put(
    connection: Connection, sweep: Sweep, values: dict[str, Any], replaces: sa.ColumnElement[bool]
) -> bool:
    insert = upsert(connection.dialect.name, runs).values(sweep_id=sweep.id, **values)
    put = insert.on_conflict_do_update(index_elements=["sweep_id"], set_=values, where=replaces)
    # Not RETURNING, which SQLite has only from 3.35.
    return bool(connection.execute(put.execution_options(preserve_rowcount=True)).rowcount)


def _drop_waiting(connection: Connection, sweep_id: int, *only: sa.ColumnElement[bool]) -> None:
    waiting = (tasks.c.sweep_id == sweep_id, tasks.c.worker.is_(None))
    connection.execute(tasks.delete().where(*waiting, *only))
