"""Running a sweep on this machine, with no service."""

from contextlib import closing
from functools import partial

from sqlalchemy import Engine
from sqlalchemy.exc import IntegrityError

from stylegrid.errors import InputError
from stylegrid.processes import usable_cores
from stylegrid.scheduler.plan import Plan
from stylegrid.scheduler.pool import compute, load_kernels
from stylegrid.scheduler.progress import ProgressBar
from stylegrid.scheduler.workload import Workload
from stylegrid.store.results import missing, save_results
from stylegrid.store.runs import record_pace
from stylegrid.store.sweeps import DONE, RUNNING, Sweep, set_state, state_of


def run_locally(
    engine: Engine, sweep: Sweep, plan: Plan, jobs: int | None = None, progress: bool = True
) -> None:
    """Compute what the sweep lacks, failed experiments included, unless it is cancelled first."""
    if batches := missing(engine, sweep):
        set_state(engine, sweep, RUNNING)
        # Before the bar starts its clock, or a first run's compiling would inflate the time left.
        load_kernels(batches)
        workload = Workload(plan.melodies, batches, plan.settings.repeats)
        report = partial(record_pace, engine, sweep)
        with (
            closing(ProgressBar(workload, len(sweep.grid), progress, report)) as bar,
            closing(compute(plan.study, plan.melodies, workload, usable_cores(jobs))) as work,
        ):
            for results in work:
                try:
                    save_results(engine, sweep.study_id, results)
                except IntegrityError:
                    if state_of(engine, sweep) is not None:
                        raise
                state = state_of(engine, sweep)
                if state is None:
                    raise InputError(f"sweep {sweep.name!r} was deleted while it ran")
                bar.add(results)
                if state not in (RUNNING, DONE):
                    return
    set_state(engine, sweep, DONE)
