"""What the neighbour search reads and works in, since kernels allocate nothing."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints, Singles
from stylegrid.classifiers._kdtree.simd import WIDTH
from stylegrid.classifiers._kdtree.tree import DEEPEST, TOP, Shorts, build_tree
from stylegrid.classifiers.compiled import LANES
from stylegrid.classifiers.folded_data import TIE, FoldedData

type Vectors = NDArray[np.int32]

FAR = 2**30
"""More than any rounded distance, and what a slot with no training segment starts from."""
_DIAGONAL = 32_000
"""Of the box around all segments once they are rounded. Its square is below FAR."""


class Wanted(IntEnum):
    WINNERS = 0
    VOTES = 1
    DISTANCES = 2


class Search(NamedTuple):
    wanted: int
    predictions: Ints
    scores: Floats
    # From the FoldedData, each fold's scales, and the KDTree.
    values: Floats
    descriptor_counts: Ints
    tested: Ints
    fold_offsets: Ints
    scales: Floats
    rows: Ints
    links: Ints
    roots: Ints
    corners: Shorts
    # Each model's number of pairs. By fold: what rounds `corners`; and by model too, the gap
    # between two rounded distances, not squared, that proves which of them is less.
    pair_counts: Ints
    factors: Singles
    margins: Singles
    # The fold in hand: the rounded corners, twice over one memory; FAR for each slot without a
    # training segment; each row's place in `tested`, or -1; and the tested rows' places in `rows`.
    coordinates: NDArray[np.int16]
    pairs: Vectors
    absent: Vectors
    tests: Ints
    places: Ints
    # The queries in hand: their rows and coordinates, and for each leaf the last queries to visit.
    queries: Ints
    query_pairs: Vectors
    visited: Ints
    # By model: each style's k least distances; the distance beyond which nothing matters; the
    # same, but 0 for a query that is decided; and the least distances to all styles but one.
    nearest: Vectors
    limit: Vectors
    reach: Vectors
    rivals: Vectors
    # By model: how many leaves have come within reach, and then which.
    near_leaves: Ints
    # By level of the tree: the open node's first child, its depth and the children to go; and by
    # model too, the children within reach. Then the distances to the open leaf.
    path: Ints
    within_reach: Ints
    leaf_distances: Vectors
    # By query: the k least exact distances to each style, and last to any.
    exact: Floats


def new_search(data: FoldedData, scales: Floats, k: int, wanted: Wanted) -> Search:
    spans, counts, styles = scales * data.ranges[1], data.descriptor_counts, data.style_count
    tree = build_tree(data, spans[0])
    models, (blocks, pairs, _, _) = len(counts), tree.corners.shape
    units = _DIAGONAL / np.maximum(np.hypot.reduce(spans, axis=1, keepdims=True), 1e-3)
    factors = np.zeros((len(scales), pairs, WIDTH, 2), np.float32)
    factors[:, tree.axes // 2, :, tree.axes % 2] = (spans * (units / TOP)).T[..., None]
    # On both sides of a comparison, the fold's rounding moves a gap by up to 1 in each column, and
    # the tree's moves a distance by up to _DIAGONAL / TOP.
    margins = 2.02 * np.sqrt(counts) + 2 + math.sqrt(2 * TIE) * units
    rounded = np.empty((blocks, pairs, WIDTH), np.int32)
    query_pairs, nearest, *rest = _vectors(
        (1, pairs),
        (models * styles, k),
        *[(1, models), (1, models), (models, k), (1, WIDTH)],
    )
    limit, reach, rivals, leaf_distances = rest
    scored = (1, 1) if wanted == Wanted.WINNERS else (models, len(data.tested))
    return Search(
        int(wanted),
        data.blank_predictions(),
        np.empty((*scored, styles)),
        data.values,
        counts,
        data.tested,
        data.fold_offsets,
        np.ascontiguousarray(scales),
        tree.rows,
        tree.links,
        tree.roots,
        tree.corners.reshape(blocks, -1),
        pair_counts=tree.axes[counts - 1] // 2 + 1,
        factors=factors.reshape(len(scales), -1),
        margins=margins.astype(np.float32),
        coordinates=rounded.view(np.int16).reshape(blocks, -1),
        pairs=rounded,
        absent=np.empty((1, len(tree.links), WIDTH), np.int32),
        tests=np.full(len(data.values), -1),
        places=np.empty(len(data.values) + 1, np.int64),
        queries=np.empty(LANES, np.int64),
        query_pairs=query_pairs,
        visited=np.full(len(tree.rows), -1),
        nearest=nearest,
        limit=limit,
        reach=reach,
        rivals=rivals,
        near_leaves=np.empty((models, 1 + len(tree.rows)), np.int64),
        path=np.empty((DEEPEST, 3), np.int64),
        within_reach=np.empty((DEEPEST, models), np.int64),
        leaf_distances=leaf_distances,
        exact=np.empty((LANES, styles + 1, k)),
    )


def _vectors(*shapes: tuple[int, int]) -> list[Vectors]:
    """Empty tables of vectors, none of which straddles two cache lines."""
    memory = np.empty((sum(a * b for a, b in shapes) + 1) * LANES, np.int32)
    first, tables = -memory.ctypes.data // 4 % LANES, []
    for a, b in shapes:
        tables.append(memory[first : first + a * b * LANES].reshape(a, b, LANES))
        first += a * b * LANES
    return tables
