"""The exact search for the style of the nearest training segment, in all nested models at once.

Only the style is wanted, not the distance. So a search starts at the leaf that won the segment
before, takes its style as the leader, and looks only for a nearer segment of another style. The
leader's own tree is opened only if it loses the lead.

It runs in float32, with limits wide enough to cover rounding. Where that leaves two styles close,
a second pass *settles* them in float64, so the predictions are the same on every processor.

Distances are squared. A set of models, or of a node's children, is a bit mask.
"""

from typing import Any, NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints, Singles
from stylegrid.classifiers._kdtree import simd
from stylegrid.classifiers._kdtree.simd import VECTOR_SIZE
from stylegrid.classifiers._kdtree.tree import DEEPEST, FIRST_CHILD, KDTree
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.decision import winner
from stylegrid.classifiers.folded_data import TIE, FoldedData

# Rounding to float32 moves a distance d by less than 2e-4 d + 1e-9 |query|², for up to a thousand
# columns. These cover both sides of a comparison, with room to spare.
_RELATIVE_SLACK = 1e-3
_QUERY_SLACK = 1e-8
_FARTHEST = 1e15
"""A query is clipped to this, so that its squares fit in float32."""
_ZERO = np.float32(0)


class Search(NamedTuple):
    """Every array that the kernel reads or works in."""

    # The data's values and models, the fold's standardisation, and the KDTree.
    values: Floats
    descriptor_counts: Ints
    centre: Floats
    scale: Floats
    rows: Ints
    links: Ints
    roots: Ints
    low: Singles
    high: Singles
    # The segment in hand, standardised.
    query: Singles
    # By model: the least distance found to each style; the distance beyond which nothing matters;
    # the style that is clearly nearest so far, or -1; and the nearest segment's leaf and style.
    nearest: Floats
    limit: Singles
    leader: Ints
    seed: Ints
    # By style: the models for which its tree may still hide something that matters.
    unsearched: Ints
    # Within one style: each model's limit, or 0 if it has no need of this style; the nodes to open,
    # with how many models want them; and each model's distances to the open node's children.
    reach: Singles
    stack: Ints
    boxes: Singles


class _Pass(NamedTuple):
    row: int
    slack: float
    settling: bool


def new_search(data: FoldedData, tree: KDTree) -> Search:
    """The caller fills in `centre` and `scale` for each fold."""
    models, columns = len(data.descriptor_counts), data.values.shape[1]
    centre, scale = np.empty((2, columns))
    fold = data.values, data.descriptor_counts, centre, scale
    return Search(
        *fold,
        tree.rows,
        tree.links,
        tree.roots,
        tree.low,
        tree.high,
        query=np.empty(columns, np.float32),
        nearest=np.empty((models, data.style_count)),
        limit=np.empty(models, np.float32),
        leader=np.empty(models, np.int64),
        seed=np.zeros((models, 2), np.int64),
        unsearched=np.empty(data.style_count, np.int64),
        reach=np.empty(models, np.float32),
        stack=np.empty((DEEPEST * VECTOR_SIZE, 2), np.int64),
        boxes=np.empty((1, models, VECTOR_SIZE), np.float32),
    )


@kernel
def classify_rows(tested: Ints, first: int, stop: int, predictions: Ints, *fields: Any) -> None:
    """Answer `tested[first:stop]`. The Search comes unpacked, which Numba takes in much faster."""
    search = Search(*fields)
    models, styles = search.nearest.shape
    for test in range(first, stop):
        current = _take_query(search, tested[test])
        undecided = (1 << models) - 1
        while undecided:
            for style in range(styles):
                search.unsearched[style] = undecided
                for model in range(models):
                    search.nearest[model, style] = np.inf
            if not current.settling:
                _start_at_seeds(search, current)
            _search_rivals(search, current)
            for model in range(models):
                leader = search.leader[model]
                if undecided >> model & 1 and (current.settling or leader >= 0):
                    predictions[model, test] = (
                        winner(search.nearest[model]) if leader < 0 else leader
                    )
                    undecided &= ~(1 << model)
            current = _Pass(current.row, current.slack, True)


@helper
def _take_query(search: Search, row: int) -> _Pass:
    size = 0.0
    for j in range(len(search.query)):
        scaled = (search.values[row, j] - search.centre[j]) * search.scale[j]
        size += scaled * scaled
        scaled = scaled if scaled < _FARTHEST else _FARTHEST
        search.query[j] = scaled if scaled > -_FARTHEST else -_FARTHEST
    return _Pass(row, 4 * TIE + _QUERY_SLACK * size, False)


@helper
def _widened(distance: float, current: _Pass) -> Any:
    return np.float32(distance * (1 + _RELATIVE_SLACK) + current.slack)


@helper
def _extend(search: Search, total: Any, leaf: int, first: int, stop: int) -> Any:
    """`total` plus the distances to a leaf's segments in columns `first` to `stop`."""
    # Unsigned, or Numba would check each index for a negative value.
    for j in range(np.uint64(first), np.uint64(stop)):
        total = simd.add_square(total, simd.repeat(search.query[j]), simd.load(search.low, leaf, j))
    return total


