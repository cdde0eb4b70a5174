"""Linear algebra that the ridges share."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
lazy from scipy.linalg import cho_factor, lapack, solve_triangular
lazy from threadpoolctl import threadpool_limits

from stylegrid.arrays import Bools, Floats, Ints, slices
lazy from stylegrid.processes import cores_at_hand

_TOLERANCE, _MOST_STEPS = 1e-3, 1000
_WORTH_THREADS = 2000


class SolvedSystem:
    """A ridge's equations, with one inverse from which any of their rows can be taken out.

    `system` is overwritten, since it may be the largest array of the process. The rows of one of
    the `units` are held out together.
    """

    def __init__(self, system: Floats, targets: Floats, units: Ints) -> None:
        with _threads_for(len(system)):
            factor, _ = cho_factor(system.T, overwrite_a=True, check_finite=False)
            self._inverse = inverse = mirrored(lapack.dpotri(factor, overwrite_c=True)[0].T)
        self.duals: Floats = inverse @ targets
        order = units.argsort(kind="stable")
        sizes = np.bincount(units)[units[order]]
        members = (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))
        self._blocks = [(at, inverse[at[:, :, None], at[:, None]]) for at in members]

    def without(self, is_out: Bools) -> tuple[Floats, Floats]:
        """The duals without some rows, and each row's error when its own unit is out as well."""
        crossed = self._inverse[is_out]
        lower = np.linalg.cholesky(crossed[:, is_out])
        with _threads_for(4 * len(crossed)):
            taken, pull = (
                solve_triangular(lower, one, lower=True, check_finite=False) if len(one) else one
                for one in (crossed, self.duals[is_out])
            )
        duals = (self.duals - taken.T @ pull) * ~is_out[:, None]
        errors = np.empty_like(duals)
        for members, block in self._blocks:
            at, size = members[kept := ~is_out[members].all(axis=1)], members.shape[1]
            # A row that is out has only zeros left, and a 1 stands in for it.
            system = block[kept] + is_out[at, None] * np.eye(size)
            system -= (own := taken.T[at]) @ own.swapaxes(1, 2)
            errors[at] = np.linalg.solve(system, duals[at])
        errors[is_out] = np.linalg.solve(lower.T, pull)
        return duals, errors


def cores_for(rows: int) -> int:
    return cores_at_hand() if rows >= _WORTH_THREADS else 1


def _threads_for(rows: int) -> Any:
    """In double precision they move only the last digits, by far less than a TIE."""
    return threadpool_limits(cores) if (cores := cores_for(rows)) > 1 else nullcontext()


def mirrored(lower: Floats) -> Floats:
    """In place, with what is below the diagonal above it too."""
    for part in slices(len(lower), 256):
        lower[: part.start, part] = lower[part, : part.start].T
        lower[part, part] = np.tril(lower[part, part]) + np.tril(lower[part, part], -1).T
    return lower


def solve_by_steps(
    times: Callable[[Floats], Floats], main: Floats, rest: Floats, targets: Floats
) -> Floats:
    """Conjugate gradients, for a system that is about `main @ main.T` with `rest` on its diagonal.

    That part is solved outright at each step, which leaves several times fewer steps to take.
    """
    main = main / (roots := np.sqrt(rest)[:, None])
    inner = np.linalg.inv(main.T @ main + np.eye(main.shape[1]))

    def eased(errors: Floats) -> Floats:
        return np.asarray(((own := errors / roots) - main @ (inner @ (main.T @ own))) / roots)

    duals, errors, way = np.zeros_like(targets), targets.copy(), np.zeros_like(targets)
    size, enough = np.ones(targets.shape[1]), _TOLERANCE * np.linalg.norm(targets, axis=0)
    for _ in range(_MOST_STEPS):
        if not (going := np.linalg.norm(errors, axis=0) > enough).any():
            break
        pull, before = eased(errors), size
        size = np.where(going, (errors * pull).sum(axis=0), 1)
        way = (pull + way * (size / before)) * going
        moved = times(way)
        step = size / np.where(going, (way * moved).sum(axis=0), 1)
        duals += step * way
        errors -= step * moved
    return duals
