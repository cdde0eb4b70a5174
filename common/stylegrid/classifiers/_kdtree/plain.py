"""The same votes by SciPy's tree, for what the rounded search is slow at."""

import numpy as np
lazy from scipy.spatial import cKDTree

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.folded_data import TIE, FoldedData

_NEIGHBOURS_AT_ONCE, _WORTH_A_TREE = 2_000_000, 10


def plain_votes(data: FoldedData, fold: int, scale: Floats, k: int, rows: Ints) -> Floats:
    """Models by rows by styles, with ties settled as in `decision.vote`."""
    trains = ~data.held_out[fold].repeat(data.sizes)
    styles, k = data.row_styles[trains], min(k, int(trains.sum()))
    votes = np.empty((len(data.descriptor_counts), len(rows), data.style_count))
    is_unsettled = np.full(len(rows), len(rows) < _WORTH_A_TREE)
    if len(rows) >= _WORTH_A_TREE:
        values = (data.values - data.moments.centre[fold]) * scale
        for own, columns in zip(votes, data.descriptor_counts, strict=True):
            known, tests = values[trains, :columns], values[rows, :columns]
            is_unsettled |= _vote_by_tree(known, styles, tests, k, own)
    weights = scale**2 * (np.arange(len(scale)) < data.descriptor_counts[:, None])
    for at in np.flatnonzero(is_unsettled):
        gaps = data.values - data.values[rows[at]]
        for own, squares in zip(votes, weights @ np.square(gaps, out=gaps).T, strict=True):
            own[at] = _with_ties(squares[trains], styles, k, data.style_count)
    return votes


def _vote_by_tree(known: Floats, styles: Ints, tests: Floats, k: int, votes: Floats) -> Bools:
    """Fill in the `votes`, and say which tests have a tie for the last of them."""
    tree, step = cKDTree(known, 32, balanced_tree=False), 1 + _NEIGHBOURS_AT_ONCE // k
    are_tied = []
    for first in range(0, len(tests), step):
        distances, found = tree.query(tests[first : first + step], k + 1)
        own = votes[first : first + step]
        cells = np.arange(len(own))[:, None] * own.shape[1] + styles[found[:, :k]]
        own[:] = np.bincount(cells.ravel(), minlength=own.size).reshape(own.shape)
        last, following = distances[:, -2:].T ** 2
        are_tied.append(following <= last * (1 + 1e-12) + TIE)
    return np.concatenate(are_tied)


def _with_ties(squares: Floats, styles: Ints, k: int, style_count: int) -> Ints:
    last = np.partition(squares, k - 1)[k - 1]
    nearer = styles[squares < last - TIE]
    tied = np.sort(styles[abs(squares - last) <= TIE])[: k - len(nearer)]
    return np.bincount(np.append(nearer, tied), minlength=style_count)
