"""Turning what a sweep lacks into tasks, and deciding what follows a failed one."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from stylegrid.experiment.grid import Batch, Configuration, Grid
from stylegrid.experiment.result import Result
from stylegrid.music.piece import Piece
from stylegrid.scheduler.workload import Workload
from stylegrid.store.tasks import Task

MOST_ATTEMPTS = 3
MOST_LOSSES = 5
"""A worker usually disappears through no fault of its task, so this is more lenient."""
LOST = f"its worker disappeared {MOST_LOSSES} times while running it, perhaps for lack of memory"

_TASK_OVERHEAD = 12_000
"""What the queue costs for each task, about 3 ms."""


class TaskPlanner:
    """The tasks for a workload, in its order: by ω, so that the workers' descriptor caches hit."""

    def __init__(
        self,
        grid: Grid,
        pieces: Sequence[Piece],
        batches: list[Batch],
        task_per_window: bool,
        repeats: int = 1,
    ) -> None:
        self.workload = Workload(pieces, batches, repeats)
        self.overhead = _TASK_OVERHEAD / (len(grid.configs) if task_per_window else 1)
        self._task_per_window = task_per_window
        # From a random start, so that no stray message can be taken for a later task.
        self._ids = count(secrets.randbits(62))

    def tasks(self, under_way: Sequence[Task], processes: Callable[[], int]) -> Iterator[Task]:
        """A task for all that `under_way` lacks. A huge point is shared among `processes()`."""
        taken = {(task.batch.window, config) for task in under_way for config in task.batch.configs}
        for batch in self.workload.batches:
            configs = tuple(
                config for config in batch.configs if (batch.window, config) not in taken
            )
            # Workers may join later, so there are taken to be several.
            if self._task_per_window and not self.workload.is_huge(batch, max(processes(), 8)):
                if configs:
                    yield Task(next(self._ids), Batch(batch.window, configs))
            else:
                yield from self._singly(batch, configs)

    def after_failure(self, task: Task) -> tuple[list[Task], list[Result]]:
        """The tasks that replace one that failed or lost its worker, or else its result."""
        window, configs = task.batch
        if len(configs) > 1:
            # Apart, the healthy experiments finish, and only the faulty one is blamed.
            return list(self._singly(task.batch, configs)), []
        attempts, losses = task.attempts + bool(task.cause), task.losses + (not task.cause)
        if attempts < MOST_ATTEMPTS and losses < MOST_LOSSES:
            # Under the same id, the result of a worker that was only cut off still counts.
            return [Task(task.id, task.batch, attempts, losses)], []
        return [], [Result(*window, *configs[0], reason=task.cause or LOST, failed=True)]

    def _singly(self, batch: Batch, configs: Sequence[Configuration]) -> Iterator[Task]:
        return (Task(next(self._ids), Batch(batch.window, (config,))) for config in configs)
