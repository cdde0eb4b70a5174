"""The paper's Bayesian classifier: Mahalanobis distance under one normal per descriptor."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.decision import winner
from stylegrid.classifiers.trial import Trial

VARIANCE_FLOOR = 0.01
"""Added to standardised variances, so a descriptor that is constant in a style cannot decide."""


def predict(trial: Trial) -> Ints:
    moments = trial.moments
    squared_scale = moments.scale[:, None] ** 2
    weight = squared_scale / (moments.variance * squared_scale + VARIANCE_FLOOR)
    start = np.where(moments.count > 0, 0, np.inf)
    distances = np.empty((len(trial.widths), trial.style_count))
    answers = trial.blank_answers()
    _classify(
        trial.values,
        trial.tested,
        trial.fold_offsets,
        trial.widths,
        moments.mean.copy(),
        weight,
        start,
        distances,
        answers,
    )
    return answers


@kernel
def _classify(
    values: Floats,
    tested: Ints,
    fold_offsets: Ints,
    widths: Ints,
    mean: Floats,
    weight: Floats,
    start: Floats,
    distances: Floats,
    answers: Ints,
) -> None:
    for fold in range(len(start)):
        for test in range(fold_offsets[fold], fold_offsets[fold + 1]):
            segment = values[tested[test]]
            for style in range(start.shape[1]):
                style_mean, style_weight = mean[fold, style], weight[fold, style]
                total, first = start[fold, style], np.uint64(0)
                for model in range(len(widths)):
                    stop = np.uint64(widths[model])
                    for j in range(first, stop):
                        gap = segment[j] - style_mean[j]
                        total += gap * gap * style_weight[j]
                    distances[model, style], first = total, stop
            for model in range(len(widths)):
                answers[model, test] = winner(distances[model])
