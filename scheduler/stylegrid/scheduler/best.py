"""A sweep's best experiment, without the cost of its statistics."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Engine

from stylegrid.experiment.counts import counts_of
from stylegrid.experiment.grid import Grid
from stylegrid.experiment.result import Result
from stylegrid.experiment.scores import covers_every_style
from stylegrid.store.results import load_results
from stylegrid.store.studies import load_study
from stylegrid.store.sweeps import Sweep


def best_of(engine: Engine, sweep: Sweep, results: Iterable[Result]) -> Result | None:
    """The first of the highest balanced accuracy, among those that tested every style."""
    study = load_study(engine, sweep.study)
    left = [one for one in results if one.accuracy is not None and all(one.style_segments or [0])]
    while left:
        best = max(left, key=lambda result: result.balanced_accuracy or 0)
        alone = replace(sweep, grid=Grid((best.point,), (best.model,), (best.classifier,)))
        stored = [one for one in load_results(engine, alone, counts=True) if one.counts]
        if stored and covers_every_style(study, counts_of(study, stored))[0]:
            return best
        # Which files are tested depends on the point alone.
        left = [one for one in left if one.point != best.point]
    return None
