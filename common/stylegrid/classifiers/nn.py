"""The nearest-neighbour classifier: exact, and for all nested models in one search.

Only the nearest style is wanted, not its distance. So the search starts at the leaves that won the
segment before, takes the style found there as the leader, and only looks for a segment of another
style that is nearer. The leader's own tree is opened only if it loses the lead.

It runs in float32, with limits wide enough to cover rounding. Where that leaves two styles close,
a second pass settles them in float64, so the answers are the same on every processor.
"""

import numpy as np

from stylegrid.arrays import Floats, Ints, Singles
from stylegrid.classifiers.box_tree import FIRST_CHILD, STYLE, BoxTree
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.decision import TIE, winner
from stylegrid.classifiers.lanes import (
    LANES,
    add_square,
    below,
    equal,
    first_bit,
    least,
    load,
    maximum,
    minimum,
    repeat,
    store,
)
from stylegrid.classifiers.trial import Trial

# Rounding to float32 moves a distance d by less than 1e-4 d + 1e-9 |query|²; these cover both
# sides of a comparison several times over.
_RELATIVE_SLACK = 1e-3
_QUERY_SLACK = 1e-8
_FARTHEST = 1e15
"""A query is clipped to this, so that its squares fit in float32."""
_DEEPEST = 8


def predict(trial: Trial) -> Ints:
    return _search_folds(trial, trial.moments.scale)


def predict_raw(trial: Trial) -> Ints:
    """The same without standardising: pulses, semitones and counts weigh alike."""
    return _search_folds(trial, np.ones_like(trial.moments.scale))


def _search_folds(trial: Trial, scale: Floats) -> Ints:
    models, columns = len(trial.widths), trial.values.shape[1]
    # Splits on the columns that the small models share save the most work.
    users = models - trial.widths.searchsorted(np.arange(columns), "right")
    tree = BoxTree(trial, scale[0] ** 2 * users**3)
    scratch = (
        np.empty(columns, np.float32),
        np.empty((models, trial.style_count)),
        np.empty(models, np.float32),
        np.empty((2, models), np.int64),
        np.empty(trial.style_count, np.int64),
        np.empty((_DEEPEST * LANES + models, 2), np.int64),
        np.empty((len(tree.links) - tree.leaves, models, LANES), np.float32),
    )
    answers = trial.blank_answers()
    bounds = trial.fold_offsets.tolist()
    for fold, centre in enumerate(trial.moments.centre):
        tree.fit(fold, centre, scale[fold])
        _search(
            trial.values,
            trial.tested,
            bounds[fold],
            bounds[fold + 1],
            trial.widths,
            centre,
            scale[fold],
            tree.rows,
            tree.links,
            tree.tops,
            tree.low,
            tree.high,
            answers,
            *scratch,
        )
    return answers


@helper
def _exact_distance(a: Floats, b: Floats, scale: Floats, width: int) -> float:
    total = 0.0
    for j in range(width):
        gap = (a[j] - b[j]) * scale[j]
        total += gap * gap
    return total


