"""Ridge regression onto the styles that also gives what it would score without some of its rows.

A unit is what is held out together: a group or a source. Every style weighs the same in the fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, Singles
from stylegrid.classifiers.matrices import SolvedSystem

_INNER_FOLDS, _ROWS_AT_ONCE = 5, 2000


class Problem(NamedTuple):
    """`withheld` has a row for each fold, with the rows that it does not train on."""

    styles: Ints
    units: Ints
    withheld: Bools
    alpha: float

    @property
    def targets(self) -> Floats:
        count = self.styles.max() + 1
        return np.asarray(np.eye(count)[self.styles] - 1 / count)

    @property
    def penalties(self) -> Floats:
        sizes = np.bincount(self.styles)
        return np.asarray(self.alpha * (sizes / sizes.mean())[self.styles])


class Solution(NamedTuple):
    """The scores are `likeness @ duals + bias`.

    For each fold, `tested` has the scores of the rows that it withholds. `inner` has a score for
    each row that it trains on, from a fit without that row's unit either.
    """

    duals: Floats
    bias: Floats
    tested: list[Floats]
    inner: list[Singles]


def solve_exactly(likeness: Floats, problem: Problem) -> Solution:
    """From each row's likeness to each other. One inverse serves all, with rows taken out of it."""
    likeness += 1
    likeness[np.diag_indices(len(likeness))] += problem.penalties
    targets = problem.targets
    system = SolvedSystem(likeness, targets, problem.units)
    solution = Solution(system.duals, system.duals.sum(axis=0), [], [])
    for withheld in problem.withheld:
        scores = targets - system.without(withheld)[1]
        solution.tested.append(scores[withheld])
        solution.inner.append(scores.astype(np.float32))
    return solution


def solve_on_landmarks(
    likeness: Singles, own: Floats, among: Floats, problem: Problem, seed: int
) -> Solution:
    """From each row's likeness to some landmarks and its `own`, and theirs `among` themselves.

    With so many rows, a few inner folds of all of them serve every fold.
    """
    targets, count = problem.targets, len(among)
    # Equal landmarks would leave the system singular.
    among, every_row = among + 1e-3 * np.eye(count), np.ones(len(targets), np.bool_)

    def blocks(rows: Bools) -> Iterator[tuple[Ints, Floats]]:
        for at in np.array_split(np.flatnonzero(rows), 1 + rows.sum() // _ROWS_AT_ONCE):
            yield at, np.hstack([likeness[at], np.ones((len(at), 1))])

    def equations(rows: Bools) -> Floats:
        """The system, with the right-hand sides as its last columns."""
        sums = np.zeros((count + 1 + targets.shape[1],) * 2)
        for at, block in blocks(rows):
            both = np.hstack([block, targets[at]]) * roots[at]
            sums += both.T @ both
        return sums[: count + 1]

    def solved(sums: Floats) -> Floats:
        return np.asarray(np.linalg.solve(sums[:, : len(sums)], sums[:, len(sums) :]))

    def tested(rows: Bools) -> Floats:
        duals = solved(whole - equations(rows))
        return np.vstack([block @ duals for _, block in blocks(rows)])

    # What the landmarks miss of a row is noise to them, so such a row counts for less (FITC).
    whitening, missed = np.linalg.inv(np.linalg.cholesky(among)).T, own.copy()
    for at, block in blocks(every_row):
        missed[at] -= ((block[:, :-1] @ whitening) ** 2).sum(axis=1)
    roots = (problem.penalties + missed.clip(0))[:, None] ** -0.5
    whole = equations(every_row)
    whole[:count, :count] += among
    whole[count, count] += 1
    # Each style's units are dealt out in turn.
    styles_of = np.zeros(problem.units.max() + 1, np.int64)
    styles_of[problem.units] = problem.styles
    order = np.lexsort((np.random.default_rng(seed).random(len(styles_of)), styles_of))
    folds, inner = (
        order.argsort()[problem.units] % _INNER_FOLDS,
        np.empty(targets.shape, np.float32),
    )
    for fold in np.unique(folds):
        inner[folds == fold] = tested(folds == fold)
    duals, withheld = solved(whole), problem.withheld
    scores = [tested(rows) if rows.any() else targets[:0] for rows in withheld]
    return Solution(duals[:-1], duals[-1], scores, [inner] * len(withheld))
