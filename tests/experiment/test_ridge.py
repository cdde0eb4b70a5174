from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge as Reference

from stylegrid.arrays import offsets_of
from stylegrid.classifiers import ridge
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.descriptors.table import unnamed_table


def folded(seed=0, columns=0):
    """A fold for each of 12 groups, of one to three files with one or two segments."""
    rng = np.random.default_rng(seed)
    groups = np.arange(12).repeat(rng.integers(1, 4, 12))
    sizes = rng.integers(1, 3, len(groups))
    counts = rng.random((sizes.sum(), 90)) * (
        rng.random((sizes.sum(), 90)) < np.geomspace(0.02, 1, 90)
    )
    held_out = np.arange(12)[:, None] == groups
    values = rng.normal(size=(sizes.sum(), columns))
    return FoldedData(
        replace(unnamed_table(values), codes=np.arange(90), sparse=csr_array(counts)),
        offsets_of(sizes),
        groups % 3,
        3,
        held_out,
        np.array([columns]),
        0,
        groups,
    )


def plain_scores(data, fold):
    """scikit-learn's ridge, refitted without each training group to find the lean."""
    styles, groups = data.row_styles, data.file_groups.repeat(data.sizes)
    trains = ~data.held_out[fold].repeat(data.sizes)
    dense = data.values - data.values[trains].mean(axis=0)
    dense *= np.sqrt(0.2 / max(dense.shape[1], 1)) / dense[trains].std(axis=0)
    rows = np.column_stack([data.table.sparse.toarray(), dense, np.full(len(styles), 10)])
    weights = (trains.sum() / 3 / np.bincount(styles[trains]))[styles]

    def scores(used):
        targets = np.eye(3)[styles[used]] - 1 / 3
        fitted = Reference(0.03, fit_intercept=False).fit(rows[used], targets, weights[used])
        return rows[:, :-1] @ fitted.coef_.T[:-1]

    apart = np.zeros((len(styles), 3))
    for group in set(groups[trains]):
        apart[groups == group] = scores(trains & (groups != group))[groups == group]
    return scores(trains)[~trains] - np.average(apart[trains], 0, weights[trains])


@pytest.mark.parametrize("columns", [0, 3])
def test_the_scores_equal_those_of_refitting(columns):
    data = folded(columns=columns)
    expected = np.concatenate([plain_scores(data, fold) for fold in range(12)])
    np.testing.assert_allclose(ridge.Ridge().score_folds(data)[0], expected, atol=1e-8)


def test_borrowed_cores_and_small_parts_change_no_score(monkeypatch):
    expected = ridge.Ridge().score_folds(folded())
    monkeypatch.setattr("stylegrid.processes.cores_at_hand", lambda: 3)
    monkeypatch.setattr("stylegrid.classifiers.matrices._WORTH_THREADS", 0)
    for name in ("_ROWS_AT_ONCE", "_COLUMNS_AT_ONCE", "_VALUES_IN_CACHE"):
        monkeypatch.setattr(f"stylegrid.classifiers.row_products.{name}", 7)
    np.testing.assert_allclose(ridge.Ridge().score_folds(folded()), expected, atol=1e-10)


def test_rounded_weights_of_styles_change_the_scores_little(monkeypatch):
    exact = ridge.Ridge().score_folds(folded())
    monkeypatch.setattr(ridge, "MOST_PRECISE", 0)
    assert 0 < abs(ridge.Ridge().score_folds(folded()) - exact).max() < 0.005


@pytest.mark.parametrize("solved_outright", [0, 200, 10**6])
def test_conjugate_gradients_learn_the_same_weights(monkeypatch, solved_outright):
    monkeypatch.setattr(ridge, "_MOST_MAIN", solved_outright)
    exact = ridge.Ridge().fit(folded(columns=2).training(0)[0])
    monkeypatch.setattr(ridge, "MOST_SOLVED", 0)
    stepped = ridge.Ridge().fit(folded(columns=2).training(0)[0])
    np.testing.assert_allclose(stepped.pattern_weights, exact.pattern_weights, atol=1e-3)
    np.testing.assert_allclose(stepped.weights, exact.weights, atol=1e-3)


@pytest.mark.parametrize("most", [0, 3000])
def test_a_held_out_piece_changes_nothing_that_is_learned(most, monkeypatch):
    monkeypatch.setattr(ridge, "MOST_SOLVED", most)
    data = folded(columns=2)
    tested = data.held_out[0].repeat(data.sizes)[:, None]
    # Other values, another style, and a pattern that no other piece has.
    counts = np.hstack([data.table.sparse.toarray() + 9 * tested, tested])
    other = replace(
        data,
        table=replace(
            data.table,
            dense=data.values + 50 * tested,
            codes=np.arange(91),
            sparse=csr_array(counts),
        ),
        file_styles=data.file_styles + data.held_out[0],
    )
    first, second = (ridge.Ridge().fit(one.training(0)[0]).to_arrays() for one in (data, other))
    assert not second["pattern_weights"][-1].any()
    for name, learned in first.items():
        np.testing.assert_allclose(learned, second[name][: len(learned)], atol=1e-9)
