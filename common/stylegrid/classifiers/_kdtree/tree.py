"""A tree of bounding boxes over each style's segments, WIDTH children to a node.

Standardising only stretches each axis, and holding out only removes rows. So the tree is built
once, and each fold rounds it again at its own scale and marks what it lacks.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints, Singles, offsets_of
from stylegrid.classifiers._kdtree.simd import WIDTH
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.folded_data import FoldedData

PARENT, SLOT, FIRST_CHILD, STYLE = range(4)
TOP = 2**16 - 1
DEEPEST = 12
"""More levels than any table that fits in memory needs."""

_ROW_BITS = 40

type Shorts = NDArray[np.uint16]


class KDTree(NamedTuple):
    """Blocks are numbered leaves first, style by style, and each node after its children.

    Leaf `b` holds the segments `rows[b]` (-1 for none). `links[b]` has a block's PARENT (-1 for
    none), its SLOT there, its FIRST_CHILD and its STYLE. Each style has a node in `roots`, even if
    it has no segment.

    `corners[b, pair, slot]` is two coordinates of a leaf's segment, or of the low corner of a
    node's child. The nodes' high corners follow the last block. Column `j` is coordinate `axes[j]`,
    so that each nested model ends with a pair, and runs from 0 to TOP over its range.
    """

    rows: Ints
    links: Ints
    roots: Ints
    corners: Shorts
    axes: Ints


def build_tree(data: FoldedData, spans: Floats) -> KDTree:
    """`spans` are the columns' ranges, at some fold's scale."""
    axes, weights = _lay_out(tuple(data.descriptor_counts.tolist()))
    sizes = np.bincount(data.file_styles, data.sizes, data.style_count).tolist()
    links, roots, leaves = _link_blocks(tuple(max(-int(-size // WIDTH), 1) for size in sizes))
    rows = np.full((leaves[-1], WIDTH), -1)
    corners = np.empty((2 * len(links) - len(rows), axes[-1] // 2 + 1, WIDTH, 2), np.uint16)
    points = np.zeros((len(data.values), 2 * corners.shape[1]), np.uint16)
    spread = np.zeros((2, points.shape[1]), np.float32)
    spread[0, axes] = (spans / max(spans.max(), 1e-300)) ** 2 * weights
    _round(data.values, data.ranges[0], TOP / np.maximum(data.ranges[1], 1e-300), axes, points)
    files = data.offsets, data.file_styles, WIDTH * leaves
    _sort_into_boxes(points, spread, *files, np.empty((128, 2), np.int64), rows.reshape(-1))
    _fill_boxes(points, rows, links, corners)
    return KDTree(rows, links, roots, corners, axes)


@lru_cache(256)
def _lay_out(counts: tuple[int, ...]) -> tuple[Ints, Floats]:
    """Each column's axis, and its weight when a split is chosen."""
    widths = np.diff(counts, prepend=0)
    first_model = np.arange(len(counts)).repeat(widths)
    # Splits on the columns that the small models share save the most work.
    weights = (len(counts) - first_model).astype(np.float64) ** 3
    return np.arange(counts[-1]) + offsets_of(widths % 2)[first_model], weights


