"""The same grid with other libraries.

They get their descriptors free, score nothing but the success rate, and store nothing. Each fold is
standardised once for all five models.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial import cKDTree
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.scheduler.plan import Plan

WIDTHS = (6, 7, 10, 13, 22)

Peer = Callable[[Floats, Ints, Floats], Iterator[Ints]]
"""From a fold's training rows, their styles and its test rows: bayes, then nn, for each model."""


def scikit_learn(training: Floats, styles: Ints, testing: Floats) -> Iterator[Ints]:
    scaler = StandardScaler()
    training, testing = scaler.fit_transform(training), scaler.transform(testing)
    for width in WIDTHS:
        for estimator in (GaussianNB(), KNeighborsClassifier(1)):
            yield estimator.fit(training[:, :width], styles).predict(testing[:, :width])


def kd_tree(training: Floats, styles: Ints, testing: Floats) -> Iterator[Ints]:
    centre, deviation = training.mean(axis=0), training.std(axis=0)
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-9)
    training, testing = (training - centre) * scale, (testing - centre) * scale
    present = np.unique(styles)
    groups = [training[styles == style] for style in present]
    terms = [(testing - own.mean(axis=0)) ** 2 / (own.var(axis=0) + 0.01) for own in groups]
    distances = np.cumsum(terms, axis=2)
    for width in WIDTHS:
        yield present[distances[:, :, width - 1].argmin(axis=0)]
        tree = cKDTree(training[:, :width], leafsize=32, balanced_tree=False)
        yield styles[tree.query(testing[:, :width])[1]]


class Timing(NamedTuple):
    """One point's CPU time, and its mean over the models, to check that the work is the same."""

    seconds: float
    nn_accuracy: float


def time_peer(peer: Peer, plan: Plan, windows: Sequence[Window], jobs: int) -> list[Timing]:
    tables = DescriptorCache(plan.pieces)

    def tasks() -> Iterator[object]:
        for window in windows:
            table = tables.at(window)
            rows, sizes = table.select(window)
            values, styles = (
                table.describe(resolve_descriptor_set("22"), window, rows).dense,
                plan.study.file_styles.repeat(sizes),
            )
            yield delayed(_run_point)(
                peer, values, styles, plan.study.held_out.repeat(sizes, axis=1)
            )

    return list(map(Timing._make, Parallel(jobs, max_nbytes=None)(tasks())))


def _run_point(peer: Peer, values: Floats, styles: Ints, held_out: Bools) -> tuple[float, float]:
    start = time.process_time()
    accuracies = [
        [
            (predictions == styles[test]).mean()
            for predictions in peer(values[~test], styles[~test], values[test])
        ]
        for test in held_out
    ]
    return time.process_time() - start, float(np.mean(accuracies, axis=0)[1::2].mean())
