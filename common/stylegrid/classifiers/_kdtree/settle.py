"""Exact distances to the few segments that rounded ones leave in doubt, and the answer by them."""

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.classifiers._kdtree import simd
from stylegrid.classifiers._kdtree.distances import leaf_distances, nearest_of
from stylegrid.classifiers._kdtree.state import Search, Wanted
from stylegrid.classifiers._kdtree.tree import STYLE
from stylegrid.classifiers.compiled import ZERO, helper
from stylegrid.classifiers.decision import vote


@helper
def settle(search: Search, fold: int) -> None:
    """Answer each query in each model where it still has a `reach`."""
    for model in range(len(search.pair_counts)):
        in_doubt = simd.below(simd.repeat(0), simd.load(search.reach, 0, model))
        if not in_doubt:
            continue
        search.exact[:] = np.inf
        for at in range(search.near_leaves[model, 0]):
            _measure_leaf(search, fold, model, search.near_leaves[model, 1 + at])
        while in_doubt:
            query, in_doubt = simd.first_bit(in_doubt), in_doubt & in_doubt - 1
            test, exact = search.tests[search.queries[query]], search.exact[query]
            kept = search.wanted != Wanted.WINNERS
            scores = search.scores[model * kept, test * kept]
            if search.wanted == Wanted.DISTANCES:
                for style in range(len(scores)):
                    scores[style] = -exact[style, 0]
            else:
                search.predictions[model, test] = vote(exact, scores)


@helper
def _measure_leaf(search: Search, fold: int, model: int, leaf: int) -> None:
    style, scale = search.links[leaf, STYLE], search.scales[fold]
    last = simd.load(search.nearest, nearest_of(search, model, style), search.nearest.shape[1] - 1)
    reach = simd.widened(last, search.margins[fold, model])
    sums = simd.spread(search.absent, 0, leaf)
    sums = leaf_distances(search, sums, leaf, ZERO, search.pair_counts[model])
    reach = simd.minimum(reach, simd.load(search.reach, 0, model))
    slots, near = simd.slots_below(sums, reach), ZERO
    simd.store(search.leaf_distances, 0, 0, sums)
    while slots or near:
        if not near:
            slot, slots = simd.first_bit(slots), slots & slots - 1
            near = simd.below(simd.load(search.leaf_distances, 0, slot), reach)
        query, near = simd.first_bit(near), near & near - 1
        one, other = search.values[search.queries[query]], search.values[search.rows[leaf, slot]]
        distance = 0.0
        for j in range(search.descriptor_counts[model]):
            gap = (one[j] - other[j]) * scale[j]
            distance += gap * gap
        _insert(search.exact[query, style], distance)
        _insert(search.exact[query, -1], distance)


@helper
def _insert(nearest: Floats, distance: float) -> None:
    at = len(nearest) - 1
    if distance < nearest[at]:
        while at and nearest[at - 1] > distance:
            nearest[at] = nearest[at - 1]
            at -= 1
        nearest[at] = distance
