"""The same votes by SciPy's tree, for what the rounded search is slow at."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.folded_data import TIE, FoldedData

_NEIGHBOURS_AT_ONCE = 2_000_000


def plain_votes(data: FoldedData, fold: int, scale: Floats, k: int, rows: Ints) -> Floats:
    """Models by rows by styles, with ties settled as in `decision.vote`."""
    from scipy.spatial import cKDTree

    trains = ~data.held_out[fold].repeat(data.sizes)
    styles, k = data.row_styles[trains], min(k, int(trains.sum()))
    values = (data.values - data.moments.centre[fold]) * scale
    votes = np.empty((len(data.descriptor_counts), len(rows), data.style_count))
    for own, columns in zip(votes, data.descriptor_counts, strict=True):
        known = values[trains, :columns]
        tree, step = cKDTree(known, 32, balanced_tree=False), 1 + _NEIGHBOURS_AT_ONCE // k
        for first in range(0, len(rows), step):
            tests = values[rows[first : first + step], :columns]
            distances, found = tree.query(tests, k + 1)
            cells = np.arange(len(tests))[:, None] * data.style_count + styles[found[:, :k]]
            counts = np.bincount(cells.ravel(), minlength=len(tests) * data.style_count)
            own[first : first + step] = counts.reshape(len(tests), -1)
            last, following = distances[:, -2:].T ** 2
            for at in np.flatnonzero(following <= last * (1 + 1e-12) + TIE):
                squares = ((known - tests[at]) ** 2).sum(axis=1)
                own[first + at] = _with_ties(squares, styles, k, data.style_count)
    return votes


def _with_ties(squares: Floats, styles: Ints, k: int, style_count: int) -> Ints:
    last = np.partition(squares, k - 1)[k - 1]
    nearer = styles[squares < last - TIE]
    tied = np.sort(styles[abs(squares - last) <= TIE])[: k - len(nearer)]
    return np.bincount(np.append(nearer, tied), minlength=style_count)
