"""What a classifier learns from."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.registry import emphasis_of
from stylegrid.descriptors.separability import CONSTANT
from stylegrid.descriptors.table import FeatureTable


class Scaling(NamedTuple):
    """`(values - centre) * scale` standardises. `scale` is 0 for a constant column."""

    centre: Floats
    scale: Floats

    def __call__(self, values: Floats) -> Floats:
        """Without the constant columns."""
        varying = np.flatnonzero(self.scale)
        rows = values.take(varying, axis=1)
        rows -= self.centre[varying]
        rows *= self.scale[varying]
        return rows


@dataclass(frozen=True, eq=False)
class Training:
    """File `i` has the next `sizes[i]` rows of the table, one or more.

    Its style, group and source are numbers. Styles count up from 0 without a gap. There are no
    `file_sources` unless every file has one.
    """

    table: FeatureTable
    sizes: Ints
    file_styles: Ints
    file_groups: Ints
    file_sources: Ints | None = None
    seed: int = 0

    @cached_property
    def row_styles(self) -> Ints:
        return self.file_styles.repeat(self.sizes)

    @property
    def style_count(self) -> int:
        return int(self.file_styles.max()) + 1

    @property
    def teaches(self) -> bool:
        """Whether there are two styles, and anything that varies."""
        varies = self.table.sparse is not None or self._varies.any()
        return bool(self.style_count > 1 and varies)

    def scaling(self, emphasised: bool = False) -> Scaling:
        """Of the dense columns. Their families' emphasis leaves the mean variance at 1."""
        values, varies = self.table.dense, self._varies
        scale = varies / np.where(varies, values.std(axis=0), 1)
        if emphasised and varies.any():
            emphasis = emphasis_of(self.table.keys)
            scale *= emphasis / math.sqrt(np.mean(emphasis[varies] ** 2))
        return Scaling(values.mean(axis=0), scale)

    @cached_property
    def _varies(self) -> np.ndarray:
        return np.asarray(np.ptp(self.table.dense, axis=0) > CONSTANT)
