"""The scores that other studies publish, in which each piece counts once, with 95% intervals."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.experiment.resampling import DEPENDENCE, Interval, interval
from stylegrid.experiment.study import numbered


class Estimate(TypedDict):
    value: float
    interval: Interval


class PieceScores(TypedDict):
    """`recall` has the styles that some piece is labelled with."""

    pieces: int
    accuracy: Estimate
    balanced_accuracy: Estimate
    macro_f1: Estimate
    recall: dict[str, Estimate]


def piece_scores(
    styles: Sequence[str],
    labels: Sequence[str],
    groups: Sequence[str],
    given: Floats,
    is_cross_validated: bool = False,
) -> PieceScores:
    """`given` is pieces by `styles`: how often each piece was given each, in rows that sum to 1.

    The pieces of a group are taken to be right or wrong together.

    >>> from stylegrid.experiment.piece_scores import np, piece_scores
    >>> scores = piece_scores("ab", "aaab", "1234", np.eye(2)[[0, 0, 1, 1]])
    >>> scores["accuracy"]["value"], round(scores["macro_f1"]["value"], 2)
    (0.75, 0.73)
    """
    true = np.array(list(labels))[:, None] == np.array(list(styles))
    right, places = true * given, numbered(groups)

    def mean_ratio(parts: Floats, wholes: Floats) -> Estimate:
        """The mean over the columns of their sums' ratios, with its variance by linearisation."""
        totals = wholes.sum(axis=0)
        parts, wholes = (one[:, totals > 0] / totals[totals > 0] for one in (parts, wholes))
        ratios = parts.sum(axis=0)
        moves = np.bincount(places, (parts - ratios * wholes).mean(axis=1))
        size = 1 / float((np.bincount(places, wholes.mean(axis=1)) ** 2).sum())
        variance = float(moves @ moves) * size / max(size - 1, 1)
        value = min(float(ratios.mean()), 1.0)
        bounds = interval(value, variance / (1 if is_cross_validated else DEPENDENCE), size)
        return {"value": value, "interval": bounds}

    return {
        "pieces": len(labels),
        "accuracy": mean_ratio(right.sum(axis=1)[:, None], np.ones((len(labels), 1))),
        "balanced_accuracy": mean_ratio(right, true * 1.0),
        "macro_f1": mean_ratio(2 * right, true + given),
        "recall": {
            style: mean_ratio(right[:, [at]], true[:, [at]] * 1.0)
            for at, style in enumerate(styles)
            if true[:, at].any()
        },
    }
