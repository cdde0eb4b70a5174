"""The length-only baseline: how far a melody's length alone gives its style away."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.experiment import metrics
from stylegrid.experiment.study import Study

_VARIANCE_FLOOR = 0.01
"""Of log length, so that a style whose melodies all have one length may stray by a tenth."""


def length_outcomes(study: Study, lengths: dict[str, Floats]) -> dict[str, Floats]:
    """How often each file's length, in each unit, gave its style, in the study's folds.

    Each style's log length is taken as normal, and the styles as equally likely.
    """
    return {
        unit: metrics.file_shares(study, _counts(study, np.log(values)))[0]
        for unit, values in lengths.items()
    }


def _counts(study: Study, values: Floats) -> Ints:
    predictions = []
    for held_out, withheld in zip(study.held_out, study.withheld.held_out, strict=True):
        surprise = np.full((len(study.styles), held_out.sum()), np.inf)
        for style in np.unique(study.file_styles[~withheld]):
            training = values[~withheld & (study.file_styles == style)]
            variance = training.var() + _VARIANCE_FLOOR
            surprise[style] = (values[held_out] - training.mean()) ** 2 / variance + np.log(
                variance
            )
        predictions.append(surprise.round(9).argmin(axis=0))
    chosen: Ints = np.arange(len(study.styles))[:, None] == np.concatenate(predictions)
    return chosen[None].astype(np.int64)