@kernel
def _search(
    values: Floats,
    tested: Ints,
    first_test: int,
    stop_test: int,
    widths: Ints,
    centre: Floats,
    scale: Floats,
    rows: Ints,
    links: Ints,
    tops: Ints,
    low: Singles,
    high: Singles,
    answers: Ints,
    query: Singles,
    nearest: Floats,
    limit: Singles,
    per_model: Ints,
    unsearched: Ints,
    stack: Ints,
    box_distance: Singles,
) -> None:
    """Sets of models are bit masks.

    For each model: `nearest` is the least distance found to each style; nothing beyond `limit`
    matters; `leader` is the style that is clearly nearest so far, or -1; `seeds` is its leaf.
    `unsearched[style]` is the models for which that style's tree may hide something that matters.
    """
    models, styles = nearest.shape
    leaves, every_model = len(rows), (1 << models) - 1
    leader, seeds = per_model[0], per_model[1]
    for model in range(models):
        seeds[model] = 0

    for test in range(first_test, stop_test):
        segment, slack = values[tested[test]], 4 * TIE
        for j in range(len(query)):
            scaled = (segment[j] - centre[j]) * scale[j]
            slack += _QUERY_SLACK * scaled * scaled
            scaled = scaled if scaled < _FARTHEST else _FARTHEST
            query[j] = scaled if scaled > -_FARTHEST else -_FARTHEST
        height, wanted, settling = 0, every_model, False
        for model in range(models):
            limit[model], leader[model] = np.inf, -1
            if model == 0 or seeds[model] != seeds[model - 1]:
                stack[height, 0], stack[height, 1] = seeds[model], -1
                height += 1

        while wanted:
            for style in range(styles):
                unsearched[style] = wanted
                for model in range(models):
                    nearest[model, style] = np.inf
            active, last_hope = wanted, 0

            while True:
                if height == 0 or active == 0:
                    # Open the next style that does not lead in some model.
                    height, active = 0, 0
                    for style in range(styles):
                        active = unsearched[style]
                        for model in range(models):
                            active &= ~((leader[model] == style) << model)
                        if active:
                            unsearched[style] &= ~active
                            for block in range(tops[style, 0], tops[style, 1]):
                                stack[height, 0], stack[height, 1] = block, -1
                                height += 1
                            break
                    if active == 0:
                        break
                    # With all other styles searched, taking the lead ends a model's search.
                    last_hope = active
                    for style in range(styles):
                        last_hope &= ~unsearched[style]
                    continue

                height -= 1
                block, box = stack[height, 0], stack[height, 1]
                reached, widest = active, np.float32(0)
                for model in range(models):
                    if box >= 0 and box_distance[box // LANES, model, box % LANES] >= limit[model]:
                        reached &= ~(1 << model)
                    if reached >> model & 1 and limit[model] > widest:
                        widest = limit[model]

                total, done, model = repeat(np.float32(0)), 0, 0
                if block >= leaves:
                    node, children, closest = block - leaves, 0, 0
                    for model in range(models):
                        if reached >> model == 0:
                            store(box_distance, node, model, repeat(np.float32(np.inf)))
                            continue
                        for j in range(done, widths[model]):
                            point = repeat(query[np.uint64(j)])
                            inside = minimum(
                                maximum(point, load(low, block, j)), load(high, node, j)
                            )
                            total = add_square(total, inside, point)
                        done = widths[model]
                        store(box_distance, node, model, total)
                        if reached >> model & 1:
                            children |= below(total, limit[model])
                    closest = children & equal(total, least(total))
                    for group in (children & ~closest, closest):
                        while group:
                            lane = first_bit(group)
                            group &= group - 1
                            stack[height, 0] = links[block, FIRST_CHILD] + lane
                            stack[height, 1] = node * LANES + lane
                            height += 1
                    continue

                style = links[block, STYLE]
                for model in range(models):
                    if reached >> model == 0:
                        break
                    for j in range(done, widths[model]):
                        total = add_square(total, load(low, block, j), repeat(query[np.uint64(j)]))
                    done = widths[model]
                    if not below(total, widest):
                        break
                    close = below(total, limit[model])
                    if not close or not reached >> model & 1:
                        continue
                    distance = least(total)
                    if settling:
                        while close:
                            other = values[rows[block, first_bit(close)]]
                            close &= close - 1
                            exact = _exact_distance(segment, other, scale, done)
                            if exact < nearest[model, style]:
                                nearest[model, style] = exact
                    elif distance < nearest[model, style]:
                        nearest[model, style] = distance
                        reach = np.float32(distance * (1 + _RELATIVE_SLACK) + slack)
                        leader[model] = style
                        if reach < limit[model]:
                            limit[model], seeds[model] = reach, block
                        for rival in range(styles):
                            if rival != style and nearest[model, rival] < limit[model]:
                                leader[model] = -1
                        if leader[model] >= 0:
                            active &= ~(last_hope & 1 << model)

            for model in range(models):
                if wanted >> model & 1 and (settling or leader[model] >= 0):
                    answers[model, test] = winner(nearest[model]) if settling else leader[model]
                    wanted &= ~(1 << model)
            settling = True
