"""A tree of bounding boxes over each style's segments, VECTOR_SIZE children to a node.

Standardising scales each axis and holding out removes rows, and neither changes which segments are
near each other by much. So the tree's shape is built once, and each fold only refits the boxes.
"""

from functools import lru_cache

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, Singles
from stylegrid.classifiers._kdtree import simd
from stylegrid.classifiers._kdtree.simd import VECTOR_SIZE
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.folded_data import FoldedData

PARENT, SLOT, FIRST_CHILD = range(3)
DEEPEST = 8
"""More levels than any table that fits in memory needs."""

_SAMPLE = 24
"""How many rows choose the axis of a split."""


class KDTree:
    """Blocks are numbered leaves first, and each node after its children.

    Leaf `b` holds the segments `rows[b]` (-1 for none), and `low[b, column, slot]` is their values.
    For node `b`, `low[b]` and `high[b - leaves]` are the corners of its children's boxes. An empty
    slot is infinitely far away. `links[b]` has a block's PARENT (-1 for none), its SLOT there and
    its FIRST_CHILD. Each style has a node in `roots`, even if it has no segment.
    """

    def __init__(self, data: FoldedData, spread: Floats) -> None:
        """`spread` weighs each column's variance when a split is chosen."""
        self._data = data
        sizes = np.bincount(data.row_styles, minlength=data.style_count).tolist()
        leaves_by_style = tuple(max(1, -(-size // VECTOR_SIZE)) for size in sizes)
        self.leaves = sum(leaves_by_style)
        self.links, self.roots = _link_blocks(leaves_by_style)
        columns = data.values.shape[1]
        self.rows = np.full((self.leaves, VECTOR_SIZE), -1)
        self._raw = np.zeros((self.leaves, columns, VECTOR_SIZE))
        work = np.empty((64, 2), np.int64)
        keys, sums = np.empty(len(data.values)), np.empty((2, columns))
        for style, size in enumerate(sizes):
            first = sum(leaves_by_style[:style])
            order = self.rows.reshape(-1)[first * VECTOR_SIZE :][:size]
            order[:] = np.flatnonzero(data.row_styles == style)
            _sort_into_boxes(data.values, spread, order, keys, sums, work, self._raw[first:])
        self._files = np.append(data.row_files, -1)[self.rows]
        self.low = _aligned((len(self.links), columns, VECTOR_SIZE))
        self.high = _aligned((len(self.links) - self.leaves, columns, VECTOR_SIZE))
        self.low[self.leaves :], self.high[:] = np.inf, -np.inf
        self._absent = np.empty((1, 1, VECTOR_SIZE), np.float32)

    def fit(self, fold: int, centre: Floats, scale: Floats) -> None:
        """Fill the tree with a fold's training segments, as `(values - centre) * scale`."""
        rows = self._raw, self._files, self._data.held_out[fold]
        _fit_boxes(*rows, centre, scale, self.links, self._absent, self.low, self.high)


def _aligned(shape: tuple[int, int, int]) -> Singles:
    """An empty array in which no vector straddles two cache lines."""
    size = shape[0] * shape[1] * shape[2]
    spare = np.empty(size + 16, np.float32)
    skip = -spare.__array_interface__["data"][0] % 64 // 4
    return spare[skip : skip + size].reshape(shape)


@lru_cache(256)
def _link_blocks(leaves_by_style: tuple[int, ...]) -> tuple[Ints, Ints]:
    leaves = sum(leaves_by_style)
    links = np.full((leaves + leaves // (VECTOR_SIZE - 1) + DEEPEST * len(leaves_by_style), 3), -1)
    roots, next_leaf, next_node = [], 0, leaves
    for count in leaves_by_style:
        first, next_leaf = next_leaf, next_leaf + count
        while first < leaves or count > 1:
            parents, slots = np.divmod(np.arange(count), VECTOR_SIZE)
            links[first : first + count, PARENT] = next_node + parents
            links[first : first + count, SLOT] = slots
            first_children = range(first, first + count, VECTOR_SIZE)
            first, count = next_node, len(first_children)
            next_node += count
            links[first:next_node, FIRST_CHILD] = first_children
        roots.append(first)
    return links[:next_node], np.array(roots)


@kernel
def _sort_into_boxes(
    values: Floats, spread: Floats, order: Ints, keys: Floats, sums: Floats, work: Ints, raw: Floats
) -> None:
    """Put `order` in k-d tree order, splitting only between blocks, and copy its rows to `raw`."""
    columns = values.shape[1]
    work[0, 0], work[0, 1], pending = 0, len(order), 1
    while pending:
        pending -= 1
        first, stop = work[pending, 0], work[pending, 1]
        size = stop - first
        if size <= VECTOR_SIZE:
            for slot in range(size):
                for j in range(columns):
                    raw[first // VECTOR_SIZE, j, slot] = values[order[first + slot], j]
            continue

        for j in range(columns):
            sums[0, j], sums[1, j] = 0, 0
        for sample in range(_SAMPLE):
            segment = values[order[first + sample * size // _SAMPLE]]
            for j in range(columns):
                sums[0, j] += segment[j]
                sums[1, j] += segment[j] * segment[j]
        axis, widest = 0, 0.0
        for j in range(columns):
            width = (sums[1, j] * _SAMPLE - sums[0, j] * sums[0, j]) * spread[j]
            if width > widest:
                axis, widest = j, width

        block = VECTOR_SIZE
        while block * VECTOR_SIZE < size:
            block *= VECTOR_SIZE
        middle = first + (size + block - 1) // block // 2 * block
        for at in range(first, stop):
            keys[at] = values[order[at], axis]
        # Hoare's selection: afterwards, no key before `middle` exceeds one from there on.
        left, right = first, stop - 1
        while left < right:
            pivot, up, down = keys[middle], left, right
            while up <= down:
                while keys[up] < pivot:
                    up += 1
                while keys[down] > pivot:
                    down -= 1
                if up <= down:
                    keys[up], keys[down] = keys[down], keys[up]
                    order[up], order[down] = order[down], order[up]
                    up, down = up + 1, down - 1
            if down < middle:
                left = up
            if middle < up:
                right = down
        work[pending, 1] = middle
        work[pending + 1, 0], work[pending + 1, 1] = middle, stop
        pending += 2


@kernel
def _fit_boxes(
    raw: Floats,
    files: Ints,
    held_out: Bools,
    centre: Floats,
    scale: Floats,
    links: Ints,
    absent: Singles,
    low: Singles,
    high: Singles,
) -> None:
    leaves, columns, _ = raw.shape
    for block in range(len(links)):
        parent, place = links[block, PARENT], links[block, SLOT]
        if block < leaves:
            for slot in range(VECTOR_SIZE):
                file = files[block, slot]
                absent[0, 0, slot] = np.inf if file < 0 or held_out[file] else 0.0
        for j in range(columns):
            if block < leaves:
                scaled = simd.load_scaled(raw, block, j, centre[j], scale[j])
                lows = simd.store(low, block, j, simd.add(scaled, simd.load(absent, 0, 0)))
                highs = simd.subtract(scaled, simd.load(absent, 0, 0))
            else:
                lows, highs = simd.load(low, block, j), simd.load(high, block - leaves, j)
            if parent >= 0:
                low[parent, j, place] = simd.least(lows)
                high[parent - leaves, j, place] = simd.greatest(highs)
