"""How well each descriptor tells styles apart on its own."""

from itertools import combinations

import numpy as np

from stylegrid.arrays import Floats, Ints

CONSTANT = 1e-9
"""A descriptor whose values span no more than this is constant."""


def separability(values: Floats, styles: Ints) -> Floats:
    """For each column, |mean_a - mean_b| / sqrt(var_a / n_a + var_b / n_b), averaged over pairs.

    Rows are segments, with their style numbers in `styles`, and variances are the sample's. A
    constant column gets 0, and one that is constant in each style but differs between them, inf.
    """
    summaries = []
    for style in np.unique(styles):
        own = values[styles == style]
        low, high = own.min(axis=0), own.max(axis=0)
        variance = own.var(axis=0, ddof=min(1, len(own) - 1)) * (high - low > CONSTANT)
        summaries.append((own.mean(axis=0), variance / len(own)))
    total = np.zeros(values.shape[1])
    pairs = list(combinations(summaries, 2))
    for (mean_a, error_a), (mean_b, error_b) in pairs:
        gap, error = np.abs(mean_a - mean_b), np.sqrt(error_a + error_b)
        total += np.divide(gap, error, out=np.where(gap > CONSTANT, np.inf, 0), where=error > 0)
    return total / max(len(pairs), 1)


def best_first(scores: Floats) -> Ints:
    """Column numbers from the most separable to the least; the earlier column wins a tie."""
    return np.argsort(-scores.round(9), kind="stable")
