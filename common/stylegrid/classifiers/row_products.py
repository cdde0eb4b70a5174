"""The products of sparse rows: by BLAS in the common columns, and one by one in the rest."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, batches, slices
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.matrices import cores_for, mirrored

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
    parts = slices(len(products), _ROWS_AT_ONCE)[::-1]
    for some in batches(sizes[rare], _VALUES_IN_CACHE):
        by_column = theirs[:, rare[some]]
        by_row = (by_column if is_square else ours[:, rare[some]]).tocsr()
        arrays = *_arrays(by_row), *_arrays(by_column), is_square, products
        _for_each(partial(_add_rare, arrays), parts, len(products))
    for some in slices(len(common), _COLUMNS_AT_ONCE):
        others = theirs[:, common[some]].toarray()
        own = others if is_square else ours[:, common[some]].toarray()
        _for_each(partial(_add_common, own, others, products), parts, len(products))
    return mirrored(products) if is_square else products


def _for_each(add: Callable[[slice], None], parts: list[slice], rows: int) -> None:
    """Each part has its own rows, so no sum depends on the threads."""
    with ThreadPoolExecutor(cores_for(rows)) as threads:
        list(threads.map(add, parts))


def _add_common(ours: Any, theirs: Any, products: Floats, part: slice) -> None:
    end = part.stop if ours is theirs else None
    products[part, :end] += ours[part] @ theirs[:end].T


def _add_rare(arrays: tuple[Any, ...], part: slice) -> None:
    _add_products(part.start, part.stop, *arrays)


def _arrays(matrix: Any) -> tuple[Any, Any, Any]:
    """Unsigned, or Numba would check each index for a negative value."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


@kernel
def _add_products(
    first: int, stop: int, offsets: Any, columns: Any, values: Any, starts: Any, their_rows: Any,
    their_values: Any, is_square: bool, products: Floats,
) -> None:  # fmt: skip
    for row in range(first, stop):
        sums, last = products[row], row if is_square else products.shape[1]
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], np.float64(values[at])
            for other in range(starts[column], starts[column + np.uint32(1)]):
                if their_rows[other] > last:
                    break
                sums[their_rows[other]] += value * their_values[other]
