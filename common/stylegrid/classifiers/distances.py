"""Exact distances to the nearest training segments, for all nested models in one pass.

Segments that lie close together share a block. A block is skipped, or cut short, where the box
around it is already too far.
"""

from collections.abc import Iterator

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.folded_data import TIE, FoldedData

_BLOCK = 64
_DISTANCES_AT_ONCE = 4_000_000


def nearest_distances(
    data: FoldedData, scales: Floats, k: int, of_each_style: bool = False
) -> Iterator[tuple[int, Floats]]:
    """A fold, and for some of its tests in order, squared distances: models by rows by styles by k.

    Unless they are wanted `of_each_style`, those past the k-th nearest of any style may be inf.
    """
    from scipy.spatial import cKDTree

    values, counts = data.values, data.descriptor_counts
    # The order changes only the speed.
    order = cKDTree(values * scales[0], _BLOCK).indices
    places = order.argsort()
    padded = np.append(order, order[-1:].repeat(-len(order) % _BLOCK)).reshape(-1, _BLOCK)
    blocks = np.ascontiguousarray(values[padded].swapaxes(1, 2))
    boxes = np.ascontiguousarray(np.array([blocks.min(axis=2).T, blocks.max(axis=2).T]))
    styles, step = (
        data.row_styles[padded],
        1 + _DISTANCES_AT_ONCE // (len(counts) * data.style_count * k),
    )
    shapes = (len(counts), len(blocks)), (_BLOCK,), (len(counts), k), (len(counts),)
    scratch = [np.empty(shape) for shape in shapes]
    for fold, held_out in enumerate(data.held_out):
        barred = np.where(held_out[data.row_files[padded]], np.inf, 0)
        barred.ravel()[len(order) :] = np.inf
        tested = data.tested[slice(*data.fold_offsets[fold : fold + 2])]
        for first in range(0, len(tested), step):
            rows = tested[first : first + step]
            found = np.full((len(counts), len(rows), data.style_count, k), np.inf)
            tests = values[rows], places[rows] // _BLOCK, scales[fold] ** 2, counts
            _search(*tests, blocks, boxes, styles, barred, of_each_style, found, *scratch)
            yield fold, found


@helper
def _insert(nearest: Floats, distance: float) -> None:
    at = len(nearest) - 1
    if distance < nearest[at]:
        while at and nearest[at - 1] > distance:
            nearest[at] = nearest[at - 1]
            at -= 1
        nearest[at] = distance


@kernel
def _search(
    tests: Floats, homes: Ints, weights: Floats, counts: Ints, blocks: Floats, boxes: Floats,
    styles: Ints, barred: Floats, of_each_style: bool, found: Floats,
    bounds: Floats, sums: Floats, overall: Floats, limits: Floats,
) -> None:  # fmt: skip
    models, count = len(counts), len(blocks)
    for test in range(len(tests)):
        row, bound, first = tests[test], bounds[models - 1], 0
        bound[:] = 0
        for model in range(models):
            for column in range(first, counts[model]):
                low, high, value, weight = (
                    boxes[0, column],
                    boxes[1, column],
                    row[column],
                    weights[column],
                )
                for block in range(count):
                    gap = value - min(max(value, low[block]), high[block])
                    bound[block] += gap * gap * weight
            for block in range(count):
                bounds[model, block] = bound[block]
            first = counts[model]
        overall[:], limits[:] = np.inf, np.inf
        # Outwards from its own block, so that the limits fall early.
        for turn in range(2 * count):
            block = homes[test] + (turn // 2 if turn % 2 == 0 else -1 - turn // 2)
            if not 0 <= block < count:
                continue
            needed = models
            while needed and bounds[needed - 1, block] > limits[needed - 1]:
                needed -= 1
            first = 0
            for model in range(needed):
                if not model:
                    for lane in range(_BLOCK):
                        sums[lane] = barred[block, lane]
                for column in range(first, counts[model]):
                    value, weight = row[column], weights[column]
                    for lane in range(len(sums)):
                        gap = value - blocks[block, column, lane]
                        sums[lane] += gap * gap * weight
                first, limit, near = counts[model], limits[model], 0
                for lane in range(len(sums)):
                    near += sums[lane] < limit
                for lane in range(_BLOCK if near else 0):
                    if sums[lane] < limits[model]:
                        _insert(found[model, test, styles[block, lane]], sums[lane])
                        _insert(overall[model], sums[lane])
                        furthest = overall[model, -1]
                        for style in range(found.shape[2] if of_each_style else 0):
                            furthest = max(furthest, found[model, test, style, -1])
                        limits[model] = furthest + 2 * TIE
