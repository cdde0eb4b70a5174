"""The table that every family of descriptors gives, and every classifier takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array, vstack

from stylegrid.arrays import Floats, Ints, distinct

type Key = str | int
"""A column: a descriptor's name, or a pattern's code."""

_NO_CODES = np.empty(0, np.int64)


class Columns(NamedTuple):
    """Those of a table: its dense `keys`, and then the rising `codes` of its sparse ones."""

    keys: tuple[Key, ...]
    codes: Ints = _NO_CODES

    @property
    def size(self) -> int:
        return len(self.keys) + len(self.codes)

    def key(self, column: int) -> Key:
        dense = len(self.keys)
        return self.keys[column] if column < dense else int(self.codes[column - dense])


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row for each segment. `sparse` is SciPy's `csr_array`, or None if there are no `codes`."""

    keys: tuple[Key, ...]
    dense: Floats
    codes: Ints = field(default_factory=_NO_CODES.copy)
    sparse: Any = None

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def columns(self) -> Columns:
        return Columns(self.keys, self.codes)

    @property
    def nbytes(self) -> int:
        return self.dense.nbytes + (0 if self.sparse is None else 12 * self.sparse.nnz)

    def take(self, rows: Ints) -> FeatureTable:
        """`rows` rise."""
        if len(rows) == len(self):
            return self
        sparse = None if self.sparse is None else self.sparse[rows]
        return FeatureTable(self.keys, self.dense.take(rows, axis=0), self.codes, sparse)

    def first(self, count: int) -> FeatureTable:
        """With only so many dense columns."""
        if count == len(self.keys):
            return self
        return replace(self, keys=self.keys[:count], dense=self.dense[:, :count].copy())

    def select(self, columns: Columns) -> FeatureTable:
        """With just these columns. A pattern that does not occur here is all zeros."""
        keys, codes = columns
        dense = self.dense
        if keys != self.keys:
            patterns = np.array(sorted({*keys} - {*self.keys}), np.int64)
            if len(patterns):
                dense = np.hstack([dense, self._patterns(patterns).toarray()])
            places = {key: at for at, key in enumerate([*self.keys, *patterns.tolist()])}
            dense = dense.take([places[key] for key in keys], axis=1)
        return FeatureTable(keys, dense, codes, self._patterns(codes) if len(codes) else None)

    def commonest(self, count: int, rows: Ints | None = None) -> Ints:
        """The codes of the patterns that occur in most of the rows. The lower code wins a tie."""
        if self.sparse is None:
            return self.codes
        indices = (self.sparse if rows is None else self.sparse[rows]).indices
        spread = np.bincount(indices, minlength=len(self.codes))
        common = np.argsort(-spread, kind="stable")[: min(count, np.count_nonzero(spread))]
        return self.codes[np.sort(common)]

    def with_commonest(self, count: int, rows: Ints | None = None) -> FeatureTable:
        """All dense, with only those patterns."""
        return self.select(Columns((*self.keys, *self.commonest(count, rows).tolist())))

    def means(self) -> Floats:
        """Of every column."""
        means: Floats = self.dense.mean(axis=0)
        return means if self.sparse is None else np.append(means, self.sparse.sum(0) / len(self))

    def _patterns(self, codes: Ints) -> Any:
        if self.sparse is None:
            return csr_array((len(self), len(codes)))
        if np.array_equal(codes, self.codes):
            return self.sparse
        places = codes.searchsorted(self.codes)
        is_kept = codes.take(places, mode="clip") == self.codes
        at = np.flatnonzero(is_kept)
        kept = self.sparse
        if len(at) < len(is_kept):
            # A slice, such as one family's patterns, is much quicker to take.
            is_slice = len(at) and at[-1] - at[0] < len(at)
            kept = kept[:, slice(at[0], at[-1] + 1) if is_slice else at]
        indices = places[is_kept].astype(kept.indices.dtype).take(kept.indices)
        return csr_array((kept.data, indices, kept.indptr), (len(self), len(codes)))


def side_by_side(tables: Sequence[FeatureTable]) -> FeatureTable:
    """The columns of one table or more, of which only the last may have sparse ones."""
    if len(tables) == 1:
        return tables[0]
    keys = tuple(*table.keys for table in tables)
    return replace(tables[-1], keys=keys, dense=np.hstack([table.dense for table in tables]))


def one_below_another(tables: Sequence[FeatureTable]) -> FeatureTable:
    """The rows of one table or more with the same dense columns."""
    if len(tables) == 1:
        return tables[0]
    keys, dense = tables[0].keys, np.vstack([table.dense for table in tables])
    if not len(codes := distinct(np.concatenate([table.codes for table in tables]))):
        return FeatureTable(keys, dense)
    sparse = vstack([table.select(Columns(keys, codes)).sparse for table in tables], "csr")
    return FeatureTable(keys, dense, codes, sparse)


def unnamed_table(values: Floats) -> FeatureTable:
    return FeatureTable(tuple(f"column {at}" for at in range(values.shape[1])), values)