@lru_cache(256)
def _link_blocks(leaves_by_style: tuple[int, ...]) -> tuple[Ints, Ints, Ints]:
    """With where each style's leaves start."""
    leaves, counts = sum(leaves_by_style), np.array(leaves_by_style)
    links = np.full((leaves + leaves // (WIDTH - 1) + DEEPEST * len(counts), 4), -1)
    roots = np.empty(len(counts), np.int64)
    return links[: _link(counts, leaves, links, roots)], roots, offsets_of(counts)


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
def _round(values: Floats, low: Floats, shrink: Floats, axes: Ints, points: Shorts) -> None:
    for row in range(len(values)):
        for j in range(len(axes)):
            points[row, np.uint64(axes[j])] = np.int32((values[row, j] - low[j]) * shrink[j] + 0.5)


@kernel
def _sort_into_boxes(
    points: Shorts, spread: Singles, offsets: Ints, file_styles: Ints, starts: Ints, work: Ints,
    order: Ints,
) -> None:  # fmt: skip
    """Put each style's rows in k-d tree order from its start, splitting only between blocks."""
    for style in range(len(starts) - 1):
        stop = starts[style]
        for file in range(len(file_styles)):
            if file_styles[file] == style:
                for row in range(offsets[file], offsets[file + 1]):
                    order[stop], stop = row, stop + 1
        work[0, 0], work[0, 1], pending = starts[style], stop, 1
        while pending:
            pending -= 1
            first, stop = work[pending, 0], work[pending, 1]
            if stop - first > WIDTH:
                block = WIDTH
                while block * WIDTH < stop - first:
                    block *= WIDTH
                rows = order[first:stop]
                middle = _split(points, rows, _widest_axis(points, spread, rows), block)
                work[pending, 1] = first + middle
                work[pending + 1, 0], work[pending + 1, 1] = first + middle, stop
                pending += 2


@helper
def _widest_axis(points: Shorts, spread: Singles, rows: Ints) -> int:
    """By the gaps within a few pairs of rows. `spread` has the axes' weights, and a spare row."""
    widths, found, widest = spread[1], 0, np.float32(0)
    for axis in range(len(widths)):
        widths[axis] = 0
    half = len(rows) >> 1
    for at in range(0, half, 2 + (half >> 5)):
        one, other = points[np.uint64(rows[at])], points[np.uint64(rows[at + half])]
        for axis in range(len(widths)):
            gap = np.float32(one[axis]) - np.float32(other[axis])
            widths[axis] += gap * gap
    for axis in range(len(widths)):
        width = widths[axis] * spread[0, axis]
        found, widest = axis if width > widest else found, max(width, widest)
    return found


@helper
def _split(points: Shorts, rows: Ints, axis: int, block: int) -> int:
    """Put the lower rows along the axis first, as many whole blocks as reach about the mean."""
    # Each row carries its key in its high bits, and is moved without a branch to mispredict.
    total = lower = np.int64(0)
    for at in range(len(rows)):
        key = np.int64(points[np.uint64(rows[at]), np.uint64(axis)])
        rows[at] |= key << _ROW_BITS
        total += key
    mean = (total // len(rows) + 1) << _ROW_BITS
    for at in range(len(rows)):
        lower += rows[at] < mean
    middle = min(max(int(lower + block // 2) // block, 1), (len(rows) - 1) // block) * block
    # Quickselect. No two keys are equal, so a pivot above the least leaves rows on both sides.
    left, right = np.int64(0), np.int64(len(rows))
    while left < middle < right:
        a, b, c = rows[left], rows[middle], rows[right - 1]
        pivot, edge = max(min(a, b), min(max(a, b), c)), np.uint64(left)
        pivot += pivot == min(a, b, c)
        for at in range(np.uint64(left), np.uint64(right)):
            moved = rows[at]
            rows[at], rows[edge] = rows[edge], moved
            edge += np.uint64(moved < pivot)
        cut = np.int64(edge)
        left, right = (cut, right) if cut <= middle else (left, cut)
    for at in range(len(rows)):
        rows[at] &= (1 << _ROW_BITS) - 1
    return middle


@kernel
def _fill_boxes(points: Shorts, rows: Ints, links: Ints, corners: Shorts) -> None:
    """An empty slot repeats its block's first, so that it widens no box."""
    nodes, pairs = len(links) - len(rows), corners.shape[1]
    for block in range(len(links)):
        parent, place = links[block, PARENT], links[block, SLOT]
        low, high = corners[block], corners[block + nodes * (block >= len(rows))]
        for slot in range(WIDTH if block < len(rows) else 0):
            point = points[np.uint64(max(rows[block, slot * (rows[block, slot] >= 0)], 0))]
            for pair in range(pairs):
                low[pair, slot, 0], low[pair, slot, 1] = point[2 * pair], point[2 * pair + 1]
        for pair in range(pairs if parent >= 0 else 0):
            for half in range(2):
                least, most = low[pair, 0, half], high[pair, 0, half]
                for slot in range(1, WIDTH):
                    least = min(least, low[pair, slot, half])
                    most = max(most, high[pair, slot, half])
                for slot in range(place, place + 1 if place else WIDTH):
                    corners[parent, pair, slot, half] = least
                    corners[parent + nodes, pair, slot, half] = most
