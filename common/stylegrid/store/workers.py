"""The workers that serve a database, and their heartbeats."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.store.database import now, upsert
from stylegrid.store.schema import workers

_FORGOTTEN_AFTER = 24 * 3600


class Worker(NamedTuple):
    """`id` is new at each start. `refusals` says, by sweep name, why it takes none of its work."""

    id: str
    name: str
    jobs: int
    refusals: dict[str, str]


def record_heartbeat(engine: Engine, worker: Worker) -> None:
    values = worker._asdict() | {"seen_at": now(engine)}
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
    query = sa.select(*(workers.c[name] for name in Worker._fields)).order_by(workers.c.name)
    with engine.connect() as connection:
        rows = connection.execute(query.where(workers.c.seen_at >= now(engine) - lease))
        return [Worker(*row) for row in rows]
