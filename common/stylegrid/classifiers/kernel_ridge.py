"""Kernel ridge regression onto the styles: a least-squares SVM with a Gaussian kernel.

It is one linear solve, and what it learns is two arrays, so a saved model predicts with NumPy
alone. Every style weighs the same in the fit, however many segments it has.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
lazy from scipy.linalg import cho_factor, cho_solve
lazy from threadpoolctl import ThreadpoolController

from stylegrid.arrays import Floats, Ints, slices
from stylegrid.classifiers.classifier import Arrays, Classifier, Fitted, Saved, check_parameters
from stylegrid.classifiers.training import Scaling, Training
from stylegrid.descriptors.table import FeatureTable

MOST_LANDMARKS = 2000
"""With more training segments than this, the kernels sit on a seeded sample. All are fitted."""

_ROWS_AT_ONCE, _TESTS_AT_ONCE, _ROWS_IN_CACHE = 2000, 400, 64
_SOLUTION = ("landmarks", "weights", "sharpness")


@dataclass(frozen=True, eq=False)
class KernelRidgeFit(Fitted):
    """A row's score for style `s` is the sum of `weights[i, s] * exp(-sharpness * d[i]²)`.

    `d[i]` is its distance, once it is standardised, to `landmarks[i]`.
    """

    form = "solved"

    scaling: Scaling
    landmarks: Floats
    weights: Floats
    sharpness: float

    def predict(self, table: FeatureTable) -> Ints:
        # Scaling a row's scores changes no prediction, and a far row's would all round to 0.
        return np.asarray(self.scores(table, rescaled=True).round(9).argmax(axis=1))

    def scores(self, table: FeatureTable, rescaled: bool = False) -> Floats:
        scores = np.empty((len(table), self.weights.shape[1]))
        right = _right_factor(self.landmarks)
        for part in slices(len(table), _TESTS_AT_ONCE):
            exponents = _left_factor(self.scaling(table.dense[part]), self.sharpness) @ right.T
            exponents -= exponents.max(axis=1, keepdims=True) if rescaled else 0
            scores[part] = np.exp(exponents, out=exponents) @ self.weights
        return scores

    def usual(self) -> Floats:
        return self.scaling.centre

    def to_arrays(self) -> Arrays:
        solution = {name: np.asarray(getattr(self, name)) for name in _SOLUTION}
        return self.scaling._asdict() | solution


@dataclass(frozen=True)
class KernelRidge(Classifier):
    """The kernel is `exp(-gamma * d² / descriptors)`, and `alpha` is the ridge penalty."""

    about = "kernel ridge regression, a weighted sum of likenesses to known segments"
    has_graded_scores = True

    gamma: float = 0.25
    alpha: float = 0.03

    def __post_init__(self) -> None:
        check_parameters(gamma=self.gamma, alpha=self.alpha)

    def fit(self, training: Training) -> KernelRidgeFit:
        scaling = training.scaling(emphasised=True)
        rows = scaling(training.table.dense)
        return KernelRidgeFit(scaling, *self._solved(rows, training.row_styles, training.seed))

    def load(self, saved: Saved) -> KernelRidgeFit:
        columns = len(saved.columns.keys)
        scaling = Scaling(*(saved.array(name, np.float64, columns) for name in Scaling._fields))
        landmarks = saved.array("landmarks", np.float64, None, int(np.count_nonzero(scaling.scale)))
        weights = saved.array("weights", np.float64, len(landmarks), saved.styles)
        sharpness = float(saved.array("sharpness", np.float64))
        return KernelRidgeFit(scaling, landmarks, weights, sharpness)

    def _solved(self, rows: Floats, styles: Ints, seed: int) -> tuple[Floats, Floats, float]:
        sharpness = self.gamma / rows.shape[1]
        sizes = np.bincount(styles)
        importance = (sizes.mean() / sizes)[styles]
        targets = np.eye(len(sizes))[styles] - 1 / len(sizes)

        if len(rows) <= MOST_LANDMARKS:
            # NumPy and SciPy each have threads, which would only get in each other's way.
            with _thread_pools().limit(limits=1):
                system = _lower_kernel(rows, sharpness)
                system.flat[:: len(rows) + 1] += self.alpha / importance
                return rows, _solve(system, targets), sharpness

        landmarks = np.random.default_rng(seed).choice(
            rows, MOST_LANDMARKS, replace=False, p=importance / importance.sum()
        )
        system = self.alpha * _lower_kernel(landmarks, sharpness)
        projected = np.zeros((len(landmarks), len(sizes)))
        right = _right_factor(landmarks)
        for part in slices(len(rows), _ROWS_AT_ONCE):
            root = np.sqrt(importance[part, None])
            block = np.exp(_left_factor(rows[part], sharpness) @ right.T) * root
            system += block.T @ block
            projected += block.T @ (targets[part] * root)
        # Equal landmarks would leave the system singular.
        system += 1e-12 * system.trace() * np.eye(len(system))
        return landmarks, _solve(system, projected), sharpness


def _left_factor(rows: Floats, sharpness: float) -> Floats:
    """With two more columns on each side, `-sharpness * d²` is a single matrix product."""
    factor = np.column_stack([rows, np.vecdot(rows, rows) / -2, np.full(len(rows), -0.5)])
    factor *= 2 * sharpness
    return factor


def _right_factor(landmarks: Floats) -> Floats:
    return np.column_stack([landmarks, np.ones(len(landmarks)), np.vecdot(landmarks, landmarks)])


def _lower_kernel(rows: Floats, sharpness: float) -> Floats:
    """The kernel between each two rows, but right only on and below the diagonal."""
    left, right = _left_factor(rows, sharpness), _right_factor(rows)
    kernel = np.zeros((len(rows), len(rows)))
    for part in slices(len(rows), _ROWS_IN_CACHE):
        np.exp(left[part] @ right[: part.stop].T, out=kernel[part, : part.stop])
    return kernel


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def _solve(lower: Floats, targets: Floats) -> Floats:
    """For a positive definite system, whose lower half this overwrites."""
    factor = cho_factor(lower.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, targets, check_finite=False))
