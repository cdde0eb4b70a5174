"""The workers that serve a database, and their heartbeats."""

from typing import NamedTuple

from sqlalchemy import Engine

from stylegrid.store.database import now, upsert
from stylegrid.store.schema import workers

_FORGOTTEN_AFTER = 24 * 3600
_MORE = ""
"""No sweep has this name, so among the refusals it holds the fields that have no column."""


class Worker(NamedTuple):
    """`id` is new at each start. `refusals` says, by sweep name, why it takes none of its work.

    `notice` is what else holds it up, such as a full disk.
    """

    id: str
    name: str
    jobs: int
    refusals: dict[str, str]
    notice: str | None = None


def record_heartbeat(engine: Engine, worker: Worker) -> None:
    values = worker._asdict() | {"seen_at": now(engine)}
    values["refusals"] = worker.refusals | {_MORE: {"notice": values.pop("notice")}}
    insert = upsert(engine.name, workers).values(values)
    with engine.begin() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=values))


def sign_off(engine: Engine, worker: Worker) -> None:
    """Forget this worker, and those that died long ago."""
    gone = (workers.c.id == worker.id) | (workers.c.seen_at < now(engine) - _FORGOTTEN_AFTER)
    with engine.begin() as connection:
        connection.execute(workers.delete().where(gone))


def live_workers(engine: Engine, lease: float) -> list[Worker]:
    """The workers that were heard from in the last `lease` seconds, by name."""
    query = workers.select().where(workers.c.seen_at >= now(engine) - lease)
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(workers.c.name)).all()
    return [
        Worker(row.id, row.name, row.jobs, row.refusals, **row.refusals.pop(_MORE, {}))
        for row in rows
    ]
