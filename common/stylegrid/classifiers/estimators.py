"""Classifiers that are scikit-learn estimators, fitted to standardised descriptors."""

import warnings
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.svm import SVC

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.classifier import Fitted
from stylegrid.classifiers.examples import ByExamples, Examples
from stylegrid.classifiers.training import Scaling, Training
from stylegrid.descriptors.table import FeatureTable


def svm(**parameters: Any) -> Any:
    """a support vector machine"""
    return SVC(**parameters)


def forest(**parameters: Any) -> Any:
    """a random forest of decision trees"""
    return RandomForestClassifier(**parameters)


def mlp(hidden: int | str = 64, **parameters: Any) -> Any:
    """a small neural network"""
    return MLPClassifier([int(units) for units in str(hidden).split("x")], **parameters)


def logistic(**parameters: Any) -> Any:
    """logistic regression"""
    # Saved models and sweeps may have a C, which scikit-learn is giving up for its inverse.
    if "C" in parameters and "alpha" not in parameters:
        if isinstance(c := parameters.pop("C"), str) or not c or c < 0:
            raise ValueError(f"C must be a number above 0, not {c}")
        parameters["alpha"] = 1 / c
    return LogisticRegression(**{"max_iter": 1000, **parameters})


@dataclass(frozen=True)
class Estimator(ByExamples):
    """A copy of `prototype` is fitted for each fold and model, with the sweep's seed."""

    prototype: Any = field(compare=False)

    def fit(self, training: Training) -> Fitted:
        estimator, scaling = deepcopy(self.prototype), training.scaling()
        estimator.set_params(**dict.fromkeys(self._unseeded, training.seed % 2**32))
        # A limit on iterations is part of a classifier's definition.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(scaling(training.table.dense), training.row_styles)
        return FittedEstimator(self, training, scaling, estimator)

    @cached_property
    def _unseeded(self) -> list[str]:
        given = self.prototype.get_params().items()
        return [name for name, value in given if name.endswith("random_state") and value is None]


@dataclass(frozen=True, eq=False)
class FittedEstimator(Examples):
    scaling: Scaling
    estimator: Any

    def predict(self, table: FeatureTable) -> Ints:
        predictions = np.asarray(self.estimator.predict(self.scaling(table.dense)))
        known = set(range(self.training.style_count))
        if predictions.shape != (len(table),) or not known.issuperset(predictions.tolist()):
            raise ValueError("the estimator did not predict one known style per segment")
        return predictions.astype(np.int64)

    def scores(self, table: FeatureTable) -> Floats:
        """Its decision function, or else its probabilities, or else 1 for the predicted style."""
        for name in ("decision_function", "predict_proba"):
            if method := getattr(self.estimator, name, None):
                scores = np.asarray(method(self.scaling(table.dense)), np.float64)
                return scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
        return np.eye(self.training.style_count)[self.predict(table)]
