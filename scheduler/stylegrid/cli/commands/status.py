import json
from collections.abc import Iterator
from typing import Any

import click

from stylegrid.cli import options

_CAUSES_SHOWN = 5


@click.command("status")
@options.sweep
@options.as_json
@options.db
def command(sweep: str | None, as_json: bool, db: str | None) -> None:
    """Show a sweep's progress, time left, failures and workers."""
    from stylegrid.scheduler.status import sweep_status
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import find_sweep

    with open_store(db) as engine:
        status = sweep_status(engine, find_sweep(engine, sweep))
    click.echo(json.dumps(status, indent=2) if as_json else "\n".join(_lines(status)))


def _lines(status: dict[str, Any]) -> Iterator[str]:
    from stylegrid.analysis.prose.layout import columns
    from stylegrid.scheduler.status import describe_pace
    from stylegrid.store.runs import Pace

    pace = Pace(status["done"], status["failed"], 0, status["rate"], status["seconds_left"])
    yield f"Sweep {status['name']} ({status['state']}): {describe_pace(pace, status['total'])}"
    yield from status["notices"]
    if failures := status["failures"]:
        yield "\nFailures, which running the sweep again retries"
        for failure in failures[:_CAUSES_SHOWN]:
            yield f"  {failure['experiments']:,} × {failure['cause']}"
        if len(failures) > _CAUSES_SHOWN:
            yield f"  and {len(failures) - _CAUSES_SHOWN:,} other causes, which --json lists"
    rows = [
        [worker["name"], str(worker["jobs"]), "takes none of this sweep" * bool(worker["refusal"])]
        for worker in status["workers"]
    ]
    if rows:
        yield "\n" + columns([["Live workers", "jobs", ""], *rows])
