"""A ridge for each view of the music, weighed by what each scores on music that it has not seen.

A view learns from the pieces that have what it needs. For each *basis*, a set of needs, there are
weights of the views that need no more, so a piece is judged without what it lacks.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import nnls

from stylegrid.arrays import Bools, Floats, Ints, slices
from stylegrid.classifiers.classifier import Arrays, Classifier, Fitted, Saved, check_parameters
from stylegrid.classifiers.held_out_ridge import Problem, solve_exactly, solve_on_landmarks
from stylegrid.classifiers.training import Training
from stylegrid.classifiers.views import Kernel, View, views_of
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.registry import needs_met
from stylegrid.descriptors.table import Columns, FeatureTable
from stylegrid.errors import InputError

MOST_EXACT, MOST_LANDMARKS = 4000, 2000
"""With more rows than the first, the kernels sit on a seeded sample. All are fitted."""

_MOST_LIKENESSES, _ROWS_AT_ONCE = 150_000_000, 1000
_LEAST_REMOTENESS = 0.1
_SMALL_STYLES = 0.3
"""The scores of a small style lie nearer to 0. They are divided by this power of its size."""
_EVEN_WEIGHTS = 0.3
"""The weights are drawn towards each other as if by so many units."""

_log = logging.getLogger(__name__)


class Rows(NamedTuple):
    """Training rows that need not be in memory: `describe` gives some columns of some of them."""

    columns: Columns
    describe: Callable[[Ints, Columns], FeatureTable]
    meets: Mapping[Need, Bools]
    styles: Ints
    groups: Ints
    sources: Ints | None
    seed: int


@dataclass(frozen=True, eq=False)
class _Ridge:
    view: View
    kernel: Kernel
    weights: Any
    bias: Floats

    def scores(self, table: FeatureTable) -> Floats:
        rows = self.view.rows_of(table)
        return (self.kernel.scores(rows, self.weights) + self.bias) * self.trust(rows)[:, None]

    def trust(self, rows: Any) -> Floats:
        return _trust(self.kernel.remoteness(rows))


def _trust(remoteness: Floats) -> Floats:
    """A score that an odd piece gets says less of it than the same score would of a usual one."""
    return np.asarray(remoteness.clip(_LEAST_REMOTENESS) ** -0.5)


@dataclass(frozen=True, eq=False)
class BlendFit(Fitted):
    """`blends` has a row of weights of the `ridges` for each of the `bases`."""

    form = "blend"

    columns: Columns
    ridges: Mapping[int, _Ridge]
    blends: Floats
    needs: tuple[frozenset[Need], ...]

    @property
    def bases(self) -> tuple[frozenset[Need], ...]:
        return self.needs

    def shares(self, basis: int) -> dict[str, float]:
        views = (ridge.view.words for ridge in self.ridges.values())
        return dict(zip(views, self.blends[basis].tolist(), strict=True))

    def scores(self, table: FeatureTable) -> Floats:
        blends = self.blends[self.basis_of(table)].T
        scores = np.zeros((len(table), len(next(iter(self.ridges.values())).bias)))
        for ridge, weights in zip(self.ridges.values(), blends, strict=True):
            if weights.any():
                scores += weights[:, None] * ridge.scores(table)
        return scores

    def usual(self) -> Floats:
        usual = np.zeros(self.columns.size)
        for ridge in self.ridges.values():
            usual[ridge.view.places] = ridge.kernel.centre
        return usual

    def contributions(self, table: FeatureTable, contrast: Floats) -> Floats:
        blends, found = self.blends[self.basis_of(table)].T, np.zeros(self.columns.size)
        for ridge, weights in zip(self.ridges.values(), blends, strict=True):
            rows = ridge.view.rows_of(table)
            shares = weights * ridge.trust(rows) / len(table)
            own = ridge.kernel.contributions(rows, ridge.weights @ contrast, shares)
            found[ridge.view.places] += own
        return found

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"views": np.array([*self.ridges]), "blends": self.blends}
        arrays["bases"] = np.array([[need in basis for need in Need] for basis in self.needs])
        for number, ridge in self.ridges.items():
            own = ridge.kernel.to_arrays() | {"weights": ridge.weights, "bias": ridge.bias}
            arrays |= {f"view{number}_{name}": array for name, array in own.items()}
        return arrays


class _HeldOut(NamedTuple):
    """One view's scores of its `rows`: for each fold the tested ones', and the others' within."""

    rows: Ints
    tested: list[Floats]
    inner: Callable[[int], Floats]


