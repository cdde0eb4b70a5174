"""A tree of bounding boxes over each style's segments, WIDTH children to a node.

Standardising only stretches each axis, and holding out only removes rows. So the tree is built
once, and each fold rounds it again at its own scale and marks what it lacks.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.classifiers._kdtree.simd import WIDTH
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.folded_data import FoldedData

PARENT, SLOT, FIRST_CHILD, STYLE = range(4)
TOP = 2**16 - 1
DEEPEST = 12
"""More levels than any table that fits in memory needs."""

_SAMPLE = 16
"""How many rows choose the axis of a split."""


Shorts = NDArray[np.uint16]


class KDTree(NamedTuple):
    """Blocks are numbered leaves first, style by style, and each node after its children.

    Leaf `b` holds the segments `rows[b]` (-1 for none). `links[b]` has a block's PARENT (-1 for
    none), its SLOT there, its FIRST_CHILD and its STYLE. Each style has a node in `roots`, even if
    it has no segment.

    `corners[b, pair, slot]` is two coordinates of a leaf's segment, or of the low corner of a
    node's child. The nodes' high corners follow the last block. Column `j` is coordinate `axes[j]`,
    so that each nested model ends with a pair, and runs from 0 to TOP over its `extents[j]`.
    """

    rows: Ints
    links: Ints
    roots: Ints
    corners: Shorts
    axes: Ints
    extents: Floats


def build_tree(data: FoldedData, scale: Floats) -> KDTree:
    values, columns = data.values, data.values.shape[1]
    axes, weights = _lay_out(tuple(data.descriptor_counts.tolist()))
    sizes = np.bincount(data.row_styles, minlength=data.style_count)
    leaves = np.maximum(-(-sizes // WIDTH), 1)
    links, roots = _link_blocks(tuple(leaves.tolist()))
    firsts = offsets_of(leaves)
    rows = np.full((firsts[-1], WIDTH), -1)
    spread, scratch = scale**2 * weights, np.empty((3, columns))
    keys, work = np.empty(len(values)), np.empty((64, 2), np.int64)
    for style, size in enumerate(sizes.tolist()):
        order = rows[firsts[style] :].reshape(-1)[:size]
        order[:] = np.flatnonzero(data.row_styles == style)
        _sort_into_boxes(values, spread, order, keys, scratch, work)
    corners = np.zeros((2 * len(links) - len(rows), axes[-1] // 2 + 1, WIDTH, 2), np.uint16)
    corners[len(rows) : len(links)] = TOP
    tree = KDTree(rows, links, roots, corners, axes, np.empty(columns))
    _fill_boxes(values, scratch, *tree)
    return tree


@lru_cache(256)
def _lay_out(counts: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Each column's axis, and its weight when a split is chosen."""
    widths = np.diff(counts, prepend=0)
    first_model = np.arange(len(counts)).repeat(widths)
    # Splits on the columns that the small models share save the most work.
    weights = (len(counts) - first_model).astype(np.float64) ** 3
    return np.arange(counts[-1]) + offsets_of(widths % 2)[first_model], weights


