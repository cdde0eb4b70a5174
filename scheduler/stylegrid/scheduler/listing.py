"""A line of facts about each sweep."""

from typing import Any

from sqlalchemy import Engine

from stylegrid.store.results import count_progress
from stylegrid.store.sweeps import list_sweeps


def describe_sweeps(engine: Engine) -> list[dict[str, Any]]:
    return [
        {
            "name": sweep.name,
            "state": sweep.state,
            **count_progress(engine, sweep)._asdict(),
            "started": sweep.started_at.isoformat(timespec="seconds"),
            "corpus": sweep.provenance["settings"]["corpus"],
        }
        for sweep in list_sweeps(engine)
    ]
