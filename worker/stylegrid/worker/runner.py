"""Computing a study's experiments from cached descriptors."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from stylegrid.experiment.grid import Batch
from stylegrid.experiment.result import Result
from stylegrid.experiment.run import Tally, results_of, tally
from stylegrid.experiment.study import Study
from stylegrid.music.melody import Melody
from stylegrid.worker.tables import Tables


class Runner:
    """Batches in order of ω, then δ, make the best use of its cache."""

    def __init__(self, study: Study, melodies: Sequence[Melody]) -> None:
        self.study = study
        self._tables = Tables(melodies)

    def run(self, *batches: Batch) -> list[Result]:
        """A result for each cell. One that raises is returned as failed, with the cause."""
        return results_of(self.study, batches, [self.tally(batch) for batch in batches])

    def tally(self, batch: Batch, folds: Sequence[int] | None = None) -> Tally:
        """The counts of some of the folds, so that several processes can share a huge point."""
        table = self._tables.at(batch.point)
        rows, sizes = table.select(batch.point)
        return tally(self.study, batch.cells, sizes, lambda names: table.values(names, rows), folds)


def use_one_thread() -> None:
    """Stop the numerical libraries that are loaded from starting threads in this process.

    There is already a process for each core, and the order of their sums depends on the threads.
    """
    threadpool_limits(1)
