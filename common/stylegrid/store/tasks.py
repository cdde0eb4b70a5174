"""Tasks, as the scheduler sees them. `leases` has the workers' side.

A task's row lives from just before its message is sent until its results are stored, and goes in
the same transaction. Results without a row are dropped, so messages can be repeated freely.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from stylegrid.descriptors.window import Window
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.store.schema import tasks


class Task(NamedTuple):
    """`attempts` counts the tries that failed, and `losses` those whose worker disappeared.

    `worker` holds its lease. `cause` is why that worker's try failed, once it has.
    """

    id: int
    batch: Batch
    attempts: int = 0
    losses: int = 0
    worker: str | None = None
    cause: str | None = None


_NEW = ("id", "sweep_id", "omega", "delta", "cells", "attempts", "losses")


def add_tasks(connection: Connection, sweep_id: int, new: Sequence[Task]) -> None:
    rows = [
        dict(zip(_NEW, (id_, sweep_id, *window, configs, attempts, losses), strict=True))
        for id_, (window, configs), attempts, losses, *_ in new
    ]
    if rows and connection.dialect.name == "sqlite":
        connection.execute(tasks.insert(), rows)
    elif rows:
        # One parameter for all the rows, which costs both sides a fraction of a statement for each.
        connection.exec_driver_sql(
            "INSERT INTO tasks SELECT * FROM json_populate_recordset(NULL::tasks, %s::json)",
            (json.dumps(rows),),
        )


def drop_tasks(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(tasks.delete().where(tasks.c.id.in_(ids)))


def load_tasks(engine: Engine, sweep_id: int) -> list[Task]:
    """The sweep's open tasks."""
    query = tasks.select().where(tasks.c.sweep_id == sweep_id).order_by(tasks.c.id)
    with engine.connect() as connection:
        rows = connection.execute(query).all()
    found = []
    for row in rows:
        batch = Batch(Window(row.omega, row.delta), tuple(map(Configuration._make, row.cells)))
        found.append(Task(row.id, batch, row.attempts, row.losses, row.worker, row.cause))
    return found
