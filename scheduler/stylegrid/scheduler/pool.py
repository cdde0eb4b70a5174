"""Computing a sweep's experiments in local processes."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from stylegrid.classifiers.catalogue import rehearse, resolve_classifier
from stylegrid.descriptors.point import Point
from stylegrid.experiment.grid import Batch
from stylegrid.experiment.result import KILLED, Result
from stylegrid.experiment.run import Tally, merge, results_of
from stylegrid.experiment.study import Study
from stylegrid.music.melody import Melody
from stylegrid.processes import process_pool
from stylegrid.scheduler.workload import Share, Workload
from stylegrid.worker.runner import Runner, use_one_thread

_runner: Runner


def load_kernels(batches: Sequence[Batch]) -> None:
    """Compile or load each kernel once, before `compute`, and not in every process."""
    for key in {cell.classifier for batch in batches for cell in batch.cells}:
        rehearse(resolve_classifier(key))


def compute(
    study: Study, melodies: Sequence[Melody], workload: Workload, jobs: int
) -> Generator[list[Result], None, None]:
    """Each experiment's result, once, in lists as they finish. Closing this stops the work."""
    runner = Runner(study, melodies)
    waiting = deque(workload.shares(jobs, len(study.held_out)))
    while waiting:
        unfinished = yield from _run_until_a_death(runner, waiting, min(jobs, len(waiting)))
        # Alone and one at a time, the experiment that kills its process is plain to see.
        suspects = deque(
            Share((Batch(point, (cell,)),)) for point, cells in unfinished for cell in cells
        )
        while suspects:
            for point, (cell,) in (yield from _run_until_a_death(runner, suspects, 1, ahead=1)):
                yield [Result(*point, *cell, reason=KILLED, failed=True)]


def _run_until_a_death(
    runner: Runner, waiting: deque[Share], jobs: int, ahead: int = 3
) -> Generator[list[Result], None, set[Batch]]:
    """Take shares from `waiting`. If a process dies, return the batches that were under way."""
    running: dict[Future[list[Result] | Tally], Share] = {}
    parts: dict[Point, list[Tally]] = {}
    started: set[Batch] = set()
    try:
        with process_pool(jobs, _adopt, runner) as pool:
            while waiting or running:
                while waiting and len(running) < ahead * jobs:
                    future = pool.submit(_work, waiting[0])
                    running[future] = waiting.popleft()
                    started.update(running[future].batches)
                results: list[Result] = []
                finished: list[Batch] = []
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    outcome, (batches, folds) = future.result(), running.pop(future)
                    if isinstance(outcome, Tally):
                        gathered = parts.setdefault(batches[0].point, [])
                        gathered.append(outcome)
                        if folds and len(gathered) < folds.step:
                            continue
                        outcome = results_of(
                            runner.study, batches, [merge(parts.pop(batches[0].point))]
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


def _adopt(runner: Runner) -> None:
    global _runner
    _runner = runner
    use_one_thread()


def _work(share: Share) -> list[Result] | Tally:
    if share.folds is not None:
        return _runner.tally(share.batches[0], share.folds)
    return _runner.run(*share.batches)
