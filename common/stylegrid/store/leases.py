"""Tasks, as a worker's process sees them: claiming one, and finishing or failing it.

A lease lasts as long as its worker's heartbeat. Each call can be repeated after an outage.
"""

from collections.abc import Callable, Sequence

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.experiment.result import Result
from stylegrid.store.results import KEEPING_DONE, as_json, storable, write_results
from stylegrid.store.schema import experiments, tasks

# All of `finish` as one PostgreSQL statement.
_FINISH = f"""
    WITH wanted AS (
        DELETE FROM tasks
        WHERE id IN (SELECT id FROM tasks WHERE id = ANY(%s) FOR UPDATE {{}}) RETURNING id
    )
    INSERT INTO experiments
    SELECT studies.id, {", ".join(f"new.{name}" for name in experiments.c.keys()[1:])}
    FROM json_populate_recordset(NULL::experiments, %s::json) AS new, studies
    WHERE studies.digest = %s AND EXISTS (SELECT FROM wanted)
    {KEEPING_DONE}
"""


class Leases:
    """One process's side of the tasks."""

    def __init__(self, engine: Engine, worker: str, process: int) -> None:
        self._engine = engine
        self._holder = {"worker": worker, "process": process}
        self._held = (tasks.c.worker == worker) & (tasks.c.process == process)
        # On PostgreSQL each change is one statement that commits itself, so a worker that is cut
        # off leaves no lock behind.
        self._changes = engine
        if engine.name != "sqlite":
            self._changes = engine.execution_options(isolation_level="AUTOCOMMIT")

    def claim(self, task_id: int) -> bool:
        """Take the lease, unless the task is finished, withdrawn or held by another process."""
        free = (tasks.c.worker.is_(None) | self._held) & tasks.c.cause.is_(None)
        claim = tasks.update().where(tasks.c.id == task_id, free).values(self._holder)
        with self._changes.begin() as connection:
            return bool(connection.execute(claim).rowcount)

    def finish(self, task_ids: list[int], study: str, results: Sequence[Result]) -> None:
        """Store the results of tasks and remove them, unless none is wanted any more."""
        with self._changes.begin() as connection:
            if self._engine.name == "sqlite":
                if connection.execute(tasks.delete().where(tasks.c.id.in_(task_ids))).rowcount:
                    write_results(connection, study, results)
                return
            # Waiting for one row while holding others could deadlock with `cancel`. Only unclaimed
            # tasks come several at a time, and one that is skipped is sent again.
            statement = _FINISH.format("SKIP LOCKED" if len(task_ids) > 1 else "")
            connection.exec_driver_sql(statement, (task_ids, as_json(results), study))

    def fail(self, task_id: int, study: str, results: Sequence[Result]) -> None:
        """Store the results that did not fail, and leave the rest of the task to the scheduler."""
        failed = [result for result in results if result.failed]
        ours = tasks.c.worker.is_(None) | self._held
        configs, cause = [result[2:4] for result in failed], storable(failed[0].reason or "")
        update = tasks.update().where(tasks.c.id == task_id, ours)
        with self._changes.begin() as connection:
            if connection.scalar(sa.select(sa.exists().where(tasks.c.id == task_id))):
                write_results(connection, study, [one for one in results if not one.failed])
                connection.execute(update.values(cells=configs, cause=cause, **self._holder))


def fail_orphans(engine: Engine, worker: str, is_alive: Callable[[int], bool], cause: str) -> None:
    """Fail the tasks that a worker's dead processes held."""
    held = (tasks.c.worker == worker, tasks.c.cause.is_(None))
    with engine.connect() as connection:
        processes = connection.scalars(sa.select(tasks.c.process).where(*held)).all()
    if dead := [process for process in processes if not is_alive(process)]:
        with engine.begin() as connection:
            orphans = tasks.update().where(*held, tasks.c.process.in_(dead))
            connection.execute(orphans.values(cause=cause))
