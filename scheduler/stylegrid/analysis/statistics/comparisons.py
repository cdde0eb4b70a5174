"""Paired comparisons by balanced accuracy: of classifiers, models, windows and whole melodies.

Both sides of a difference are scored on the same files, in the same resamples, and averaged over
the experiments that both have, so an unfinished sweep favours neither.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from stylegrid.analysis.statistics.evidence import Evidence
from stylegrid.analysis.statistics.resampling import interval, margins
from stylegrid.arrays import Bools, Floats, Singles
from stylegrid.experiment import scores
from stylegrid.experiment.grid import classifier_label, model_label

Comparison = dict[str, Any]
"""`options`, best first, and each of their `pairs`, with intervals that hold for all at once."""


class Plane(NamedTuple):
    """Scores by point, and which points are measurably `worse` than the `best`."""

    scores: dict[str, Floats]
    best: int | None
    worse: Bools


def classifiers(evidence: Evidence) -> Comparison:
    return _along(evidence, 2, [classifier_label(key) for key in evidence.grid.classifiers])


def models(evidence: Evidence) -> Comparison:
    return _along(evidence, 1, [model_label(key) for key in evidence.grid.models])


def voting(evidence: Evidence) -> Comparison:
    """Single "segments" and their "vote", both over all windows, and "whole" melodies."""
    points, windowed = len(evidence.grid.points), evidence.windowed
    balanced = evidence.scores["balanced_accuracy"].reshape(points, -1)
    deviations = evidence.deviations.reshape(*balanced.shape, -1)
    windows = ~np.isnan(balanced) & windowed[:, None]
    wholes = ~np.isnan(balanced) & ~windowed[:, None]
    if not windows.any():
        return _compare(evidence, [], np.empty((0, 0), np.float32))
    shared = windows.any(axis=0) & wholes.any(axis=0)
    cells = shared if shared.any() else windows.any(axis=0)

    def mean(chosen: Bools) -> tuple[float, Singles]:
        weights = chosen * cells / np.maximum(chosen.sum(axis=0), 1) / cells.sum()
        deviation = np.tensordot(weights.astype(np.float32), deviations, 2)
        return float(np.nansum(weights * balanced)), deviation

    votes = evidence.window_votes[cells]
    vote = float(scores.balanced(evidence.study, votes).mean())
    ways = {
        "segments": mean(windows),
        "vote": (vote, evidence.resamples.balanced(votes).mean(axis=0) - np.float32(vote)),
    }
    if shared.any():
        ways["whole"] = mean(wholes)
    options = [{"name": name, "balanced_accuracy": score} for name, (score, _) in ways.items()]
    return _compare(evidence, options, np.array([moves for _, moves in ways.values()]))


def plane(evidence: Evidence, model: int | None = None, classifier: int | None = None) -> Plane:
    """The ω-δ plane of one model and classifier, by place in the grid. None is the mean of all."""
    part = (slice(None), *(slice(at, None if at is None else at + 1) for at in (model, classifier)))
    compared = evidence.compared[part]
    live = compared.any(axis=0)
    complete = compared[:, live].all(axis=1) & live.any()
    cells = max(int(live.sum()), 1)
    means = {
        name: np.where(complete, cube[part][:, live].sum(axis=1) / cells, np.nan)
        for name, cube in evidence.scores.items()
    }
    if not complete.any():
        return Plane(means, None, np.zeros(len(compared), np.bool_))
    deviations = evidence.deviations[part]
    moves = deviations[:, 0, 0] if live.size == 1 else deviations.sum(axis=(1, 2)) / cells
    balanced = means["balanced_accuracy"]
    return Plane(means, int(np.nanargmax(balanced)), _worse(evidence, balanced, moves))


def tied_with_best(evidence: Evidence) -> int:
    """How many experiments cannot be told from the best one, which is among them."""
    balanced = evidence.scores["balanced_accuracy"].ravel()
    worse = _worse(evidence, balanced, evidence.deviations.reshape(len(balanced), -1))
    return int(evidence.compared.sum() - worse.sum())


def difference(evidence: Evidence, gap: float, first: Floats, second: Floats) -> dict[str, Any]:
    """The interval for a gap between two balanced means, from each one's outcome per file."""
    resampled = evidence.resamples.balanced(np.array([first, second]))
    return _gap(gap, margins(resampled[:1], evidence.resamples.size, resampled[1])[0])


def _worse(evidence: Evidence, balanced: Floats, deviations: Singles) -> Bools:
    """Multiple comparisons with the best. A missing score is not worse."""
    known = ~np.isnan(balanced)
    best = np.nanargmax(balanced)
    rivals = deviations if known.all() else deviations[known]
    worse = np.zeros_like(known)
    worse[known] = balanced[best] - balanced[known] > margins(
        rivals, evidence.resamples.size, deviations[best]
    )
    return worse


def _along(evidence: Evidence, axis: int, names: Sequence[str]) -> Comparison:
    compared = np.moveaxis(evidence.compared, axis, 0)
    live = np.flatnonzero(compared.any(axis=(1, 2)))
    matched = compared[live].all(axis=0)
    if not len(live) or not matched.any():
        return _compare(evidence, [], np.empty((0, 0), np.float32))
    options = [
        {"name": names[at], "experiments": int(matched.sum())}
        | {
            name: float(cube.take(at, axis)[matched].mean())
            for name, cube in evidence.scores.items()
        }
        for at in live.tolist()
    ]
    weights = (matched / matched.sum()).astype(np.float32)
    deviations = np.einsum("pc,opcr->or", weights, np.moveaxis(evidence.deviations, axis, 0))
    return _compare(evidence, options, deviations[live])


def _compare(evidence: Evidence, options: list[dict[str, Any]], deviations: Singles) -> Comparison:
    size = evidence.resamples.size
    for option, moves in zip(options, deviations, strict=True):
        option["interval"] = interval(option["balanced_accuracy"], float(moves.var()), size)
    order = sorted(range(len(options)), key=lambda at: -options[at]["balanced_accuracy"])
    pairs = []
    if places := list(combinations(order, 2)):
        ahead, behind = np.array(places).T
        widths = margins(deviations[ahead] - deviations[behind], size)
        for (first, second), margin in zip(places, widths, strict=True):
            one, other = options[first], options[second]
            gap = _gap(one["balanced_accuracy"] - other["balanced_accuracy"], margin)
            pairs.append({"ahead": one["name"], "behind": other["name"], **gap})
    return {"options": [options[at] for at in order], "pairs": pairs}


def _gap(gap: float, margin: float) -> dict[str, Any]:
    bounds = (max(gap - float(margin), -1.0), min(gap + float(margin), 1.0))
    return {"difference": gap, "interval": bounds, "significant": bool(abs(gap) > margin)}
