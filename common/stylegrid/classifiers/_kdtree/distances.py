"""Rounded distances from the queries to a block's slots."""

from typing import Any

import numpy as np

from stylegrid.classifiers._kdtree import simd
from stylegrid.classifiers._kdtree.state import Search
from stylegrid.classifiers.compiled import helper


@helper
def nearest_of(search: Search, model: int, style: int) -> int:
    """A row of `search.nearest`."""
    return model * len(search.roots) + style


@helper
def leaf_distances(search: Search, sums: Any, leaf: int, pair: int, stop: int) -> Any:
    """`sums` plus the distances to a leaf's segments, from one pair of columns up to `stop`."""
    while pair < stop:
        queries = simd.load(search.query_pairs, 0, pair)
        sums, pair = simd.add_points(sums, queries, search.pairs, leaf, pair), pair + 1
    return sums


@helper
def measure_boxes(search: Search, node: int, level: int, depth: int, halvings: int) -> int:
    """Fill `within_reach` for the first `depth` models. Returns the children that any needs."""
    sums, pair, needed = simd.spread(search.absent, 0, node), 0, 0
    high = node + len(search.links) - len(search.rows)
    # Unsigned, or Numba would check each index for a negative value.
    for model in range(np.uint64(depth)):
        while pair < search.pair_counts[model]:
            queries = simd.load(search.query_pairs, 0, pair)
            sums, pair = simd.add_boxes(sums, queries, search.pairs, node, high, pair), pair + 1
        reach = simd.halved(simd.load(search.reach, 0, model), halvings)
        near = simd.slots_below(sums, reach)
        search.within_reach[np.uint64(level), model] = near
        needed |= near
    return needed
