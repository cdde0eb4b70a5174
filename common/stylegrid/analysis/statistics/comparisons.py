"""Paired comparisons by balanced accuracy: of classifiers, models, windows and whole melodies.

Both sides of a difference are scored on the same files, in the same resamples, and averaged over
the experiments that both have, so an unfinished sweep favours neither.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, cast

import numpy as np

from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.records import Comparison, Gap, Option, Pair
from stylegrid.arrays import Bools, Floats, Singles
from stylegrid.descriptors.sets import parse_model
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.resampling import interval, margins


class Plane(NamedTuple):
    """Scores by point, and which points are measurably `worse` than the `best`."""

    scores: dict[str, Floats]
    best: int | None
    worse: Bools


def classifiers(bootstrap: BootstrapScores) -> Comparison:
    return _along(bootstrap, 2, [classifier_label(key) for key in bootstrap.grid.classifiers])


def models(bootstrap: BootstrapScores) -> Comparison:
    return _along(bootstrap, 1, [model_label(key) for key in bootstrap.grid.models])


def voices(bootstrap: BootstrapScores, compared: Comparison) -> Pair | None:
    """The best model that uses the other voices as `ahead`, even if its difference is negative."""
    using = {model_label(key) for key in bootstrap.grid.models if parse_model(key).needs_all_parts}
    for pair in compared["pairs"]:
        if (pair["ahead"] in using) != (pair["behind"] in using):
            if pair["ahead"] in using:
                return pair
            low, high = pair["interval"]
            turned = {"ahead": pair["behind"], "behind": pair["ahead"], "interval": (-high, -low)}
            return cast(Pair, {**pair, **turned, "difference": -pair["difference"]})
    return None


def voting(bootstrap: BootstrapScores) -> Comparison:
    """Single "segments" and their "vote", both over all windows, and "whole" melodies."""
    windows, windowed = len(bootstrap.grid.windows), bootstrap.windowed
    balanced = bootstrap.scores["balanced_accuracy"].reshape(windows, -1)
    deviations = bootstrap.deviations.reshape(*balanced.shape, -1)
    sliding = ~np.isnan(balanced) & windowed[:, None]
    wholes = ~np.isnan(balanced) & ~windowed[:, None]
    if not sliding.any():
        return _compare(bootstrap, [], np.empty((0, 0), np.float32))
    shared = sliding.any(axis=0) & wholes.any(axis=0)
    configs = shared if shared.any() else sliding.any(axis=0)

    def mean(chosen: Bools) -> tuple[float, Singles]:
        weights = chosen * configs / np.maximum(chosen.sum(axis=0), 1) / configs.sum()
        deviation = np.tensordot(weights.astype(np.float32), deviations, 2)
        return float(np.nansum(weights * balanced)), deviation

    votes = bootstrap.window_votes[configs]
    vote = float(metrics.balanced(bootstrap.study, votes).mean())
    ways = {
        "segments": mean(sliding),
        "vote": (vote, bootstrap.resamples.balanced(votes).mean(axis=0) - np.float32(vote)),
    }
    if shared.any():
        ways["whole"] = mean(wholes)
    options = [{"name": name, "balanced_accuracy": score} for name, (score, _) in ways.items()]
    return _compare(bootstrap, options, np.array([moves for _, moves in ways.values()]))


def plane(
    bootstrap: BootstrapScores, model: int | None = None, classifier: int | None = None
) -> Plane:
    """The ω-δ plane of one model and classifier, by place in the grid. None is the mean of all."""
    part = (slice(None), *(slice(at, None if at is None else at + 1) for at in (model, classifier)))
    compared = bootstrap.compared[part]
    live = compared.any(axis=0)
    complete = compared[:, live].all(axis=1) & live.any()
    configs = max(int(live.sum()), 1)
    means = {
        name: np.where(complete, cube[part][:, live].sum(axis=1) / configs, np.nan)
        for name, cube in bootstrap.scores.items()
    }
    if not complete.any():
        return Plane(means, None, np.zeros(len(compared), np.bool_))
    deviations = bootstrap.deviations[part]
    moves = deviations[:, 0, 0]
    if live.size > 1:
        moves = deviations.sum(axis=(1, 2)) / np.float32(configs)
    balanced = means["balanced_accuracy"]
    return Plane(means, int(np.nanargmax(balanced)), _worse(bootstrap, balanced, moves))


def tied_with_best(bootstrap: BootstrapScores) -> int:
    """How many experiments cannot be told from the best one, which is among them."""
    balanced = bootstrap.scores["balanced_accuracy"].ravel()
    worse = _worse(bootstrap, balanced, bootstrap.deviations.reshape(len(balanced), -1))
    return int(bootstrap.compared.sum() - worse.sum())


def difference(bootstrap: BootstrapScores, gap: float, first: Floats, second: Floats) -> Gap:
    """The interval for a gap between two balanced means, from each one's outcome per file."""
    resampled = bootstrap.resamples.balanced(np.array([first, second]))
    return _gap(gap, margins(resampled[:1], bootstrap.resamples.size, resampled[1])[0])


def _worse(bootstrap: BootstrapScores, balanced: Floats, deviations: Singles) -> Bools:
    """Multiple comparisons with the best. A missing score is not worse."""
    known = ~np.isnan(balanced)
    best = np.nanargmax(balanced)
    rivals = deviations if known.all() else deviations[known]
    worse = np.zeros_like(known)
    worse[known] = balanced[best] - balanced[known] > margins(
        rivals, bootstrap.resamples.size, deviations[best]
    )
    return worse


def _along(bootstrap: BootstrapScores, axis: int, names: Sequence[str]) -> Comparison:
    compared = np.moveaxis(bootstrap.compared, axis, 0)
    live = np.flatnonzero(compared.any(axis=(1, 2)))
    matched = compared[live].all(axis=0)
    if not len(live) or not matched.any():
        return _compare(bootstrap, [], np.empty((0, 0), np.float32))
    options = [
        {"name": names[at], "experiments": int(matched.sum())}
        | {
            name: float(cube.take(at, axis)[matched].mean())
            for name, cube in bootstrap.scores.items()
        }
        for at in live.tolist()
    ]
    weights = (matched / matched.sum()).astype(np.float32)
    deviations = np.einsum("pc,opcr->or", weights, np.moveaxis(bootstrap.deviations, axis, 0))
    return _compare(bootstrap, options, deviations[live])


def _compare(
    bootstrap: BootstrapScores, means: list[dict[str, Any]], deviations: Singles
) -> Comparison:
    size, options = bootstrap.resamples.size, cast(list[Option], means)
    for option, moves in zip(options, deviations, strict=True):
        option["interval"] = interval(option["balanced_accuracy"], float(moves.var()), size)
    order = sorted(range(len(options)), key=lambda at: -options[at]["balanced_accuracy"])
    pairs: list[Pair] = []
    if places := list(combinations(order, 2)):
        ahead, behind = np.array(places).T
        widths = margins(deviations[ahead] - deviations[behind], size)
        for (first, second), margin in zip(places, widths, strict=True):
            one, other = options[first], options[second]
            gap = _gap(one["balanced_accuracy"] - other["balanced_accuracy"], margin)
            pairs.append({"ahead": one["name"], "behind": other["name"], **gap})
    return {"options": [options[at] for at in order], "pairs": pairs}


def _gap(gap: float, margin: float) -> Gap:
    bounds = (max(gap - float(margin), -1.0), min(gap + float(margin), 1.0))
    return {"difference": gap, "interval": bounds, "significant": bool(abs(gap) > margin)}
