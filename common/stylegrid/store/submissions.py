"""Sweeps that were handed to the queue, which any scheduler service will see through to the end.

A submission is kept with the sweep's provenance, until its results have been delivered.
"""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.store.database import exclusive, now
from stylegrid.store.schema import sweeps
from stylegrid.store.sweeps import CANCELLED, DONE, Sweep, is_row_of

_DELIVERY = 60
"""Seconds for which a finished sweep's files are left to the service that began to write them."""


class Submission(NamedTuple):
    task_per_window: bool
    delivered_since: float = 0


def submit(engine: Engine, sweep: Sweep, task_per_window: bool) -> bool:
    """Says whether it is new."""
    with exclusive(engine) as connection:
        return _replace(connection, sweep, Submission(task_per_window)) is None


def withdraw(engine: Engine, sweep: Sweep, *only_if: str) -> None:
    """In any state, or only in one of those given."""
    with exclusive(engine) as connection:
        if (
            not only_if
            or connection.scalar(sa.select(sweeps.c.state).where(is_row_of(sweep))) in only_if
        ):
            _replace(connection, sweep, None)


def open_submissions(engine: Engine) -> dict[int, Submission]:
    """By the id of each sweep that is not cancelled."""
    query = sa.select(sweeps.c.id, sweeps.c.provenance).where(sweeps.c.state != CANCELLED)
    with engine.connect() as connection:
        rows = connection.execute(query).all()
    return {id_: Submission(*kept["submission"]) for id_, kept in rows if kept.get("submission")}


def claim_delivery(engine: Engine, sweep: Sweep) -> bool:
    """Whether the caller is the one to write a finished sweep's files, and then to withdraw it."""
    query = sa.select(sweeps.c.provenance, now(engine)).where(
        is_row_of(sweep), sweeps.c.state == DONE
    )
    with exclusive(engine) as connection:
        row = connection.execute(query).first()
        if not row or not row[0].get("submission"):
            return False
        submission = Submission(*row[0]["submission"])
        if is_free := bool(row[1] - submission.delivered_since > _DELIVERY):
            _replace(connection, sweep, submission._replace(delivered_since=row[1]))
    return is_free


def _replace(connection: Connection, sweep: Sweep, submission: Submission | None) -> Any:
    """Returns the one before."""
    kept = connection.scalar(sa.select(sweeps.c.provenance).where(is_row_of(sweep))) or {}
    update = sweeps.update().where(is_row_of(sweep))
    connection.execute(update.values(provenance=kept | {"submission": submission}))
    return kept.get("submission")
