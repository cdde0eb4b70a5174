"""Probabilities from a piece's evidence, no surer than the held-out pieces allow."""

from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.experiment.resampling import DEPENDENCE

_SHARPNESS = np.geomspace(0.2, 20, 12)
"""Of a model with some skill, on evidence whose spread is 1. Each is as likely as the others."""


@dataclass(frozen=True)
class Calibration:
    """Probabilities are the softmax of the evidence over the `temperature`, mixed with even odds.

    First as much of those is mixed in as keeps the highest under the `ceiling`, and then the share
    that is the `doubt` that the model has any skill.
    """

    temperature: float
    doubt: float = 0.0
    ceiling: float = 1.0

    def probabilities(self, evidence: Floats) -> Floats:
        shares, even = _softmax(evidence / self.temperature), 1 / evidence.shape[-1]
        highest = shares.max(axis=-1, keepdims=True)
        kept = np.minimum((self.ceiling - even) / np.maximum(highest - even, 1e-9), 1)
        return np.asarray(even + (1 - self.doubt) * kept * (shares - even))


def calibrate(evidence: Floats, styles: Ints, size: float) -> Calibration:
    """From held-out pieces that are worth `size` independent ones. Every style weighs the same."""
    weights = 1 / np.bincount(styles)[styles] / evidence.shape[1]
    centred = evidence - evidence.mean(axis=1, keepdims=True)
    centred /= max(float(centred.std()), 1e-9)
    own = np.array([_softmax(one * centred)[np.arange(len(styles)), styles] for one in _SHARPNESS])
    gains = size / DEPENDENCE * np.log(own.clip(1e-9) * evidence.shape[1]) @ weights
    doubt = 1 / (1 + np.exp(gains.clip(max=50)).mean())
    # By Laplace's rule, n pieces that are all right are still no proof of certainty.
    return Calibration(_temperature(evidence, styles), float(doubt), (size + 1) / (size + 2))


def _temperature(evidence: Floats, styles: Ints) -> float:
    """The one of the highest likelihood, for targets that Laplace's rule keeps from certainty."""
    sizes, others = np.bincount(styles)[styles, None], evidence.shape[1] - 1
    doubt = 1 / (len(styles) + 2)
    targets = np.where(np.arange(others + 1) == styles[:, None], 1 - doubt, doubt / others)
    low, high = 1e-3, 1e3
    for _ in range(40):
        middle = (low * high) ** 0.5
        is_too_sure = ((_softmax(evidence / middle) - targets) / sizes * evidence).sum() > 0
        low, high = (middle, high) if is_too_sure else (low, middle)
    return float(low)


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
