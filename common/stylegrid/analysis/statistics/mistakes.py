"""Where an experiment goes wrong: which styles, which files, and which bars of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypedDict

import numpy as np

from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.records import Experiment
from stylegrid.arrays import Bools, Floats, Ints, as_ranges, runs_of_bars
from stylegrid.classifiers.registry import COMPILED, resolve_classifier
from stylegrid.corpus.corpus import printed_numbers
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import apply_model, resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE
from stylegrid.errors import InputError, describe
from stylegrid.experiment import metrics
from stylegrid.experiment.result import Result, ranked
from stylegrid.experiment.run import fold_data
from stylegrid.experiment.study import Study

_EXPERIMENTS = 3
_FILES = 8
_MOST_VALUES = 30_000_000
_MOST_SLOW_ROWS = 20_000
"""Training segments, over all refitted folds, for a classifier that is not quick."""


class BarRun(TypedDict):
    """`wrong` is the share of wrong segments among those that cover these bars."""

    first: int
    last: int
    wrong: float | None


@dataclass
class WrongFile:
    file: str
    style: str
    taken_for: str
    wrong: float
    bars: int
    runs: Sequence[BarRun] = ()
    numbers: Sequence[int] = ()
    stretches: Sequence[Sequence[int]] = ()


class Mistakes(Experiment):
    """`no_bars` says why the files have no runs of bars, if they have none."""

    confusion: list[list[float]]
    tested: int
    imperfect: int
    files: list[WrongFile]
    no_bars: str | None


def mistakes(findings: Findings) -> list[Mistakes]:
    """For the best experiment, and those of the next best classifiers."""
    leaders = ranked([*findings.bootstrap.top[:1], *findings.bootstrap.leaders.values()])
    distinct = {result.classifier: result for result in leaders}.values()
    return [_of_experiment(findings, result) for result in [*distinct][:_EXPERIMENTS]]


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


def _of_experiment(findings: Findings, result: Result) -> Mistakes:
    study, counts = findings.study, findings.bootstrap.counts(result)
    shares = metrics.file_shares(study, counts)[0]
    wrong = np.flatnonzero(shares < 1)
    # Many files may be wholly wrong: those that the other experiments miss too come first.
    votes = findings.bootstrap.window_votes[:, wrong]
    tried = (~np.isnan(votes)).sum(axis=0)
    elsewhere = np.nansum(votes, axis=0) / np.maximum(tried, 1)
    worst = wrong[np.lexsort([elsewhere, shares[wrong]])][:_FILES].tolist()
    files: list[WrongFile] = []
    for file in worst:
        given = counts[0][:, study.test_files == file].sum(axis=1)
        given[study.file_styles[file]] = 0
        names = study.names[file], study.labels[file], study.styles[given.argmax()]
        files.append(WrongFile(*names, 1 - float(shares[file]), math.ceil(findings.bars[file])))
    no_bars = None
    try:
        facts = {row["file"]: row for row in findings.facts}
        for row, runs in zip(files, _bar_by_bar(findings, result, worst), strict=True):
            row.numbers = printed_numbers(facts[row.file])
            row.runs, row.stretches = runs, _stretches(runs, row.numbers)
    except Exception as error:
        # Such as a plug-in that is not installed here. The stored counts still stand.
        no_bars = describe(error)
    return {
        **findings.experiment(result),
        "confusion": confusion(study, counts).tolist(),
        "tested": int((~np.isnan(shares)).sum()),
        "imperfect": len(wrong),
        "files": files,
        "no_bars": no_bars,
    }


def _bar_by_bar(findings: Findings, result: Result, files: Sequence[int]) -> list[list[BarRun]]:
    """Runs of bars, each with the share of wrong segments among those that cover it."""
    study, stored = findings.study, findings.bootstrap.counts(result)[0]
    usable = stored.any(axis=0)
    tests = [int(np.flatnonzero((study.test_files == file) & usable)[0]) for file in files]
    if result.omega == WHOLE:
        predictions = [(np.zeros(1), stored[:, test].argmax(keepdims=True)) for test in tests]
    else:
        predictions = _classify_again(findings, result, tests) if tests else []
    rows = []
    for file, test, (starts, styles) in zip(files, tests, predictions, strict=True):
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
    study, model = findings.study, resolve_descriptor_set(result.model)
    folds, segments = np.unique(study.test_folds[tests]), result.segments or 0
    slow = result.classifier not in COMPILED and segments * len(folds) > _MOST_SLOW_ROWS
    if slow or segments * len(model.descriptors) > _MOST_VALUES:
        raise InputError("training this experiment again would take too long")
    classifier, windows = (
        resolve_classifier(result.classifier),
        cut(Notes(findings.melodies), result.window),
    )
    described = apply_model(windows, model.descriptors, model.patterns)
    owners, starts = windows.melody, windows.start_bar
    predictions = {}
    for fold in folds:
        wanted = {study.test_files[test]: test for test in tests if study.test_folds[test] == fold}
        # The fold's other test files are of no interest, and play no part in training.
        rows = np.flatnonzero(
            ~study.withheld.held_out[fold, owners] | np.isin(owners, list(wanted))
        )
        sizes = np.bincount(owners[rows], minlength=len(study.names))
        chosen = np.arange(len(study.held_out)) == fold
        (data,) = fold_data(study, [model], described.take(rows), sizes, chosen, classifier.sparse)
        styles, tested = classifier.predict(data)[0], rows[data.tested]
        for file, test in wanted.items():
            own = owners[tested] == file
            predictions[test] = starts[tested[own]], styles[own]
    return [predictions[test] for test in tests]


def _runs(starts: Floats, wrong: Bools, width: int, length: int) -> list[BarRun]:
    bars = np.arange(length)
    first, stop = (starts + width).searchsorted(bars, "right"), starts.searchsorted(bars + 1)
    running = np.concatenate([[0], np.cumsum(wrong)])
    shares = (running[stop] - running[first]) / np.maximum(stop - first, 1)
    by_bar = [share if seen else None for share, seen in zip(shares, stop > first, strict=True)]
    return [BarRun(first=a, last=b, wrong=share) for a, b, share in runs_of_bars(by_bar)]


def _stretches(runs: list[BarRun], numbers: Sequence[int]) -> list[list[int]]:
    """The first and last printed bar of each stretch that wrong segments cover."""
    wrong = (numbers[run["first"] - 1 : run["last"]] for run in runs if run["wrong"])
    return as_ranges(sorted(set(chain.from_iterable(wrong))))
