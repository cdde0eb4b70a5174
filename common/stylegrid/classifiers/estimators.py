"""Classifiers that are scikit-learn estimators, fitted to standardised descriptors."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.trial import Classifier, Trial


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

    def seeded(seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(make())
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))

    def predict(trial: Trial) -> Ints:
        def classify(training: Floats, styles: Ints, testing: Floats) -> Ints:
            # Some estimators need the classes to count up from 0 without a gap.
            present, classes = np.unique(styles, return_inverse=True)
            answers = np.asarray(_fit(seeded(trial.seed), training, classes).predict(testing))
            if answers.shape != (len(testing),) or not np.isin(answers, classes).all():
                raise ValueError("the estimator did not answer with one known style per segment")
            return present[answers.astype(np.int64)]

        return trial.answer_each(classify)

    seeded(0)  # What cannot be made fails now, and not in every experiment.
    return Classifier(key, predict, plugin)


def _fit(estimator: Any, training: Floats, styles: Ints) -> Any:
    """Fit quietly: a limit on iterations is part of a classifier's definition."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(training, styles)
