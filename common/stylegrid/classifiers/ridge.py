"""Linear ridge regression onto the styles, for many more columns than segments.

It is solved in the dual, from the products of the rows. Those of sparse patterns depend on no other
row, so one inverse serves all the folds whose styles weigh the same: a fold's own is that inverse
with its held-out rows taken out, which is exact.

With so many columns the fit is nearly perfect, so weighing the styles does little, and new music
leans to the style with most pieces. Each fold therefore holds out its own training groups, and in
place of the intercept takes what centres their scores. Their scores are taken without the
intercept, which follows the styles' sizes, and so would count the missing group against its style.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.classifier import (
    Arrays,
    Classifier,
    Fitted,
    Saved,
    check_parameters,
    highest,
)
from stylegrid.classifiers.folded_data import FoldedData, single_fold
from stylegrid.classifiers.matrices import by_size, inverted, row_products
from stylegrid.classifiers.training import Scaling, Training
from stylegrid.descriptors.table import FeatureTable

MOST_SOLVED, MOST_SOLVED_DENSE = 11_000, 500
"""Training rows. With more, conjugate gradients take the place of an inverse."""
MOST_PRECISE, _STEPS_IN_AN_OCTAVE = 3000, 4
"""With more, products are in single precision, and folds share rounded weights of styles."""

BESIDE_PATTERNS = 0.2
"""The variance of all descriptors together, about that of a row of patterns."""
_CONSTANT = 100.0
"""In every product of two rows: so large that the intercept is as good as free."""
_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class RidgeFit(Fitted):
    """The scores are `(values - centre) * scale @ weights + patterns @ pattern_weights + bias`."""

    form = "linear"

    centre: Floats
    scale: Floats
    weights: Floats
    pattern_weights: Floats
    bias: Floats
    pattern_means: Floats

    def scores(self, table: FeatureTable) -> Floats:
        scores: Floats = (table.dense - self.centre) * self.scale @ self.weights + self.bias
        return scores if table.sparse is None else scores + table.sparse @ self.pattern_weights

    def usual(self) -> Floats:
        return np.append(self.centre, self.pattern_means)

    def contributions(self, table: FeatureTable, contrast: Floats) -> Floats:
        slopes = np.concatenate([self.scale[:, None] * self.weights, self.pattern_weights])
        return (table.means() - self.usual()) * (slopes @ contrast)

    def to_arrays(self) -> Arrays:
        return dict(vars(self))


@dataclass(frozen=True)
class Ridge(Classifier):
    """`alpha` is the penalty."""

    about = "linear ridge regression, a weighted sum of the descriptors"
    revision = "2"
    takes_sparse = has_graded_scores = shares_folds = True

    alpha: float = 0.03

    def __post_init__(self) -> None:
        check_parameters(alpha=self.alpha)

    def fit(self, training: Training) -> RidgeFit:
        table = training.table
        problem = _Problem(single_fold(training), len(table.keys), self.alpha)
        _, dense, duals, bias = next(problem.solutions())
        of_patterns = duals[:0] if table.sparse is None else table.sparse.T @ duals
        means = table.means()[len(table.keys) :]
        return RidgeFit(*problem.scaling(0), dense.T @ duals, of_patterns, bias, means)

    def load(self, saved: Saved) -> RidgeFit:
        (dense, sparse), styles = map(len, saved.columns), saved.styles
        shapes = [(dense,), (dense,), (dense, styles), (sparse, styles), (styles,), (sparse,)]
        names = zip(fields(RidgeFit), shapes, strict=True)
        return RidgeFit(*(saved.array(one.name, np.float64, *shape) for one, shape in names))

    def predict_folds(self, data: FoldedData) -> Ints:
        return highest(self.score_folds(data))

    def score_folds(self, data: FoldedData) -> Floats:
        scores = np.full((*data.blank_predictions().shape, data.style_count), -np.inf)
        for model, columns in enumerate(data.descriptor_counts):
            problem = _Problem(data, columns, self.alpha)
            for fold, dense, duals, bias in problem.solutions():
                place = slice(*data.fold_offsets[fold : fold + 2])
                scores[model, place] = problem.products(data.tested[place], dense, duals) + bias
        return scores


class _Problem:
    """The product of two rows is that of their patterns, and of their `dense`, plus _CONSTANT."""

    def __init__(self, data: FoldedData, columns: int, alpha: float) -> None:
        self.data, self.columns, self.alpha = data, columns, alpha
        self.patterns = data.table.sparse
        groups = np.arange(len(data.sizes)) if data.file_groups is None else data.file_groups
        self.groups = groups.repeat(data.sizes)
        self.most_solved = MOST_SOLVED_DENSE if self.patterns is None else MOST_SOLVED

    def solutions(self) -> Iterator[tuple[int, Floats, Floats, Floats]]:
        """For each fold: its scaled descriptors, each row's dual weights, and each style's bias."""
        data, alike = self.data, defaultdict(list)
        for fold in range(len(data.held_out)):
            sizes = np.bincount(data.row_styles[self._training(fold)], minlength=data.style_count)
            shares, count = sizes * np.count_nonzero(sizes) / sizes.sum(), int(sizes.sum())
            is_small = count <= self.most_solved and len(data.values) <= 2 * self.most_solved
            if is_small and count > MOST_PRECISE:
                steps = np.log2(shares + (sizes == 0)) * _STEPS_IN_AN_OCTAVE
                shares = 2 ** (steps.round() / _STEPS_IN_AN_OCTAVE) * (sizes > 0)
            # Descriptors are standardised anew in each fold, so those folds share nothing.
            alike[tuple(shares.tolist()), is_small, fold if self.columns else 0].append(fold)
        for (rounded, is_small, _), folds in alike.items():
            present, penalties = (
                np.array(rounded) > 0,
                self.alpha * np.take(rounded, data.row_styles),
            )
            targets = (np.eye(data.style_count)[data.row_styles] - 1 / present.sum()) * present
            centre, scale = self.scaling(folds[0])
            dense = (data.values[:, : self.columns] - centre) * scale
            solve = self._solve_exactly if is_small else self._solve_by_steps
            for fold, (duals, rows, held_out) in zip(
                folds, solve(folds, dense, penalties, targets), strict=True
            ):
                bias = self._bias(fold, duals, rows, held_out)
                yield fold, dense, duals, np.where(present, bias, -np.inf)

    def scaling(self, fold: int) -> Scaling:
        if not self.columns:
            return Scaling(np.empty(0), np.empty(0))
        table = FeatureTable(self.data.table.keys, self.data.values).first(self.columns)
        training = replace(self.data, table=table).training(fold)[0]
        centre, scale = training.scaling(emphasised=True)
        variance = 1 if self.patterns is None else BESIDE_PATTERNS
        return Scaling(centre, scale * np.sqrt(variance / max(int(np.count_nonzero(scale)), 1)))

    def products(self, rows: Ints | slice, dense: Floats, duals: Floats) -> Floats:
        """The scores of some rows, before the bias."""
        scores: Floats = dense[rows] @ (dense.T @ duals)
        if (patterns := self.patterns) is None:
            return scores
        if "_gram" in vars(self):
            return scores + self._gram[rows] @ duals
        return np.asarray(scores + (patterns @ (patterns.T @ duals))[rows])

    def _training(self, fold: int) -> Bools:
        return np.asarray(~self.data.held_out[fold].repeat(self.data.sizes))

    @cached_property
    def _gram(self) -> Floats:
        is_large = self.patterns.shape[0] > MOST_PRECISE
        patterns = self.patterns.astype(np.float32) if is_large else self.patterns
        return row_products(patterns, patterns)

    def _bias(self, fold: int, duals: Floats, rows: Ints, scores: Floats) -> Floats:
        """Minus the mean over styles of the scores that these training rows got when held out."""
        styles, training = self.data.row_styles, self._training(fold)
        sizes = np.bincount(styles[rows], minlength=self.data.style_count)
        for style in np.flatnonzero(np.bincount(styles[training])):
            own = self.groups[training & (styles == style)]
            # Holding out a style's only group says nothing of new music. A perfect fit's
            # intercept is only its lean, though.
            if own.min() == own.max() or not sizes[style]:
                is_perfect = self.patterns is not None or self.columns >= training.sum()
                return np.asarray(_CONSTANT * duals.sum(axis=0) * (not is_perfect))
        return -np.asarray((1 / sizes[styles[rows]] / np.count_nonzero(sizes)) @ scores)

    def _solve_exactly(
        self, folds: list[int], dense: Floats, penalties: Floats, targets: Floats
    ) -> Iterator[tuple[Floats, Ints, Floats]]:
        """For each fold: the duals, its training rows, and their `products` when held out."""
        rows = np.flatnonzero(~self.data.held_out[folds].all(axis=0).repeat(self.data.sizes))
        has_patterns = self.patterns is not None
        system = self._gram[np.ix_(rows, rows)] if has_patterns else np.zeros((len(rows),) * 2)
        system += _CONSTANT
        for first in range(0, len(rows), _AT_ONCE) if self.columns else ():
            system[first : first + _AT_ONCE] += (
                dense[rows[first : first + _AT_ONCE]] @ dense[rows].T
            )
        system[np.diag_indices(len(rows))] += penalties[rows]
        inverse = inverted(system)
        # The last column gives the change in the intercept when a group is held out.
        shared = inverse @ np.column_stack([targets[rows], np.ones(len(rows))])
        blocks = [(at, inverse[at[:, :, None], at[:, None]]) for at in by_size(self.groups[rows])]
        for fold in folds:
            trains = self._training(fold)[rows]
            out = np.flatnonzero(~trains)
            crossed = inverse[out]
            taken = np.linalg.solve(crossed[:, out], crossed)
            own = (shared - taken.T @ shared[out]) * trains[:, None]
            own, pull = own[:, :-1], own[:, -1]
            held_out = targets[rows] - _CONSTANT * own.sum(axis=0)
            for members, block in blocks:
                kept = trains[members[:, 0]]
                at = members[kept]
                update = crossed.T[at] @ taken.T[at].swapaxes(1, 2)
                errors = np.linalg.solve(block[kept] - update, own[at])
                held_out[at] += _CONSTANT * pull[at][:, None] @ errors - errors
            duals = np.zeros_like(targets)
            duals[rows] = own
            yield duals, rows[trains], held_out[trains]

    def _solve_by_steps(
        self, folds: list[int], dense: Floats, penalties: Floats, targets: Floats
    ) -> Iterator[tuple[Floats, Ints, Floats]]:
        """The same, but only every fifth group of each style is held out, and all at once."""
        from scipy.sparse.linalg import LinearOperator, cg

        def solve(trains: Bools) -> Floats:
            def times(duals: Floats) -> Floats:
                scores = self.products(slice(None), dense, duals) + _CONSTANT * duals.sum()
                return np.asarray((scores + penalties * duals) * trains)

            system = LinearOperator((len(trains),) * 2, times, dtype=np.float64)
            duals = [cg(system, column * trains, rtol=1e-5)[0] for column in targets.T[1:]]
            # The targets of a row add up to 0, and so do its duals.
            return np.column_stack([-np.sum(duals, axis=0), *duals])

        for fold in folds:
            trains, styles = self._training(fold), self.data.row_styles
            fifths = [
                np.unique(self.groups[trains & (styles == one)])[1::5] for one in np.unique(styles)
            ]
            probed = trains & np.isin(self.groups, np.concatenate(fifths))
            rows = np.flatnonzero(probed)
            yield solve(trains), rows, self.products(rows, dense, solve(trains & ~probed))
