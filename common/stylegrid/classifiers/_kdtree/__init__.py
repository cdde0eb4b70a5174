"""The exact nearest-neighbour search, with its k-d tree and vector code."""

from dataclasses import replace

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers._kdtree.plain import plain_votes
from stylegrid.classifiers._kdtree.search import search_folds
from stylegrid.classifiers._kdtree.state import Search, Wanted, new_search
from stylegrid.classifiers.folded_data import FoldedData

_MOST_SORTING = 50_000
"""The search keeps each style's k nearest in order, which costs about k² for each style."""
_FEWEST_TO_MEND = 4000
"""Rows. With fewer, even a search that can skip nothing is quick."""


def winners(data: FoldedData, scales: Floats, k: int) -> Ints:
    """The style that wins among each tested row's `k` neighbours, by each fold's column scales."""
    if k**2 * data.style_count > _MOST_SORTING:
        return np.asarray(votes(data, scales, k).argmax(axis=2))
    if len(data.values) < _FEWEST_TO_MEND:
        return _search(data, scales, k, Wanted.WINNERS).predictions
    # No training value can lie further out than the root of their number, in deviations.
    reach = 4 * np.sqrt(len(data.values))
    is_spoilt = (data.ranges[1] * scales).max(axis=1) > 2 * reach
    if not is_spoilt.any():
        return _search(data, scales, k, Wanted.WINNERS).predictions
    predictions, folds = data.blank_predictions(), np.arange(len(scales))
    folds = folds.repeat(np.diff(data.fold_offsets))
    sound = replace(data, held_out=data.held_out[~is_spoilt])
    if len(sound.tested):
        found = _search(sound, scales[~is_spoilt], k, Wanted.WINNERS)
        predictions[:, ~is_spoilt[folds]] = found.predictions
    for fold in np.flatnonzero(is_spoilt).tolist():
        predictions[:, folds == fold] = _around_far_rows(data, fold, scales[fold], k, reach)
    return predictions


def votes(data: FoldedData, scales: Floats, k: int) -> Floats:
    if k**2 * data.style_count <= _MOST_SORTING:
        return _search(data, scales, k, Wanted.VOTES).scores
    by_fold = enumerate(np.split(data.tested, data.fold_offsets[1:-1]))
    return np.hstack([plain_votes(data, fold, scales[fold], k, rows) for fold, rows in by_fold])


def closeness(data: FoldedData, scales: Floats) -> Floats:
    """Minus the squared distance to each style's nearest training segment."""
    return _search(data, scales, 1, Wanted.DISTANCES).scores


def _around_far_rows(data: FoldedData, fold: int, scale: Floats, k: int, reach: float) -> Ints:
    """Tested rows that lie far out go apart: they would leave the others no room in 16 bits."""
    rows = data.tested[slice(*data.fold_offsets[fold : fold + 2])]
    centre, values = data.moments.centre[fold], data.values.copy()
    is_far = (abs(values[rows] - centre) * scale).max(axis=1, initial=0) > reach
    values[rows[is_far]] = centre
    near = replace(data, table=replace(data.table, dense=values), held_out=data.held_out[[fold]])
    predictions = _search(near, scale[None], k, Wanted.WINNERS).predictions
    predictions[:, is_far] = plain_votes(data, fold, scale, k, rows[is_far]).argmax(axis=2)
    return predictions


def _search(data: FoldedData, scales: Floats, k: int, wanted: Wanted) -> Search:
    search = new_search(data, scales, k, wanted)
    search_folds(*search)
    return search
