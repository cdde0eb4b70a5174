"""The other built-in classifiers beside scikit-learn's: a whole `sweep` process, on one core."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.measure import STYLEGRID, as_options, heading, row, run
from benchmarks.plans import plan_of
from stylegrid.classifiers import estimators
from stylegrid.classifiers.registry import resolve_classifier, warm_up
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.experiment.grid import Batch
from stylegrid.scheduler.settings import Settings
from stylegrid.worker.runner import Runner

# The grid, the peer, and every how many points the peer runs; its time is scaled to all of them.
CASES = {
    "knn": ({"omega": "5-95:10", "delta": "1-20"}, KNeighborsClassifier, 7),
    "kernel-ridge": (
        {"omega": "15,45", "delta": "6-15", "models": "22"},
        lambda: KernelRidge(0.03, kernel="rbf", gamma=0.25 / 22),
        1,
    ),
    "bayes-full": ({}, lambda: QuadraticDiscriminantAnalysis(reg_param=0.01), 37),
}


_ESTIMATORS = {"logistic": "15,45", "svm": "45", "forest": "45", "mlp": "45"}
"""The widths on which each is timed, with every fourth δ."""


def compare(corpus: Path, grids: dict[str, dict[str, str]] | None = None) -> None:
    """`grids` take the place of those in CASES."""
    heading(f"Seconds on {corpus.name}", "", "stylegrid", "scikit-learn", "times")
    for name, (grid, peer, every) in CASES.items():
        if grids:
            grid, every = grids[name], 1
        with tempfile.TemporaryDirectory() as folder:
            sweep = [STYLEGRID, "sweep", corpus, "--classifiers", name, "--jobs", 1]
            # This compiles the kernels.
            run(*sweep, "--omega", 50, "--delta", 50, "--db", Path(folder, "first.db"))
            ours = run(
                *sweep, *as_options(grid), "--db", Path(folder, "timed.db"), memory=False
            ).seconds
        plan = plan_of(Settings(corpus, **grid))
        tables, seconds, sample = (
            DescriptorCache(plan.pieces),
            0.0,
            plan.grid.windows[every // 2 :: every],
        )
        for window in sample:
            rows, sizes = tables.at(window).select(window)
            values = tables.at(window).describe(resolve_descriptor_set("22"), window, rows).dense
            styles = plan.study.file_styles.repeat(sizes)
            with threadpool_limits(1):
                start = time.perf_counter()
                for tested in plan.study.held_out.repeat(sizes, axis=1):
                    scaled = StandardScaler().fit(values[~tested]).transform(values)
                    for width in map(int, plan.grid.models):
                        peer().fit(scaled[~tested, :width], styles[~tested]).predict(
                            scaled[tested, :width]
                        )
                seconds += (time.perf_counter() - start) * len(plan.grid.windows) / len(sample)
        row(name, f"{ours:.1f}", f"{seconds:.1f}", f"{seconds / ours:.1f}")


def overhead(corpus: Path) -> None:
    """What a job spends on descriptors, standardising and scores, beside `fit` and `predict`."""
    heading(f"Estimators on {corpus.name}", "", "seconds in scikit-learn", "ours on top")
    for name, omega in _ESTIMATORS.items():
        plan = plan_of(Settings(corpus, classifiers=name, omega=omega, delta="2-20:4"))
        batches = [Batch(at, plan.grid.configs) for at in plan.grid.windows]
        warm_up(resolve_classifier(name))
        runner, kind, inside = (
            Runner(plan.study, plan.pieces),
            type(getattr(estimators, name)()),
            [],
        )

        def timed(method, inside=inside):
            def call(*arguments):
                start = time.perf_counter()
                result = method(*arguments)
                inside.append(time.perf_counter() - start)
                return result

            return call

        methods = {method: timed(getattr(kind, method)) for method in ("fit", "predict")}
        with threadpool_limits(1), patch.multiple(kind, **methods):
            start = time.perf_counter()
            runner.run(*batches)
            seconds = time.perf_counter() - start
        row(name, f"{sum(inside):.1f}", f"{seconds / sum(inside) - 1:.1%}")
