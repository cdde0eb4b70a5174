"""Kernel ridge regression onto the styles: a least-squares SVM with a Gaussian kernel.

It is one linear solve, and what it learns is two arrays, so a saved model predicts with NumPy
alone. Every style weighs the same in the fit, however many segments it has.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.folded_data import FoldedData

MOST_LANDMARKS = 2000
"""With more training segments than this, the kernels sit on a seeded sample. All are fitted."""

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class KernelRidgeFit:
    """A row's score for style `s` is the sum of `weights[i, s] * exp(-sharpness * d[i]²)`.

    `d[i]` is its distance to `landmarks[i]`. Styles count up from 0 without a gap.
    """

    landmarks: Floats
    weights: Floats
    sharpness: float

    def classify(self, rows: Floats) -> Ints:
        # Scaling a row's scores changes no prediction, and a far row's would all round to 0.
        return np.asarray(self.scores(rows, rescaled=True).round(9).argmax(axis=1))

    def scores(self, rows: Floats, rescaled: bool = False) -> Floats:
        scores = np.empty((len(rows), self.weights.shape[1]))
        for part in _parts(len(rows)):
            exponents = _exponents(rows[part], self.landmarks, self.sharpness)
            exponents -= exponents.max(axis=1, keepdims=True) if rescaled else 0
            scores[part] = np.exp(exponents, out=exponents) @ self.weights
        return scores


@dataclass(frozen=True)
class KernelRidge:
    """The kernel is `exp(-gamma * d² / descriptors)`, and `alpha` is the ridge penalty."""

    gamma: float = 0.25
    alpha: float = 0.03

    def __post_init__(self) -> None:
        check_parameters(vars(self))

    def winners(self, data: FoldedData) -> Ints:
        return data.predict_each(
            lambda x, y, tests: self.fit(x, y, data.seed).classify(tests), True
        )

    def __call__(self, data: FoldedData) -> Floats:
        return data.score_each(lambda x, y, tests: self.fit(x, y, data.seed).scores(tests), True)

    def fit(self, rows: Floats, styles: Ints, seed: int) -> KernelRidgeFit:
        """Learn from standardised rows, whose styles count up from 0 without a gap."""
        sharpness = self.gamma / rows.shape[1]
        sizes = np.bincount(styles)
        importance = (sizes.mean() / sizes)[styles]
        targets = np.eye(len(sizes))[styles] - 1 / len(sizes)

        def kernel(left: Floats, right: Floats) -> Floats:
            return np.exp(_exponents(left, right, sharpness))

        if len(rows) <= MOST_LANDMARKS:
            system = kernel(rows, rows) + np.diag(self.alpha / importance)
            return KernelRidgeFit(rows, np.linalg.solve(system, targets), sharpness)

        landmarks = np.random.default_rng(seed).choice(
            rows, MOST_LANDMARKS, replace=False, p=importance / importance.sum()
        )
        system = self.alpha * kernel(landmarks, landmarks)
        projected = np.zeros((len(landmarks), len(sizes)))
        for part in _parts(len(rows)):
            root = np.sqrt(importance[part, None])
            block = kernel(rows[part], landmarks) * root
            system += block.T @ block
            projected += block.T @ (targets[part] * root)
        # Equal landmarks would leave the system singular.
        system += 1e-12 * system.trace() * np.eye(len(system))
        return KernelRidgeFit(
            landmarks, np.linalg.solve(system, projected).astype(np.float64), sharpness
        )


def check_parameters(parameters: dict[str, Any]) -> None:
    for name, value in parameters.items():
        if type(value) not in (int, float) or not 1e-6 <= value <= 1e6:
            raise ValueError(f"{name} must be a number from 1e-6 to 1e6, not {value}")


def _exponents(rows: Floats, landmarks: Floats, sharpness: float) -> Floats:
    exponents = (2 * sharpness * rows) @ landmarks.T
    exponents -= sharpness * (landmarks**2).sum(axis=1)
    exponents -= sharpness * (rows**2).sum(axis=1, keepdims=True)
    return exponents


def _parts(count: int) -> list[slice]:
    return [slice(first, first + _ROWS_AT_ONCE) for first in range(0, count, _ROWS_AT_ONCE)]
