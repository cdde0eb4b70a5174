"""The neighbour search beside the processor's arithmetic peak, on one core."""

import cProfile
import pstats
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import heading, row
from benchmarks.plans import plan_of
from stylegrid.classifiers import neighbours
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.registry import resolve_classifier, warm_up
from stylegrid.descriptors.window import Window
from stylegrid.experiment.grid import Batch
from stylegrid.scheduler.plan import Plan
from stylegrid.scheduler.settings import Settings
from stylegrid.worker.runner import Runner

OPERATIONS_PER_PAIR = 3 * 22
"""A subtraction, a multiplication and an addition for each descriptor."""


class Split(NamedTuple):
    """Seconds in the search kernel and in all else, and the pairs that brute force would take."""

    search: float
    rest: float
    pairs: int


def split_time(plan: Plan, windows: Iterable[Window]) -> Split:
    for key in plan.grid.classifiers:
        warm_up(resolve_classifier(key))
    runner, search, total, pairs = Runner(plan.study, plan.melodies), 0.0, 0.0, 0
    for window in windows:
        with cProfile.Profile() as profile:
            sizes = runner.count_predictions(Batch(window, plan.grid.configs)).sizes
        total += pstats.Stats(profile).total_tt
        search += _in_the_kernel(profile)
        tested = plan.study.held_out @ sizes
        pairs += int(tested @ (sizes.sum() - tested))
    return Split(search, total - search, pairs)


def compare(corpus: Path) -> None:
    heading("The search on one core", "", "GFLOP/s", "of the peak")
    plan = plan_of(Settings(corpus))
    whole = split_time(plan, plan.grid.windows)
    rates = {
        "peak: NumPy's float32 matrix product": _peak(),
        "the search, when it can skip nothing": _worst_case(),
        f"brute force, to match it on {corpus.name}": whole.pairs
        * OPERATIONS_PER_PAIR
        / whole.search,
    }
    for label, rate in rates.items():
        row(label, f"{rate / 1e9:.0f}", f"{rate / next(iter(rates.values())):.0%}")


def _in_the_kernel(profile: cProfile.Profile) -> float:
    entries = pstats.Stats(profile).stats.items()
    return sum(times[2] for (_, _, name), times in entries if name == "search_folds")


def _peak() -> float:
    matrix, seconds = np.ones((3000, 3000), np.float32), []
    with threadpool_limits(1):
        for _ in range(3):
            start = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - start)
    return 2 * 3000**3 / min(seconds)


def _worst_case() -> float:
    """The rival style lies on a cube's corners, and the tests at its centre, within every box."""
    rivals, tests = 4096, 20_000
    corners = np.random.default_rng(0).choice([-1.0, 1.0], (rivals, 22))
    values = np.concatenate([np.full((1, 22), 0.95), corners, np.zeros((tests, 22))])
    offsets, held_out = np.cumsum([0, 1, rivals, tests]), np.array([[False, False, True]])
    data = FoldedData(
        values, offsets, np.array([0, 1, 0]), 2, held_out, np.array([6, 7, 10, 13, 22])
    )
    with cProfile.Profile() as profile:
        neighbours.predict_raw(data)
    return rivals * tests * OPERATIONS_PER_PAIR / _in_the_kernel(profile)
