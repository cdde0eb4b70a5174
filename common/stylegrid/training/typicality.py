"""How well a piece fits each style, measured against that style's own held-out pieces.

These are conformal p-values. If a new piece of a style is drawn like the training ones, its
typicality is at most t with a chance of at most about t: the fits behind them differ by a fold.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.training.calibration import Calibration

MISFIT_SHARE = 0.065
"""Of held-out pieces, up to this share fit no style."""


@dataclass(frozen=True, eq=False)
class Standard:
    """The `evidence` that held-out pieces got, with their `styles` and `groups` as numbers."""

    calibration: Calibration
    evidence: Floats
    styles: Ints
    groups: Ints

    def typicality(self, evidence: Floats) -> Floats:
        """For each style. The piece counts among the style's own, so it is never 0."""
        return np.array([rank(own, one) for own, one in zip(self._own, evidence, strict=True)])

    def fits_none(self, evidence: Floats) -> bool:
        # One bar for all styles, since a small style has too few pieces to set its own.
        return bool(rank(self._best, evidence.max()) <= MISFIT_SHARE)

    @cached_property
    def of_groups(self) -> Standard:
        """With the mean evidence of each group, or of its part in each style."""
        keys, members = np.unique([self.styles, self.groups], axis=1, return_inverse=True)
        sums = np.zeros((keys.shape[1], self.evidence.shape[1]))
        np.add.at(sums, members, self.evidence)
        return Standard(self.calibration, sums / np.bincount(members)[:, None], *keys)

    @cached_property
    def _own(self) -> list[Floats]:
        return [np.sort(own[self.styles == style]) for style, own in enumerate(self.evidence.T)]

    @cached_property
    def _best(self) -> Floats:
        return np.sort(self.evidence.max(axis=1))


def rank(ordered: Floats, values: Floats | float) -> Floats:
    """The share of the `ordered` values, and of each value itself, that are no greater than it."""
    return np.asarray((ordered.searchsorted(values + 1e-9, "right") + 1) / (len(ordered) + 1))
