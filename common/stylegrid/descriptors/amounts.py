"""A table's values in the units that musicians count in."""

from dataclasses import replace

import numpy as np

from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS
from stylegrid.descriptors.registry import family_of
from stylegrid.descriptors.table import FeatureTable


def amounts(table: FeatureTable) -> FeatureTable:
    """From a table as it is described, with all its patterns: each becomes a share of its kind."""
    dense, sparse = table.dense.copy(), table.sparse
    for column, key in zip(dense.T, table.keys, strict=True):
        column[:] = family_of(key).unit(key).amounts(column)
    if sparse is not None:
        sparse = sparse.power(2)
        cells = np.arange(len(table)).repeat(np.diff(sparse.indptr)) * len(KINDS)
        cells += (table.codes >> KIND_SHIFT)[sparse.indices]
        sparse.data *= 100 / np.bincount(cells, sparse.data)[cells]
    return replace(table, dense=dense, sparse=sparse)
