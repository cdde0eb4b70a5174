"""Where an experiment goes wrong: which styles, which files, and which bars of them."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from stylegrid.analysis import Facts
from stylegrid.analysis.statistics.findings import Findings, place_of
from stylegrid.analysis.tables.features import describe
from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.catalogue import COMPILED, resolve_classifier
from stylegrid.descriptors.models import resolve_model
from stylegrid.descriptors.point import WHOLE
from stylegrid.errors import InputError
from stylegrid.errors import describe as describe_error
from stylegrid.experiment import scores
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.result import SCORES, Result
from stylegrid.experiment.run import make_trials
from stylegrid.experiment.study import Study

_EXPERIMENTS = 3
_FILES = 8
_MOST_VALUES = 30_000_000
_MOST_SLOW_ROWS = 20_000
"""Training segments, over all refitted folds, for a classifier that is not quick."""


def mistakes(findings: Findings) -> list[Facts]:
    """For the best experiment, and those of the next best classifiers."""
    best = findings.evidence.best
    leaders = sorted(
        findings.evidence.leaders.values(),
        key=lambda one: (one is not best, -(one.balanced_accuracy or 0)),
    )
    return [_of_experiment(findings, result) for result in leaders[:_EXPERIMENTS]]


def confusion(study: Study, counts: Ints) -> Floats:
    """Shares by true and predicted style, each file weighing the same.

    The mean of the diagonal is the balanced accuracy.
    """
    sizes = counts[0].sum(axis=0)
    times = np.bincount(study.test_files, sizes > 0)[study.test_files]
    matrix = np.zeros((len(study.styles),) * 2)
    shares = counts[0] / np.maximum(sizes * times, 1)
    np.add.at(matrix, study.file_styles[study.test_files], shares.T)
    normalised: Floats = matrix / matrix.sum(axis=1, keepdims=True)
    return normalised


def _of_experiment(findings: Findings, result: Result) -> Facts:
    study, counts = findings.study, findings.evidence.counts(result)
    shares = scores.file_shares(study, counts)[0]
    wrong = np.flatnonzero(shares < 1)
    # Many files may be wholly wrong: those that the other experiments miss too come first.
    votes = findings.evidence.window_votes[:, wrong]
    tried = (~np.isnan(votes)).sum(axis=0)
    elsewhere = np.nansum(votes, axis=0) / np.maximum(tried, 1)
    worst = wrong[np.lexsort([elsewhere, shares[wrong]])][:_FILES].tolist()
    files = []
    for file in worst:
        given = counts[0][:, study.test_files == file].sum(axis=1)
        given[study.file_styles[file]] = 0
        files.append(
            {
                "file": study.names[file],
                "style": study.labels[file],
                "wrong": 1 - float(shares[file]),
                "taken_for": study.styles[given.argmax()],
                "bars": math.ceil(findings.bars[file]),
            }
        )
    no_bars = None
    try:
        for row, runs in zip(files, _bar_by_bar(findings, result, worst), strict=True):
            row |= {"runs": runs, "stretches": _stretches(runs)}
    except Exception as error:
        # Such as a plug-in that is not installed here. The stored counts still stand.
        no_bars = describe_error(error)
    return {
        **place_of(result.point),
        "model": model_label(result.model),
        "classifier": classifier_label(result.classifier),
        **{name: getattr(result, name) for name in SCORES},
        "confusion": confusion(study, counts).tolist(),
        "tested": int((~np.isnan(shares)).sum()),
        "imperfect": len(wrong),
        "files": files,
        "no_bars": no_bars,
    }


def _bar_by_bar(findings: Findings, result: Result, files: Sequence[int]) -> list[list[Facts]]:
    """Runs of bars, each with the share of wrong segments among those that cover it."""
    study, stored = findings.study, findings.evidence.counts(result)[0]
    usable = stored.any(axis=0)
    tests = [int(np.flatnonzero((study.test_files == file) & usable)[0]) for file in files]
    if result.omega == WHOLE:
        answers = [(np.zeros(1), stored[:, test].argmax(keepdims=True)) for test in tests]
    else:
        answers = _classify_again(findings, result, tests) if tests else []
    rows = []
    for file, test, (starts, styles) in zip(files, tests, answers, strict=True):
        if (np.bincount(styles, minlength=len(stored)) != stored[:, test]).any():
            raise InputError("the version installed here gives other answers than those stored")
        length = math.ceil(findings.bars[file])
        rows.append(
            _runs(starts, styles != study.file_styles[file], result.omega or length, length)
        )
    return rows


def _classify_again(
    findings: Findings, result: Result, tests: Sequence[int]
) -> list[tuple[Floats, Ints]]:
    """The start bar and the predicted style of each segment of these tests."""
    study, model = findings.study, resolve_model(result.model)
    folds, segments = np.unique(study.test_folds[tests]), result.segments or 0
    slow = result.classifier not in COMPILED and segments * len(folds) > _MOST_SLOW_ROWS
    if slow or segments * len(model.descriptors) > _MOST_VALUES:
        raise InputError("training this experiment again would take too long")
    predict = resolve_classifier(result.classifier).predict
    values, owners, starts = describe(findings.melodies, result.point, model.descriptors)
    answers = {}
    for fold in folds:
        wanted = {study.test_files[test]: test for test in tests if study.test_folds[test] == fold}
        # The fold's other test files are of no interest, and play no part in training.
        rows = np.flatnonzero(~study.held_out[fold, owners] | np.isin(owners, list(wanted)))
        sizes = np.bincount(owners[rows], minlength=len(study.names))
        chosen = np.arange(len(study.held_out)) == fold
        (trial,) = make_trials(study, [model], values[rows], sizes, chosen)
        styles, tested = predict(trial)[0], rows[trial.tested]
        for file, test in wanted.items():
            own = owners[tested] == file
            answers[test] = starts[tested[own]], styles[own]
    return [answers[test] for test in tests]


def _runs(starts: Floats, wrong: Bools, width: int, length: int) -> list[Facts]:
    bars = np.arange(length)
    first, stop = (starts + width).searchsorted(bars, "right"), starts.searchsorted(bars + 1)
    running = np.concatenate([[0], np.cumsum(wrong)])
    shares = (running[stop] - running[first]) / np.maximum(stop - first, 1)
    by_bar = [share if seen else None for share, seen in zip(shares, stop > first, strict=True)]
    runs, bar = [], 1
    for share, group in groupby(by_bar):
        count = len(list(group))
        runs.append({"first": bar, "last": bar + count - 1, "wrong": share})
        bar += count
    return runs


def _stretches(runs: list[Facts]) -> list[tuple[int, int]]:
    """The first and last bar of each stretch that wrong segments cover."""
    wrong = [list(group) for some, group in groupby(runs, lambda run: bool(run["wrong"])) if some]
    return [(group[0]["first"], group[-1]["last"]) for group in wrong]