@helper
def _leads(search: Search, model: int, style: int) -> bool:
    clear = True
    for rival in range(search.nearest.shape[1]):
        clear &= (rival == style) | (search.nearest[model, rival] >= search.limit[model])
    return clear


@helper
def _start_at_seeds(search: Search, current: _Pass) -> None:
    for model in range(len(search.descriptor_counts)):
        leaf, style = search.seed[model, 0], search.seed[model, 1]
        distance = simd.least(
            _extend(search, simd.repeat(_ZERO), leaf, 0, search.descriptor_counts[model])
        )
        search.nearest[model, style], search.leader[model] = distance, style
        search.limit[model] = _widened(distance, current)


@helper
def _search_rivals(search: Search, current: _Pass) -> None:
    """Search until, in each model, no style but the leader is left unsearched."""
    style, unsearched = 0, search.unsearched
    while style < len(unsearched):
        models = unsearched[style]
        for model in range(len(search.descriptor_counts)):
            models &= ~((search.leader[model] == style) << model)
            search.reach[model] = search.limit[model] if models >> model & 1 else _ZERO
        if models:
            unsearched[style] &= ~models
            # With all other styles searched, taking the lead ends a model's search.
            last = models
            for other in range(len(unsearched)):
                last &= ~unsearched[other]
            _search_tree(search, current, style, last)
        style = 0 if models else style + 1


@helper
def _search_tree(search: Search, current: _Pass, style: int, last: int) -> None:
    stack, reach = search.stack, search.reach
    stack[0, 0], stack[0, 1], height = search.roots[style], len(reach), 1
    while height:
        height -= 1
        node, depth = stack[height, 0], stack[height, 1]
        while depth and not reach[depth - 1]:
            depth -= 1
        if not depth:
            continue
        closest, seen, bottom = _measure_boxes(search, node, depth), 0, height
        # The closest child goes first, since it may well lower the limits. Then each child is
        # searched in the models up to the largest that it matters to.
        for step in range(depth, -1, -1):
            model = step - (step == depth)
            children = simd.below(simd.load(search.boxes, 0, model), reach[model])
            children &= closest if step == depth else ~seen
            while children and reach[model]:
                slot = simd.first_bit(children)
                children, seen = children & children - 1, seen | 1 << slot
                child = search.links[node, FIRST_CHILD] + slot
                if child < len(search.rows):
                    _visit_leaf(search, current, style, last, child, model + 1)
                else:
                    stack[height, 0], stack[height, 1] = child, model + 1
                    height += 1
        if height > bottom:
            for k in range(2):
                stack[bottom, k], stack[height - 1, k] = stack[height - 1, k], stack[bottom, k]


@helper
def _measure_boxes(search: Search, node: int, depth: int) -> Any:
    """Fill `boxes` for the first `depth` models. Returns the closest children in the last."""
    total, done = simd.repeat(_ZERO), 0
    for model in range(depth):
        for j in range(np.uint64(done), np.uint64(search.descriptor_counts[model])):
            point = simd.repeat(search.query[j])
            low, high = (
                simd.load(search.low, node, j),
                simd.load(search.high, node - len(search.rows), j),
            )
            total = simd.add_square(total, point, simd.minimum(simd.maximum(point, low), high))
        done = search.descriptor_counts[model]
        simd.store(search.boxes, 0, model, total)
    return simd.equal(total, simd.least(total))


@helper
def _visit_leaf(
    search: Search, current: _Pass, style: int, last: int, leaf: int, depth: int
) -> None:
    total, done = simd.repeat(_ZERO), 0
    for model in range(depth):
        total, done = (
            _extend(search, total, leaf, done, search.descriptor_counts[model]),
            search.descriptor_counts[model],
        )
        if not simd.any_below(total, search.reach[model]):
            continue
        if current.settling:
            _settle(search, current.row, style, leaf, model, simd.below(total, search.limit[model]))
            continue
        distance, nearest = simd.least(total), search.nearest[model]
        if distance >= nearest[style]:
            continue
        nearest[style] = distance
        if _widened(distance, current) < search.limit[model]:
            search.limit[model] = _widened(distance, current)
            search.seed[model, 0], search.seed[model, 1] = leaf, style
        leads = _leads(search, model, style)
        search.leader[model] = style if leads else -1
        search.reach[model] = _ZERO if leads & last >> model else search.limit[model]


@helper
def _settle(search: Search, row: int, style: int, leaf: int, model: int, close: int) -> None:
    while close:
        other, distance = search.rows[leaf, simd.first_bit(close)], 0.0
        close &= close - 1
        for j in range(search.descriptor_counts[model]):
            gap = (search.values[row, j] - search.values[other, j]) * search.scale[j]
            distance += gap * gap
        if distance < search.nearest[model, style]:
            search.nearest[model, style] = distance
