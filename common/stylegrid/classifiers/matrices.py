"""Linear algebra that the ridges share."""

from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints

_AT_ONCE, _COMMON = 1000, 30


def inverted(system: Floats) -> Floats:
    """In place, by Cholesky: it may be the largest array of the process."""
    from scipy.linalg import cho_factor, lapack

    factor, _ = cho_factor(system.T, overwrite_a=True, check_finite=False)
    inverse: Floats = lapack.dpotri(factor, overwrite_c=True)[0].T
    for row in range(len(inverse)):
        inverse[row, row:] = inverse[row:, row]
    return inverse


def by_size(groups: Ints) -> list[Ints]:
    """For each size of group, a row with the members of each group that has it."""
    order = groups.argsort(kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def row_products(left: Any, right: Any) -> Floats:
    """Of sparse rows. Common columns go through dense products, which are many times quicker."""
    is_common = np.bincount(right.indices, minlength=right.shape[1]) > right.shape[0] / _COMMON
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common)
    parts = [slice(first, first + _AT_ONCE) for first in range(0, left.shape[0], _AT_ONCE)]
    # Of a symmetric matrix, only the blocks up to the diagonal are computed.
    ends = [part.stop if left is right else None for part in parts]
    products, theirs = np.empty((left.shape[0], right.shape[0])), right[:, rare]
    for part, end in zip(parts, ends, strict=True):
        products[part, :end] = (theirs[:end] @ left[part][:, rare].T).toarray().T
    for first in range(0, len(common), 2 * _AT_ONCE):
        columns = common[first : first + 2 * _AT_ONCE]
        theirs = right[:, columns].toarray()
        ours = theirs if left is right else left[:, columns].toarray()
        for part, end in zip(parts, ends, strict=True):
            products[part, :end] += ours[part] @ theirs[:end].T
    for part in parts if left is right else ():
        products[: part.start, part] = products[part, : part.start].T
    return products
