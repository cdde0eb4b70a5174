"""A sweep's state at this moment."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from stylegrid.errors import InputError
from stylegrid.store.database import Database, explain, is_gone, is_outage, open_store
from stylegrid.store.results import count_failures, count_progress
from stylegrid.store.runs import Pace, latest_pace
from stylegrid.store.submissions import open_submissions
from stylegrid.store.sweeps import CANCELLED, DONE, RUNNING, Sweep, find_sweep, list_sweeps
from stylegrid.store.tasks import load_tasks
from stylegrid.store.workers import live_workers


def lease_seconds() -> float:
    """How long a worker or scheduler may be silent before others take over its work."""
    text = os.environ.get("STYLEGRID_LEASE") or "12"
    if not (text.isdecimal() and 3 <= int(text) <= 3000):
        raise InputError(f"STYLEGRID_LEASE must be from 3 to 3000 seconds, not {text!r}")
    return int(text)


def sweep_status(engine: Engine, sweep: Sweep) -> dict[str, Any]:
    """What `status --json` prints. `rate` is experiments a second, and None unless it is known."""
    progress, lease = count_progress(engine, sweep), lease_seconds()
    pace, notices, workers = None, [], live_workers(engine, lease)
    if sweep.state == RUNNING:
        pace, age = latest_pace(engine, sweep) or (None, None)
        if age is None or age > lease:
            pace = None
            advice = "If the sweep's command has ended, run it again."
            if sweep.id in open_submissions(engine):
                advice = "It waits for a scheduler: start `stylegrid scheduler`."
            notices = [f"{describe_standstill(age)} {advice}"]
        told = [worker.notice for worker in workers if worker.notice]
        notices = list(dict.fromkeys([*(pace.notices if pace else notices), *told]))
    elif sweep.state == CANCELLED:
        notices = ["Run the sweep's command again to resume it."]
    leases = Counter(task.worker for task in load_tasks(engine, sweep.id) if not task.cause)
    failures = count_failures(engine, sweep) if progress.failed else []
    return {
        "name": sweep.name,
        "state": sweep.state,
        **progress._asdict(),
        "rate": pace and pace.rate,
        "seconds_left": pace and pace.seconds_left,
        "failures": [{"cause": cause, "experiments": count} for cause, count in failures],
        "workers": [
            {
                "name": worker.name,
                "jobs": worker.jobs,
                "leases": leases[worker.id],
                "refusal": worker.refusals.get(sweep.name),
            }
            for worker in workers
        ],
        "notices": notices,
    }


def follow(status: dict[str, Any], db: Database, seconds: float) -> Iterator[dict[str, Any]]:
    """This status and the next ones, until the sweep has ended. It outlasts an outage."""
    yield status
    with open_store(db) as engine:
        while status["state"] == RUNNING:
            time.sleep(seconds)
            try:
                status = sweep_status(engine, find_sweep(engine, status["name"]))
            except DBAPIError as error:
                if not is_outage(error) or is_gone(engine, error):
                    raise
                status = status | {
                    "rate": None,
                    "seconds_left": None,
                    "notices": [explain(engine, error)],
                }
            yield status


def describe_standstill(seconds: float | None) -> str:
    since = "has been reported" if seconds is None else f"for {_duration(seconds)}"
    return f"No progress {since}."


def describe_state(status: dict[str, Any]) -> str:
    """The stored state is `done` however the experiments ended."""
    if status["state"] != DONE or not status["failed"]:
        return str(status["state"])
    return "ended with failures" if status["done"] else "failed"


def describe_status(status: dict[str, Any]) -> str:
    pace = Pace(status["done"], status["failed"], 0, status["rate"], status["seconds_left"])
    return describe_pace(pace, status["total"])


def describe_pace(pace: Pace, total: int, unit: str = " experiments") -> str:
    parts = [f"{pace.done:,} / {total:,}{unit}"]
    if pace.failed:
        parts.append(f"{pace.failed:,} failed")
    if pace.seconds_left:
        parts += [_speed(pace.rate)] if pace.rate else []
        parts.append(f"{_duration(pace.seconds_left)} left")
    return ", ".join(parts)


def _speed(rate: float) -> str:
    if rate >= 1:
        return f"{rate:,.{int(rate < 10)}f} a second"
    return f"{rate * 60:.2g} a minute"


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")


def describe_sweeps(db: Database) -> list[dict[str, Any]]:
    """What `list --json` prints."""
    with open_store(db) as engine:
        return [
            {
                "name": sweep.name,
                "state": sweep.state,
                **count_progress(engine, sweep)._asdict(),
                "started": sweep.started_at.isoformat(timespec="seconds"),
                "corpus": str(sweep.corpus),
            }
            for sweep in list_sweeps(engine)
        ]
