"""The search for the nearest training segments, in all nested models at once.

It takes LANES test segments that lie close together as its *queries*, and opens a block if any of
them needs it. Coordinates are rounded to 16 bits, and every limit has a margin that covers that.
Where rounded distances do not prove the answer, `settle` takes exact ones. So the results are the
same on every processor, and the order of the search changes only its speed.

Distances are squared. A set of queries, or of a block's slots, has a bit for each.
"""

from typing import Any, NamedTuple

import numpy as np

from stylegrid.classifiers._kdtree import simd
from stylegrid.classifiers._kdtree.distances import leaf_distances, measure_boxes, nearest_of
from stylegrid.classifiers._kdtree.settle import settle
from stylegrid.classifiers._kdtree.simd import WIDTH
from stylegrid.classifiers._kdtree.state import FAR, Search, Wanted
from stylegrid.classifiers._kdtree.tree import FIRST_CHILD, PARENT, SLOT, STYLE
from stylegrid.classifiers.compiled import LANES, ZERO, helper, kernel

_GLANCE = 5
"""A first look for near segments opens only boxes within the limit halved this many times."""
_CHILD, _DEPTH, _TO_GO = range(3)


class _Visit(NamedTuple):
    """One search of one style's tree, for the queries with this `number`."""

    fold: int
    number: int
    style: int
    halvings: int


@kernel
def search_folds(*fields: Any) -> None:
    """The Search comes unpacked, which Numba takes in much faster."""
    search, number = Search(*fields), ZERO
    for fold in range(len(search.scales)):
        tests = range(search.fold_offsets[fold], search.fold_offsets[fold + 1])
        for test in tests:
            search.tests[search.tested[test]] = test
        count, first = _enter_fold(search, fold), ZERO
        while first < count:
            own, taken = _take_queries(search, first, count)
            _search_styles(search, fold, number, own, first, taken)
            _decide(search, fold)
            settle(search, fold)
            first, number = first + taken, number + 1
        for test in tests:
            search.tests[search.tested[test]] = -1


@helper
def _enter_fold(search: Search, fold: int) -> int:
    """Round the tree, mark what is held out, and count the `places` of that."""
    factors, count = search.factors[fold], 0
    for block in range(len(search.corners)):
        corners, rounded = search.corners[block], search.coordinates[block]
        for at in range(len(factors)):
            rounded[at] = np.int32(np.float32(corners[at]) * factors[at] + np.float32(0.5))
    search.absent[0, len(search.rows) :] = FAR
    for block in range(len(search.links)):
        absent, is_empty = search.absent[0, block], True
        for slot in range(WIDTH):
            if block < len(search.rows):
                row = search.rows[block, slot]
                is_tested = (row >= 0) & (search.tests[np.uint64(max(row, 0))] >= 0)
                absent[slot] = FAR * ((row < 0) | is_tested)
                search.places[np.uint64(count)] = block * WIDTH + slot
                count += is_tested
            is_empty &= absent[slot] > 0
        parent = search.links[block, PARENT]
        if parent >= 0:
            search.absent[0, parent, search.links[block, SLOT]] = FAR * is_empty
    return count


