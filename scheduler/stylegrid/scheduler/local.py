"""Running a sweep in this machine's own processes, with no service."""

import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing
from itertools import groupby

from sqlalchemy import Engine

from stylegrid.classifiers.registry import resolve_classifier, warm_up
from stylegrid.descriptors.window import Window
from stylegrid.experiment.grid import Batch
from stylegrid.experiment.result import KILLED, Result
from stylegrid.experiment.run import PredictionCounts, merge, results_of
from stylegrid.experiment.study import Study
from stylegrid.music.piece import Piece
from stylegrid.processes import FORKS, first_completed, lend_cores, process_pool, usable_jobs
from stylegrid.scheduler.plan import Plan
from stylegrid.scheduler.progress import Bar, EtaEstimator
from stylegrid.scheduler.workload import Workload, WorkUnit, job_bytes
from stylegrid.store.database import exclusive
from stylegrid.store.results import missing, save_results
from stylegrid.store.runs import record_pace
from stylegrid.store.sweeps import CANCELLED, RUNNING, Sweep, mark_done, set_state, state_of
from stylegrid.worker.runner import Runner


def run_locally(
    engine: Engine, sweep: Sweep, plan: Plan, jobs: int | None = None, progress: bool = True
) -> None:
    """Compute what the sweep lacks, failed experiments included, unless it is cancelled first."""
    set_state(engine, sweep, RUNNING)
    if batches := missing(engine, sweep):
        # Before the bar starts its clock, or a first run's compiling would inflate the time left.
        load_kernels({config.classifier for batch in batches for config in batch.configs})
        jobs = usable_jobs(jobs, job_bytes(plan.pieces, sweep.grid))
        workload = Workload(plan.pieces, batches, plan.settings.repeats)
        estimator, total = EtaEstimator(workload, len(sweep.grid)), len(sweep.grid)
        work, reported_at = compute(plan.study, plan.pieces, workload, jobs), time.monotonic()
        with closing(Bar(progress)) as bar, closing(work):
            bar.show(estimator.pace(), total)
            for results in work:
                try:
                    save_results(engine, sweep.study, results)
                finally:
                    # If the sweep has just been deleted, this error is the one that says so.
                    state = state_of(engine, sweep)
                for (window, failed), count in Counter((r[:2], r.failed) for r in results).items():
                    estimator.add(Window(*window), count * (not failed), count * failed)
                bar.show(pace := estimator.pace(), total)
                if time.monotonic() - reported_at >= 1:
                    record_pace(engine, sweep, pace)
                    reported_at = time.monotonic()
                if state == CANCELLED:
                    return
    with exclusive(engine) as connection:
        mark_done(connection, sweep)


def load_kernels(classifiers: Iterable[str]) -> None:
    for key in classifiers:
        warm_up(resolve_classifier(key))


_runner: Runner


def compute(
    study: Study, pieces: Sequence[Piece], workload: Workload, jobs: int
) -> Generator[list[Result]]:
    """Each experiment's result, once, in lists as they finish. Closing this stops the work."""
    runner = Runner(study, pieces)
    units = workload.units(jobs, len(study.held_out))
    for shared, stage in groupby(units, lambda unit: FORKS and jobs > 1 and workload.shared(unit)):
        waiting = deque(stage)
        if shared:
            runner.describe_ahead(waiting[0].batches[0], whole_point=bool(waiting[0].folds))
        yield from _run_all(runner, waiting, jobs)


def _run_all(runner: Runner, waiting: deque[WorkUnit], jobs: int) -> Generator[list[Result]]:
    while waiting:
        unfinished = yield from _run_until_a_process_dies(runner, waiting, jobs)
        # Alone and one at a time, the experiment that kills its process is plain to see.
        suspects = deque(
            WorkUnit((Batch(window, (config,)),))
            for window, configs in unfinished
            for config in configs
        )
        while suspects:
            for window, (config,) in (
                yield from _run_until_a_process_dies(runner, suspects, 1, ahead=1)
            ):
                yield [Result(*window, *config, reason=KILLED, failed=True)]


def _run_until_a_process_dies(
    runner: Runner, waiting: deque[WorkUnit], jobs: int, ahead: int = 3
) -> Generator[list[Result], None, set[Batch]]:
    """Take shares from `waiting`. If a process dies, return the batches that were under way."""
    running: dict[Future[list[Result] | PredictionCounts], WorkUnit] = {}
    parts: dict[Window, list[PredictionCounts]] = {}
    started: set[Batch] = set()
    try:
        with process_pool(min(jobs, len(waiting)), _start_process, runner) as pool:
            while waiting or running:
                while waiting and len(running) < ahead * jobs:
                    future = pool.submit(_work, waiting[0])
                    running[future] = waiting.popleft()
                    started.update(running[future].batches)
                lend_cores(jobs // len(running) - 1)
                results: list[Result] = []
                finished: list[Batch] = []
                for future in first_completed(running):
                    outcome, (batches, folds) = future.result(), running.pop(future)
                    if isinstance(outcome, PredictionCounts):
                        gathered = parts.setdefault(batches[0].window, [])
                        gathered.append(outcome)
                        if folds and len(gathered) < folds.step:
                            continue
                        outcome = results_of(
                            runner.study, batches, [merge(parts.pop(batches[0].window))]
                        )
                    results += outcome
                    finished += batches
                started.difference_update(finished)
                if results:
                    yield results
    except BrokenExecutor:
        # The other folds of a batch that was under way go with it.
        while waiting and waiting[0].folds and waiting[0].batches[0] in started:
            waiting.popleft()
    return started


def _start_process(runner: Runner) -> None:
    global _runner
    _runner = runner


def _work(unit: WorkUnit) -> list[Result] | PredictionCounts:
    if unit.folds is not None:
        return _runner.count_predictions(unit.batches[0], unit.folds)
    return _runner.run(*unit.batches)
