"""Classifiers that are scikit-learn estimators, fitted to standardised descriptors."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.folded_data import Classifier, FoldedData


def svm(**parameters: Any) -> Any:
    from sklearn.svm import SVC

    return SVC(**parameters)


def forest(**parameters: Any) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(**parameters)


def mlp(hidden: int | str = 64, **parameters: Any) -> Any:
    """`hidden` is the units in each hidden layer: 64, or 64x32."""
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier([int(units) for units in str(hidden).split("x")], **parameters)


def logistic(**parameters: Any) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(**{"max_iter": 1000, **parameters})


def from_estimator(key: str, make: Callable[[], Any], plugin: bool = False) -> Classifier:
    """A classifier that fits a new `make()` for each fold and model, with the sweep's seed."""

    @cache
    def seeded(seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(make())
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))

    def fitted(seed: int, training: Floats, classes: Ints) -> Any:
        """Quietly: a limit on iterations is part of a classifier's definition."""
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return deepcopy(seeded(seed)).fit(training, classes)

    def winners(data: FoldedData) -> Ints:
        return data.predict_each(lambda x, y, tests: _predict(fitted(data.seed, x, y), y, tests))

    def scores(data: FoldedData) -> Floats:
        return data.score_each(lambda x, y, tests: _score(fitted(data.seed, x, y), y, tests))

    seeded(0)  # What cannot be made fails now, and not in every experiment.
    return Classifier(key, scores, winners, plugin)


def _predict(estimator: Any, classes: Ints, rows: Floats) -> Ints:
    predictions = np.asarray(estimator.predict(rows))
    known = set(range(classes.max() + 1))
    if predictions.shape != (len(rows),) or not known.issuperset(predictions.tolist()):
        raise ValueError("the estimator did not predict one known style per segment")
    return predictions.astype(np.int64)


def _score(estimator: Any, classes: Ints, rows: Floats) -> Floats:
    """Its decision function, or else its probabilities, or else 1 for the predicted style."""
    method = getattr(estimator, "decision_function", getattr(estimator, "predict_proba", None))
    if method is None:
        return np.eye(classes.max() + 1)[_predict(estimator, classes, rows)]
    scores = np.asarray(method(rows), np.float64)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