@helper
def _take_queries(search: Search, first: int, count: int) -> tuple[int, int]:
    """The next places in one style's tree: that style, and how many. Spare queries repeat one."""
    own, taken = search.links[search.places[first] // WIDTH, STYLE], 0
    for query in range(LANES):
        if first + taken < count:
            taken += search.links[search.places[first + taken] // WIDTH, STYLE] == own
        place = np.uint64(search.places[first + taken - 1])
        leaf, slot = place // np.uint64(WIDTH), place % np.uint64(WIDTH)
        search.queries[query] = search.rows[leaf, slot]
        for pair in range(search.pairs.shape[1]):
            search.query_pairs[0, pair, query] = search.pairs[leaf, pair, slot]
    return own, taken


@helper
def _search_styles(
    search: Search, fold: int, number: int, own: int, first: int, taken: int
) -> None:
    """A glance at the queries' own tree sets the limits. It is searched last, if still in doubt."""
    models, styles = len(search.pair_counts), len(search.roots)
    for row in range(len(search.nearest)):
        for rank in range(search.nearest.shape[1]):
            simd.store(search.nearest, row, rank, simd.repeat(FAR))
    for turn in range(styles + 1):
        visit = _Visit(fold, number, (own + turn) % styles, 0 if turn else _GLANCE)
        for model in range(models):
            if not turn:
                search.near_leaves[model, 0] = 0
            if not turn or search.wanted == Wanted.DISTANCES:
                simd.store(search.limit, 0, model, simd.repeat(FAR))
            if turn == styles and search.wanted == Wanted.WINNERS:
                _gather_rivals(search, model, own)
            else:
                simd.store(search.rivals, model, _most_against(search), simd.repeat(0))
            _tighten(search, visit, model)
        for at in range(first, first + taken * (not turn)):
            _visit_leaf(search, visit, search.places[at] // WIDTH, models)
        _search_tree(search, visit)


@helper
def _search_tree(search: Search, visit: _Visit) -> None:
    """A block's depth is how many of the models are measured: up to the last that needs it."""
    path, models = search.path, len(search.pair_counts)
    block, depth, level = search.roots[visit.style], models, ZERO
    while True:
        if block < len(search.rows):
            # No leaf is visited twice, so a glance must measure every model.
            _visit_leaf(search, visit, block, models if visit.halvings else depth)
        else:
            level += 1
            step = path[np.uint64(level)]
            step[_CHILD], step[_DEPTH] = search.links[np.uint64(block), FIRST_CHILD], depth
            step[_TO_GO] = measure_boxes(search, block, level, depth, visit.halvings)
        while not path[np.uint64(level), _TO_GO]:
            level -= 1
            if not level:
                return
        step = path[np.uint64(level)]
        slot = simd.first_bit(step[_TO_GO])
        step[_TO_GO] &= step[_TO_GO] - 1
        block, depth = step[_CHILD] + slot, step[_DEPTH]
        while not search.within_reach[np.uint64(level), np.uint64(depth - 1)] >> slot & 1:
            depth -= 1


@helper
def _visit_leaf(search: Search, visit: _Visit, leaf: int, depth: int) -> None:
    if search.visited[np.uint64(leaf)] == visit.number:
        return
    search.visited[np.uint64(leaf)] = visit.number
    sums, done = simd.spread(search.absent, 0, leaf), ZERO
    for model in range(depth):
        stop = search.pair_counts[np.uint64(model)]
        sums, done = leaf_distances(search, sums, leaf, done, stop), stop
        reach = simd.load(search.reach, 0, model)
        if not simd.below(simd.lowest(sums), reach):
            continue
        near_leaves, own = search.near_leaves[model], nearest_of(search, model, visit.style)
        near_leaves[0] += 1
        near_leaves[np.uint64(near_leaves[0])] = leaf
        if search.nearest.shape[1] == 1:
            _insert(search.nearest, own, 1, simd.lowest(sums))
        else:
            simd.store(search.leaf_distances, 0, 0, sums)
            for slot in range(WIDTH):
                distances = simd.load(search.leaf_distances, 0, slot)
                if simd.below(distances, reach):
                    _insert(search.nearest, own, search.nearest.shape[1], distances)
        _tighten(search, visit, model)


@helper
def _insert(table: Any, row: int, count: int, distances: Any) -> None:
    """Keep each query's `count` least distances, in order."""
    for rank in range(count):
        kept = simd.load(table, row, rank)
        simd.store(table, row, rank, simd.minimum(kept, distances))
        distances = simd.maximum(kept, distances)


@helper
def _tighten(search: Search, visit: _Visit, model: int) -> None:
    own, k = nearest_of(search, model, visit.style), search.nearest.shape[1]
    bound = simd.widened(simd.load(search.nearest, own, k - 1), search.margins[visit.fold, model])
    limit = simd.minimum(simd.load(search.limit, 0, model), bound)
    simd.store(search.limit, 0, model, limit)
    won = _won(search, visit.fold, model, visit.style)
    simd.store(search.reach, 0, model, simd.without(limit, won))


@helper
def _most_against(search: Search) -> int:
    """How many of the k votes a majority can do without."""
    return int((search.nearest.shape[1] - 1) >> 1)


@helper
def _gather_rivals(search: Search, model: int, style: int) -> None:
    count = _most_against(search) + 1
    for rank in range(count):
        simd.store(search.rivals, model, rank, simd.repeat(FAR))
    for rival in range(len(search.roots)):
        for rank in range(count * (rival != style)):
            distances = simd.load(search.nearest, nearest_of(search, model, rival), rank)
            _insert(search.rivals, model, count, distances)


@helper
def _won(search: Search, fold: int, model: int, style: int) -> int:
    """The queries for which a style is sure of a majority against `rivals`."""
    own = simd.load(search.nearest, nearest_of(search, model, style), search.nearest.shape[1] >> 1)
    rival = simd.load(search.rivals, model, _most_against(search))
    return int(simd.below(simd.widened(own, search.margins[fold, model]), rival))


@helper
def _decide(search: Search, fold: int) -> None:
    """Predict for the queries with a sure majority, and leave the others a `reach` to settle in."""
    for model in range(len(search.pair_counts)):
        reach = simd.load(search.limit, 0, model)
        if search.wanted == Wanted.DISTANCES:
            reach = simd.repeat(FAR)
        for style in range(len(search.roots) * (search.wanted == Wanted.WINNERS)):
            if simd.below(simd.load(search.nearest, nearest_of(search, model, style), 0), reach):
                _gather_rivals(search, model, style)
                won = _won(search, fold, model, style)
                reach = simd.without(reach, won)
                while won:
                    test = search.tests[search.queries[simd.first_bit(won)]]
                    search.predictions[model, test] = style
                    won &= won - 1
        simd.store(search.reach, 0, model, reach)
