"""The products of sparse rows: by BLAS in the common columns, and one by one in the rest."""

from typing import Any

import numpy as np

from stylegrid.arrays import Floats, batches, slices
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.matrices import mirrored

_COMMON = 9
"""A column is common if one in so many rows has it."""
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE, _VALUES_IN_CACHE = 1000, 2000, 2_000_000


def row_products(left: Any, right: Any) -> Floats:
    """Of a symmetric matrix, only the half up to the diagonal is computed."""
    products, is_square = np.zeros((left.shape[0], right.shape[0])), left is right
    theirs = right.tocsc()
    ours = theirs if is_square else left.tocsc()
    sizes = np.diff(theirs.indptr)
    is_common = sizes > right.shape[0] / _COMMON
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (sizes > 0))
    for some in batches(sizes[rare], _VALUES_IN_CACHE):
        by_column = theirs[:, rare[some]]
        by_row = (by_column if is_square else ours[:, rare[some]]).tocsr()
        stops = by_column.indptr[1 - is_square :].astype(np.uint32)
        _add_products(*_arrays(by_row), *_arrays(by_column), stops, is_square, products)
    for some in slices(len(common), _COLUMNS_AT_ONCE):
        others = theirs[:, common[some]].toarray()
        own = others if is_square else ours[:, common[some]].toarray()
        for part in slices(len(products), _ROWS_AT_ONCE):
            end = part.stop if is_square else None
            products[part, :end] += own[part] @ others[:end].T
    return mirrored(products) if is_square else products


def _arrays(matrix: Any) -> tuple[Any, Any, Any]:
    """Unsigned, or Numba would check each index for a negative value."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


@kernel
def _add_products(
    offsets: Any, columns: Any, values: Any, starts: Any, their_rows: Any, their_values: Any,
    stops: Any, is_square: bool, products: Floats,
) -> None:  # fmt: skip
    for row in range(len(products)):
        sums = products[row]
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], np.float64(values[at])
            stops[column] += is_square
            for other in range(starts[column], stops[column]):
                sums[their_rows[other]] += value * their_values[other]
