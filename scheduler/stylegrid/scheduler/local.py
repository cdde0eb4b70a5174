"""Running a sweep on this machine, with no service."""

from contextlib import closing
from functools import partial

from sqlalchemy import Engine

from stylegrid.processes import usable_jobs
from stylegrid.scheduler.plan import Plan
from stylegrid.scheduler.pool import compute, load_kernels
from stylegrid.scheduler.progress import ProgressBar
from stylegrid.scheduler.workload import Workload, job_bytes
from stylegrid.store.database import exclusive
from stylegrid.store.results import missing, save_results
from stylegrid.store.runs import record_pace
from stylegrid.store.sweeps import CANCELLED, RUNNING, Sweep, mark_done, set_state, state_of


def run_locally(
    engine: Engine, sweep: Sweep, plan: Plan, jobs: int | None = None, progress: bool = True
) -> None:
    """Compute what the sweep lacks, failed experiments included, unless it is cancelled first."""
    set_state(engine, sweep, RUNNING)
    if batches := missing(engine, sweep):
        # Before the bar starts its clock, or a first run's compiling would inflate the time left.
        load_kernels(batches)
        jobs = usable_jobs(jobs, job_bytes(plan.melodies, sweep.grid))
        workload = Workload(plan.melodies, batches, plan.settings.repeats)
        report = partial(record_pace, engine, sweep)
        with (
            closing(ProgressBar(workload, len(sweep.grid), progress, report)) as bar,
            closing(compute(plan.study, plan.melodies, workload, jobs)) as work,
        ):
            for results in work:
                try:
                    save_results(engine, sweep.study, results)
                finally:
                    # If the sweep has just been deleted, this error is the one that says so.
                    state = state_of(engine, sweep)
                bar.add(results)
                if state == CANCELLED:
                    return
    with exclusive(engine) as connection:
        mark_done(connection, sweep)
