"""The workers that serve a database, and their heartbeats."""

from importlib.metadata import version
from typing import NamedTuple

from sqlalchemy import Engine

from stylegrid.store.database import now, upsert
from stylegrid.store.schema import workers

RELEASE = version("stylegrid")
UNNAMED_RELEASE = "0.1.0"
"""That of a worker or scheduler that does not give its own."""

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
    release: str = RELEASE


def release_clash(worker: str, scheduler: str) -> str | None:
    """Why a worker of one release takes no work from a scheduler of another."""
    if worker == scheduler:
        return None
    return (
        f"the worker runs stylegrid {worker}, and the sweep's scheduler {scheduler}; "
        "install the same release on both"
    )


def record_heartbeat(engine: Engine, worker: Worker) -> None:
    values = worker._asdict() | {"seen_at": now(engine)}
    values["refusals"] = worker.refusals | {
        _MORE: {name: values.pop(name) for name in ("notice", "release")}
    }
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
    found = []
    for id_, name, jobs, refusals, _ in rows:
        more = refusals.pop(_MORE, {})
        release = more.get("release", UNNAMED_RELEASE)
        found.append(Worker(id_, name, jobs, refusals, more.get("notice"), release))
    return found
