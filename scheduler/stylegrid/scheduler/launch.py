"""A sweep from its settings to its end."""

from stylegrid.scheduler.local import run_locally
from stylegrid.scheduler.plan import make_plan, register
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import Database, database_url, open_store
from stylegrid.store.sweeps import Sweep, find_sweep


def run_sweep(
    settings: Settings, db: Database = None, jobs: int | None = None, progress: bool = True
) -> Sweep:
    """Run or resume a sweep, and return it as it then stands."""
    database_url(db)
    plan = make_plan(settings, jobs)
    with open_store(db, create=True) as engine:
        sweep = register(engine, plan)
        run_locally(engine, sweep, plan, jobs, progress)
        return find_sweep(engine, sweep.name)
