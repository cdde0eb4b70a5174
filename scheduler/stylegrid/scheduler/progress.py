"""The progress bar, on standard error."""

import sys
from collections.abc import Iterable

from tqdm import tqdm

from stylegrid.experiment.result import Result
from stylegrid.scheduler.workload import Workload


class ProgressBar:
    """Counts experiments, but moves and estimates the time left by their cost, which is uneven."""

    def __init__(self, workload: Workload, total: int, shown: bool = True) -> None:
        self._costs = {
            point: workload.costs[point] / len(cells) for point, cells in workload.batches
        }
        self._total = total
        self._done = total - sum(len(batch.cells) for batch in workload.batches)
        self._failed = 0
        # A forked child must not inherit tqdm's monitor thread or its lock.
        tqdm.monitor_interval = 0
        self._bar = tqdm(
            total=workload.total,
            desc=self._text(),
            bar_format="{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far, {remaining} left",
            mininterval=0.1 if sys.stderr.isatty() else 5,
            miniters=0,
            smoothing=0.05,
            disable=not shown,
        )

    def add(self, results: Iterable[Result]) -> None:
        """Show results as finished. Call it only once they are stored."""
        cost = 0.0
        for result in results:
            cost += self._costs[result.point]
            self._failed += result.failed
            self._done += not result.failed
        self._bar.set_description_str(self._text(), refresh=False)
        left = self._bar.total - self._bar.n
        self._bar.update(left if self._done + self._failed >= self._total else min(cost, left))

    def close(self) -> None:
        self._bar.close()

    def _text(self) -> str:
        failed = f", {self._failed:,} failed" if self._failed else ""
        return f"{self._done:,} / {self._total:,} experiments{failed}"
