"""The training pieces as points, to find the most similar ones, and music that is like none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.sparse import csr_array

from stylegrid.arrays import Floats, Ints, Singles, means_of_runs, offsets_of, slices
from stylegrid.classifiers.ridge import BESIDE_PATTERNS
from stylegrid.descriptors.registry import emphasis_of, needs_of
from stylegrid.descriptors.separability import CONSTANT
from stylegrid.descriptors.table import FeatureTable
from stylegrid.experiment.study import Study

NEAREST = 3
FAMILIAR_SHARE, MARGIN = 0.99, 1.15
"""A piece is far if it lies so many times farther out than this share of held-out pieces do."""
SKETCH = 1024
"""Patterns are hashed to this many columns, which keeps distances to within a few percent."""

_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Reference:
    """Training piece `i` has `names[i]`, style number `styles[i]` and the point `points[i]`.

    A point is a piece's mean descriptors, less `centre` and times `scale`, and then its patterns.
    A piece is far from all if its mean distance to the NEAREST points is over `limit`.
    """

    names: tuple[str, ...]
    styles: Ints
    centre: Floats
    scale: Floats
    points: Singles
    limit: float

    def locate(self, table: FeatureTable, sizes: Ints) -> Singles:
        """The point of each piece, whose segments are the next `sizes[i]` rows, one or more."""
        columns = [(means := means_of_runs(table.dense, sizes)) - self.centre]
        # A piece is judged without what it lacks, so there it counts as usual.
        for own in needs_of(table.keys).values():
            columns[0][:, own] *= means[:, own].any(axis=1, keepdims=True)
        columns[0] *= self.scale
        if has_patterns := self.points.shape[1] > len(self.centre):
            columns.append(np.zeros((len(sizes), SKETCH)))
        if has_patterns and table.sparse is not None:
            mixed = table.codes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (
                (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(40)
            ).astype(np.int64)
            places = np.arange(len(mixed)), mixed % SKETCH
            hashing = csr_array((1.0 - 2 * (mixed // SKETCH % 2), places), (len(mixed), SKETCH))
            pieces = csr_array((1 / sizes.repeat(sizes), np.arange(len(table)), offsets_of(sizes)))
            columns[1] = (pieces @ table.sparse @ hashing).toarray()
        return np.hstack(columns, dtype=np.float32)

    def nearest(self, points: Singles) -> tuple[Ints, Floats]:
        """For each point, the NEAREST training pieces in order, and their distances."""
        found = [_smallest(block) for _, block in self._distances(points)]
        return np.concatenate([one[0] for one in found]), np.concatenate([one[1] for one in found])

    def _distances(self, points: Singles) -> Iterator[tuple[slice, Singles]]:
        squares = np.vecdot(self.points, self.points)
        for rows in slices(max(len(points), 1), _AT_ONCE):
            some = points[rows]
            yield rows, np.vecdot(some, some)[:, None] + squares - 2 * some @ self.points.T


def placed(table: FeatureTable, sizes: Ints) -> Reference:
    """The points of some pieces, with no names, styles or limit."""
    means, has_patterns = means_of_runs(table.dense, sizes), table.sparse is not None
    spread = means.std(axis=0)
    emphasis = emphasis_of(table.keys) * (spread > CONSTANT)
    variance = BESIDE_PATTERNS if has_patterns else 1
    scale = (
        emphasis * np.sqrt(variance / max(float(emphasis @ emphasis), 1)) / spread.clip(CONSTANT)
    )
    no_points = np.empty((0, len(scale) + SKETCH * has_patterns), np.float32)
    reference = Reference((), sizes[:0], means.mean(axis=0), scale, no_points, 0)
    return replace(reference, points=reference.locate(table, sizes))


def make_reference(study: Study, files: Ints, table: FeatureTable, sizes: Ints) -> Reference:
    """Of the study's `files` that the table has."""
    names = tuple(study.names[at] for at in files)
    reference = replace(placed(table, sizes), names=names, styles=study.file_styles[files])
    fold_of, distances = study.held_out[:, files].argmax(axis=0), []
    for rows, block in reference._distances(reference.points):
        block[study.withheld.held_out[:, files][fold_of[rows]]] = np.inf
        distances.append(np.ma.masked_invalid(_smallest(block)[1]).mean(axis=1).compressed())
    limit = np.quantile(np.concatenate(distances), FAMILIAR_SHARE, method="higher")
    return replace(reference, limit=MARGIN * float(limit))


def _smallest(squares: Singles) -> tuple[Ints, Floats]:
    count = min(NEAREST, squares.shape[1])
    some = squares.argpartition(count - 1, axis=1)[:, :count]
    order = np.take_along_axis(some, np.take_along_axis(squares, some, 1).argsort(axis=1), 1)
    return order, np.sqrt(np.take_along_axis(squares, order, 1).clip(0), dtype=np.float64)
