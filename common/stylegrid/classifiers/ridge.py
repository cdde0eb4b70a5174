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

from stylegrid.arrays import Bools, Floats, Ints, slices
from stylegrid.classifiers.classifier import (
    Arrays,
    Classifier,
    Fitted,
    Saved,
    check_parameters,
    highest,
)
from stylegrid.classifiers.folded_data import FoldedData, single_fold
from stylegrid.classifiers.matrices import SolvedSystem, solve_by_steps
from stylegrid.classifiers.training import Scaling, Training
from stylegrid.descriptors.table import FeatureTable
lazy from stylegrid.classifiers.row_products import row_products

MOST_SOLVED, MOST_SOLVED_DENSE = 11_000, 500
"""Training rows. With more, conjugate gradients take the place of an inverse."""
MOST_PRECISE, _STEPS_IN_AN_OCTAVE = 3000, 4
"""With more, products are in single precision, and folds share rounded weights of styles."""

BESIDE_PATTERNS = 0.2
"""The variance of all descriptors together, about that of a row of patterns."""
_CONSTANT = 100.0
"""In every product of two rows: so large that the intercept is as good as free."""
_AT_ONCE, _MOST_MAIN = 1000, 20_000_000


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

    def products(self, rows: Ints, dense: Floats, duals: Floats) -> Floats:
        """The scores of some rows, before the bias."""
        scores: Floats = dense[rows] @ (dense.T @ duals)
        if (patterns := self.patterns) is None:
            return scores
        if "_gram" in vars(self):
            return scores + self._gram[rows] @ duals
        return np.asarray(scores + patterns[rows] @ (patterns.T @ duals))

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
        system = np.full((len(rows),) * 2, _CONSTANT)
        for part in slices(len(rows), _AT_ONCE):
            if self.patterns is not None:
                system[part] += self._gram[rows[part]].take(rows, axis=1)
            if self.columns:
                system[part] += dense[rows[part]] @ dense[rows].T
        system[np.diag_indices(len(rows))] += penalties[rows]
        # The last column gives the change in the intercept when a group is held out.
        sides, groups = np.column_stack([targets[rows], np.ones(len(rows))]), self.groups[rows]
        solved = SolvedSystem(system, sides, groups)
        for fold in folds:
            trains = self._training(fold)[rows]
            own, errors = solved.without(~trains)
            own, pull, errors = own[:, :-1], own[:, -1:], errors[:, :-1]
            lost = np.column_stack([np.bincount(groups, one)[groups] for one in (pull * errors).T])
            held_out = targets[rows] - errors - _CONSTANT * (own.sum(axis=0) - lost)
            duals = np.zeros_like(targets)
            duals[rows] = own
            yield duals, rows[trains], held_out[trains]

    def _solve_by_steps(
        self, folds: list[int], dense: Floats, penalties: Floats, targets: Floats
    ) -> Iterator[tuple[Floats, Ints, Floats]]:
        """The same, but only every fifth group of each style is held out, and all at once."""

        def solve(trains: Bools) -> Floats:
            own, rest = dense[trains], penalties[trains]
            room = _MOST_MAIN // len(own)
            main = [np.full((len(own), 1), _CONSTANT**0.5), own[:, :room]]
            if (patterns := self.patterns) is not None:
                patterns = patterns[trains].astype(np.float32).tocsc()
                commonest = np.argsort(-np.diff(patterns.indptr), kind="stable")
                main.append(patterns[:, commonest[: min(room, _AT_ONCE)]].toarray())
                squares = np.bincount(patterns.indices, patterns.data**2, len(own))
                rest = rest + (squares - np.vecdot(main[-1], main[-1])).clip(0) / 2

            def times(duals: Floats) -> Floats:
                scores = own @ (own.T @ duals) + penalties[trains, None] * duals
                if patterns is not None:
                    scores += patterns @ (patterns.T @ duals.astype(np.float32))
                return np.asarray(scores + _CONSTANT * duals.sum(axis=0))

            duals = np.zeros_like(targets)
            duals[trains, 1:] = solve_by_steps(times, np.hstack(main), rest, targets[trains, 1:])
            # The targets of a row add up to 0, and so do its duals.
            duals[:, 0] = -duals.sum(axis=1)
            return duals

        for fold in folds:
            trains, styles = self._training(fold), self.data.row_styles
            fifths = [
                np.unique(self.groups[trains & (styles == one)])[1::5] for one in np.unique(styles)
            ]
            probed = trains & np.isin(self.groups, np.concatenate(fifths))
            rows = np.flatnonzero(probed)
            yield solve(trains), rows, self.products(rows, dense, solve(trains & ~probed))
