"""Why a database that answers takes no writes, told without writing to it.

A process that cannot write puts the cause in its PostgreSQL connection's name, which the server
keeps in memory and shows to all.
"""

import shutil
from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.store.database import shown

_DISK_FULL = "its disk is full"
_RECENT = 5
"""Seconds."""


def refusal_in(error: sa.exc.DBAPIError) -> str | None:
    """The cause, if the server is there but short of something."""
    state = getattr(error.orig, "sqlstate", None) or ""
    if state == "53100" or getattr(error.orig, "sqlite_errorname", "") == "SQLITE_FULL":
        return _DISK_FULL
    return "it is short of memory or connections" if state.startswith("53") else None


def report_trouble(engine: Engine, error: sa.exc.DBAPIError) -> None:
    if engine.name != "sqlite" and (cause := refusal_in(error)):
        name = "concat('stylegrid ', floor(date_part('epoch', now())), ' ', CAST(:cause AS text))"
        with suppress(sa.exc.DBAPIError), engine.begin() as connection:
            connection.execute(
                sa.text(f"SELECT set_config('application_name', {name}, false)"), {"cause": cause}
            )


def troubles(engine: Engine) -> list[str]:
    """A notice for each cause that was met in the last few seconds."""
    name = shown(engine.url)
    if engine.name == "sqlite":
        causes = [_DISK_FULL] * (shutil.disk_usage(name).free < 100_000)
    else:
        query = sa.text(
            "SELECT application_name, wait_event_type = 'Lock', date_part('epoch', now()), "
            "date_part('epoch', query_start) FROM pg_stat_activity "
            "WHERE datname = current_database()"
        )
        with engine.connect() as connection:
            rows = connection.execute(query).all()
        causes = []
        for label, is_blocked, now, started in rows:
            match (label or "").split(" ", 2):
                case "stylegrid", at, cause if at.isdecimal() and now - int(at) < _RECENT:
                    causes.append(cause)
            if is_blocked and now - started > _RECENT:
                causes.append("another transaction holds a lock")
    return [f"Cannot write to {name}: {cause}." for cause in sorted(set(causes))]
