"""The textbook Bayes rule: a normal per style with its full covariance, determinant and prior."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.bayes import VARIANCE_FLOOR
from stylegrid.classifiers.decision import TIE
from stylegrid.classifiers.trial import Trial


def predict(trial: Trial) -> Ints:
    return trial.answer_each(_classify)


def _classify(training: Floats, styles: Ints, testing: Floats) -> Ints:
    present = np.unique(styles)
    distances = np.empty((len(present), len(testing)))
    for distance, style in zip(distances, present, strict=True):
        own = training[styles == style]
        mean = own.mean(axis=0)
        covariance = (own - mean).T @ (own - mean) / len(own)
        root = np.linalg.cholesky(covariance + VARIANCE_FLOOR * np.eye(len(mean)))
        whitened = (testing - mean) @ np.linalg.inv(root).T
        log_determinant = 2 * np.log(root.diagonal()).sum()
        log_prior = np.log(len(own) / len(training))
        distance[:] = (whitened**2).sum(axis=1) + log_determinant - 2 * log_prior
    answers: Ints = present[(distances <= distances.min(axis=0) + TIE).argmax(axis=0)]
    return answers