@dataclass(frozen=True)
class Blend(Classifier):
    """`alpha` is the penalty of each ridge."""

    about = "a blend of ridge regressions, each on one view of the music, weighed by held-out error"
    cost = 3000
    memory = (3, 700_000_000)
    takes_sparse = has_graded_scores = blends = True

    alpha: float = 0.05

    def __post_init__(self) -> None:
        check_parameters(alpha=self.alpha)

    def fit(self, training: Training) -> BlendFit:
        return self.fit_and_test(rows_of(training), np.zeros((0, len(training.table)), np.bool_))[0]

    def fit_and_test(self, rows: Rows, withheld: Bools) -> tuple[BlendFit, Floats]:
        """With the scores that each fold's own fit and weights give the rows that it withholds.

        They are by basis, then in the order of `withheld.nonzero()`. A row that lacks a basis has
        NaN there.
        """
        # The last fold is the fit itself.
        withheld = np.vstack([withheld, np.zeros(len(rows.styles), np.bool_)])
        problem = Problem(rows.styles, _units(rows), withheld, self.alpha)
        views = dict(enumerate(views_of(rows.columns)))
        having = _bases(rows, [view.needs for view in views.values()])
        ridges, held_out = {}, {}
        for number, view in views.items():
            if view.needs in having:
                own = np.flatnonzero(having[view.needs])
                if len(own) > MOST_EXACT and len(withheld) > 1:
                    _log.info(f"learning {view.words} ({number + 1} of {len(views)})")
                ridges[number], held_out[number] = _fit_view(view, rows, own, problem)

        blends = np.zeros((len(having), len(ridges)))
        scores = np.full((len(having), *(withheld.sum(), rows.styles.max() + 1)), np.nan)
        for (basis, has), blend, tests in zip(having.items(), blends, scores, strict=True):
            used = np.array([ridge.view.needs <= basis for ridge in ridges.values()])
            found = [one for one, is_used in zip(held_out.values(), used, strict=True) if is_used]
            tested = []
            for fold, out in enumerate(withheld):
                trains = has & ~out
                inner = [one.inner(fold)[trains[one.rows]] for one in found]
                blend[used] = _weights(inner, rows.styles[trains], problem.units[trains])
                own_scores = [one.tested[fold][has[one.rows[out[one.rows]]]] for one in found]
                tested.append(np.tensordot(blend[used], own_scores, 1))
            tests[has[withheld.nonzero()[1]]] = np.vstack(tested)
        return BlendFit(rows.columns, ridges, blends, tuple(having)), scores

    def load(self, saved: Saved) -> BlendFit:
        views, ridges = views_of(saved.columns), {}
        for number in saved.array("views", np.int64, None).tolist():
            view, prefix = views[number], f"view{number}_"
            kernel, count = view.kernel.load(saved, prefix, view.columns.size)
            weights = saved.array(f"{prefix}weights", np.float32, count, saved.styles)
            bias = saved.array(f"{prefix}bias", np.float64, saved.styles)
            ridges[number] = _Ridge(view, kernel, weights, bias)
        flags = saved.array("bases", np.bool_, None, None)
        bases = tuple(frozenset(np.array([*Need])[np.flatnonzero(row)]) for row in flags)
        blends = saved.array("blends", np.float64, len(bases), len(ridges))
        return BlendFit(saved.columns, ridges, blends, bases)


def rows_of(training: Training) -> Rows:
    table, sizes, sources = training.table, training.sizes, training.file_sources
    return Rows(
        table.columns,
        lambda rows, columns: table.take(rows).select(columns),
        needs_met(table),
        training.row_styles,
        training.file_groups.repeat(sizes),
        None if sources is None else sources.repeat(sizes),
        training.seed,
    )


def _units(rows: Rows) -> Ints:
    """Sources, if each style has two, with a group in the source of its first row. Else groups."""
    _, firsts, groups = np.unique(rows.groups, return_index=True, return_inverse=True)
    if rows.sources is not None:
        sources = rows.sources[firsts][groups]
        if _units_by_style(rows.styles, sources).min() > 1:
            return sources
    return groups


def _units_by_style(styles: Ints, units: Ints, least: int = 0) -> Ints:
    return np.bincount(np.unique([styles, units], axis=1)[0], minlength=least)


