"""The exact nearest-neighbour search, with its k-d tree and vector code."""

from itertools import pairwise

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers._kdtree.search import classify_rows, new_search
from stylegrid.classifiers._kdtree.tree import KDTree
from stylegrid.classifiers.folded_data import FoldedData


def nearest_styles(data: FoldedData, scales: Floats) -> Ints:
    """The style of each tested row's nearest training row, with each fold's column scales."""
    # Splits on the columns that the small models share save the most work.
    users = len(data.descriptor_counts) - data.descriptor_counts.searchsorted(
        np.arange(scales.shape[1]), "right"
    )
    tree = KDTree(data, scales[0] ** 2 * users**3)
    search, predictions = new_search(data, tree), data.blank_predictions()
    for fold, (first, stop) in enumerate(pairwise(data.fold_offsets.tolist())):
        search.centre[:], search.scale[:] = data.moments.centre[fold], scales[fold]
        tree.fit(fold, search.centre, search.scale)
        classify_rows(data.tested, first, stop, predictions, *search)
    return predictions
