"""Computing a study's experiments from cached descriptors."""

from collections.abc import Sequence
from typing import Any

from stylegrid import plugins
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.experiment.grid import Batch
from stylegrid.experiment.result import Result
from stylegrid.experiment.run import PredictionCounts, count_predictions, describe_ahead, results_of
from stylegrid.experiment.study import Study
from stylegrid.music.piece import Piece


class Runner:
    """Batches in order of ω, then δ, make the best use of its cache."""

    def __init__(self, study: Study, pieces: Sequence[Piece]) -> None:
        self.study = study
        self._tables = DescriptorCache(pieces)
        self._offered = plugins.offered()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A spawned process has none of its parent's objects."""
        vars(self).update(state)
        plugins.restore(self._offered)

    def run(self, *batches: Batch) -> list[Result]:
        """A result for each configuration. One that raises is failed, with the cause."""
        return results_of(self.study, batches, [self.count_predictions(batch) for batch in batches])

    def count_predictions(
        self, batch: Batch, folds: Sequence[int] | None = None
    ) -> PredictionCounts:
        """The counts of some of the folds, so that several processes can share a huge point."""
        return count_predictions(self.study, batch, self._tables, folds)

    def describe_ahead(self, batch: Batch, whole_point: bool) -> None:
        describe_ahead(batch, self._tables, whole_point)