def _bases(rows: Rows, wanted: list[frozenset[Need]]) -> dict[frozenset[Need], Bools]:
    """Those that have a view, smaller ones first, with the rows that meet each.

    What a style's pieces lack would give that style away, so each must have two groups with it.
    """
    needs = [need for need in Need if any(need in own for own in wanted)]
    enough, bases = _units_by_style(rows.styles, rows.groups).clip(max=2), {}
    for size in range(len(needs) + 1):
        for basis in map(frozenset, combinations(needs, size)):
            has = np.all([rows.meets[need] for need in (Need.MELODY, *basis)], axis=0)
            found = _units_by_style(rows.styles[has], rows.groups[has], len(enough))
            if (found >= enough).all() and any(own <= basis for own in wanted):
                bases[basis] = has
    if not bases:
        raise InputError(f"some styles have too few pieces with {needs[-1].value}")
    return bases


def _fit_view(view: View, rows: Rows, own: Ints, whole: Problem) -> tuple[_Ridge, _HeldOut]:
    problem = Problem(whole.styles[own], whole.units[own], whole.withheld[:, own], whole.alpha)

    def matrix(at: Ints) -> Any:
        table = rows.describe(at, view.columns)
        return table.dense if table.sparse is None else table.sparse

    if len(own) <= MOST_EXACT:
        kernel = view.kernel.of(values := matrix(own), view.columns)
        remoteness = kernel.remoteness(values, len(own))
        solution = solve_exactly(kernel.likeness(), problem)
    else:
        count, chances = min(MOST_LANDMARKS, _MOST_LIKENESSES // len(own)), 1 / problem.penalties
        random = np.random.default_rng(rows.seed)
        landmarks = matrix(np.sort(random.choice(own, count, False, chances / chances.sum())))
        kernel = view.kernel.of(landmarks, view.columns)
        likeness = np.empty((len(own), count), np.float32)
        remoteness, selves = np.empty((2, len(own)))
        for part in slices(len(own), _ROWS_AT_ONCE):
            values = matrix(own[part])
            likeness[part], remoteness[part] = kernel.likeness(values), kernel.remoteness(values)
            selves[part] = kernel.own_likeness(values)
        solution = solve_on_landmarks(likeness, selves, kernel.likeness(), problem, rows.seed)

    trust, evened, tested = _trust(remoteness)[:, None], [], []
    for out, inner, scores in zip(problem.withheld, solution.inner, solution.tested, strict=True):
        lean, stretch = _evening(inner[~out], problem, ~out)
        evened.append((lean, stretch))
        tested.append((scores - lean) * stretch * trust[out])
    weights = (kernel.weights(solution.duals) * stretch).astype(np.float32)
    ridge = _Ridge(view, kernel.for_scoring(), weights, (solution.bias - lean) * stretch)
    inners = solution.inner
    return ridge, _HeldOut(
        own, tested, lambda at: (inners[at] - evened[at][0]) * evened[at][1] * trust
    )


def _evening(inner: Any, problem: Problem, trains: Bools) -> tuple[Floats, Floats]:
    """How far new music leans to each style, and what puts the styles' scores on one scale."""
    styles, units = problem.styles[trains], len(np.unique(problem.units[trains])) or 1
    sizes = np.bincount(styles, minlength=inner.shape[1])
    # Leaving a unit out tips its own scores the other way, which new music's are not.
    lean = _importance(styles) @ inner * (1 - 1 / units)
    return lean, (sizes.clip(1) / sizes.clip(1).mean()) ** -_SMALL_STYLES


def _importance(styles: Ints) -> Floats:
    """Of each row, where all add up to 1 and every style weighs the same."""
    sizes = np.bincount(styles)
    return np.asarray(1 / sizes[styles] / (np.count_nonzero(sizes) or 1))


def _weights(scores: list[Floats], styles: Ints, units: Ints) -> Floats:
    """Those of the least squared error that are not negative, scaled to add up to 1."""
    count, roots = len(scores), np.sqrt(_importance(styles))[:, None]
    flat = np.array([(own * roots).ravel() for own in scores])
    targets = np.eye(scores[0].shape[1])[styles]
    targets -= _importance(styles) @ targets
    prior = _EVEN_WEIGHTS / max(len(np.unique(units)), 1)
    lower = np.linalg.cholesky(flat @ flat.T + prior * np.eye(count))
    weights = nnls(
        lower.T, np.linalg.solve(lower, flat @ (targets * roots).ravel() + prior / count)
    )[0]
    return np.asarray(weights / weights.sum()) if weights.any() else np.full(count, 1 / count)