@lru_cache(256)
def _link_blocks(leaves_by_style: tuple[int, ...]) -> tuple[Ints, Ints]:
    leaves = sum(leaves_by_style)
    links = np.full((leaves + leaves // (WIDTH - 1) + DEEPEST * len(leaves_by_style), 4), -1)
    roots = np.empty(len(leaves_by_style), np.int64)
    return links[: _link(np.array(leaves_by_style), leaves, links, roots)], roots


@kernel
def _link(leaves_by_style: Ints, leaves: int, links: Ints, roots: Ints) -> int:
    next_leaf, next_node = 0, leaves
    for style in range(len(roots)):
        first, count = next_leaf, leaves_by_style[style]
        next_leaf += count
        while first < leaves or count > 1:
            for at in range(count):
                child, parent = links[first + at], next_node + at // WIDTH
                child[PARENT], child[SLOT], child[STYLE] = parent, at % WIDTH, style
                links[parent, FIRST_CHILD] = first + at - at % WIDTH
            first, count = next_node, -(-count // WIDTH)
            next_node += count
        roots[style] = first
    return next_node


@kernel
def _sort_into_boxes(
    values: Floats, spread: Floats, order: Ints, keys: Floats, sums: Floats, work: Ints
) -> None:
    """Put `order` in k-d tree order, splitting only between blocks."""
    work[0, 0], work[0, 1], pending = 0, len(order), 1
    while pending:
        pending -= 1
        first, stop = work[pending, 0], work[pending, 1]
        if stop - first <= WIDTH:
            continue
        block = WIDTH
        while block * WIDTH < stop - first:
            block *= WIDTH
        middle = (stop - first + block - 1) // block // 2 * block
        rows = order[first:stop]
        axis = _widest_column(values, spread, rows, sums)
        for at in range(len(rows)):
            keys[at] = values[rows[at], axis]
        _partition(keys, rows, middle)
        work[pending, 1] = first + middle
        work[pending + 1, 0], work[pending + 1, 1] = first + middle, stop
        pending += 2


@helper
def _widest_column(values: Floats, spread: Floats, rows: Ints, sums: Floats) -> int:
    totals, squares, samples = sums[0], sums[1], min(len(rows), _SAMPLE)
    for j in range(len(spread)):
        totals[j], squares[j] = 0, 0
    for sample in range(samples):
        segment = values[rows[sample * len(rows) // _SAMPLE if samples == _SAMPLE else sample]]
        for j in range(len(spread)):
            totals[j] += segment[j]
            squares[j] += segment[j] * segment[j]
    column, widest = 0, 0.0
    for j in range(len(spread)):
        width = (squares[j] * samples - totals[j] * totals[j]) * spread[j]
        if width > widest:
            column, widest = j, width
    return column


@helper
def _partition(keys: Floats, rows: Ints, middle: int) -> None:
    """Hoare's selection: afterwards, no key before `middle` exceeds one from there on."""
    left, right = 0, len(rows) - 1
    while left < right:
        pivot, up, down = keys[middle], left, right
        while up <= down:
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if up <= down:
                keys[up], keys[down] = keys[down], keys[up]
                rows[up], rows[down] = rows[down], rows[up]
                up, down = up + 1, down - 1
        if down < middle:
            left = up
        if middle < up:
            right = down


@kernel
def _fill_boxes(
    values: Floats, scratch: Floats, rows: Ints, links: Ints, roots: Ints, corners: Shorts,
    axes: Ints, extents: Floats,
) -> None:  # fmt: skip
    low, high, shrink = scratch[0], scratch[1], scratch[2]
    for j in range(len(axes)):
        low[j], high[j] = np.inf, -np.inf
    for row in range(len(values)):
        for j in range(len(axes)):
            value = values[row, j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
    for j in range(len(axes)):
        extents[j] = high[j] - low[j]
        shrink[j] = TOP / max(extents[j], 1e-300)
    nodes = len(links) - len(rows)
    for block in range(len(links)):
        parent, place = links[block, PARENT], links[block, SLOT]
        for j in range(len(axes) if parent >= 0 else 0):
            pair, half = np.uint64(axes[j] >> 1), axes[j] & 1
            least, most = np.uint16(TOP), np.uint16(0)
            for slot in range(WIDTH):
                if block >= len(rows):
                    least = min(least, corners[block, pair, slot, half])
                    most = max(most, corners[block + nodes, pair, slot, half])
                elif rows[block, slot] >= 0:
                    point = np.uint16(
                        (values[np.uint64(rows[block, slot]), j] - low[j]) * shrink[j] + 0.5
                    )
                    corners[block, pair, slot, half] = point
                    least, most = min(least, point), max(most, point)
            corners[parent, pair, place, half] = least
            corners[parent + nodes, pair, place, half] = most
