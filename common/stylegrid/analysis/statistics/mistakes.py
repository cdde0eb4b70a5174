"""Where an experiment goes wrong: which styles, which files, which bars of them, and why."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.records import Experiment
from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.registry import is_compiled
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import Described, apply_model, resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE
from stylegrid.errors import InputError, describe
from stylegrid.experiment import metrics
from stylegrid.experiment.result import Result, ranked
from stylegrid.experiment.study import Study
from stylegrid.training.explanation import Explanation, explain
from stylegrid.training.fit import Recipe, fit_described
from stylegrid.training.trained_model import Examples

_MOST_EXPLAINED, _MOST_FOLDS = 60, 40
_MOST_VALUES = 30_000_000
"""Descriptor values, over all fits."""
_MOST_SLOW_ROWS = 20_000
"""Training segments, over all fits, for a classifier that is not quick."""


@dataclass
class Mistakes:
    """Files go by their place in the study.

    Attributes:
        given: By file and style, its segments, summed over its tests.
        wrong: The files with a wrong segment: the worst of each style in turn.
        bars: For each bar, the share of wrong segments among those over it, in its first wrong
            test.
        why: Why those segments got the commonest wrong style, and not their own.
        shortfall: Why some wrong files lack `bars` or `why`, if it is not only their number.
    """

    experiment: Experiment
    confusion: Floats
    given: Ints
    wrong: list[int]
    bars: dict[int, Floats] = field(default_factory=dict)
    why: dict[int, Explanation] = field(default_factory=dict)
    shortfall: str | None = None


def mistakes(findings: Findings) -> list[Mistakes]:
    """For the best experiment, and then each other classifier's best."""
    leaders = ranked([*findings.bootstrap.top[:1], *findings.bootstrap.leaders.values()])
    distinct: dict[str, Result] = {}
    for result in leaders:
        distinct.setdefault(result.classifier, result)
    return [_of_experiment(findings, result) for result in distinct.values()]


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
    given = np.zeros((len(study.names), len(study.styles)), np.int64)
    np.add.at(given, study.test_files, counts[0].T)
    worst = np.argsort(shares, kind="stable")[: np.count_nonzero(shares < 1)]
    by_style = (
        worst[study.file_styles[worst] == style].tolist() for style in range(len(study.styles))
    )
    wrong = [file for file in chain.from_iterable(zip_longest(*by_style)) if file is not None]
    found = Mistakes(findings.experiment(result), confusion(study, counts), given, wrong)
    if result.omega == WHOLE:
        found.bars = {file: np.ones(math.ceil(findings.bars[file])) for file in wrong}
    try:
        _look_again(findings, result, counts, found)
    except Exception as error:
        # Such as a plug-in that is not installed here. The stored counts still stand.
        found.shortfall = describe(error)
    return found


def _look_again(findings: Findings, result: Result, counts: Ints, found: Mistakes) -> None:
    """Train the folds of the wrong files again, as far as that is quick."""
    if not found.wrong:
        return
    study, pieces, model = findings.study, findings.pieces, resolve_descriptor_set(result.model)
    rows = result.segments or 1
    fits = _MOST_VALUES // (rows * (len(model.descriptors) + 1000 * bool(model.patterns)))
    fits = fits if is_compiled(result.classifier) else min(fits, _MOST_SLOW_ROWS // rows)
    if not fits:
        raise InputError("training this experiment again would take too long")
    segments = cut(Notes(findings.melodies), result.window)
    described = apply_model(segments, model.descriptors, model.patterns)
    sizes = np.bincount(segments.melody, minlength=len(pieces))
    folds = list(_tests_by_fold(study, counts, found.wrong))[: min(fits, _MOST_FOLDS)]
    explained, spare = set(found.wrong[:_MOST_EXPLAINED]), fits - len(folds)
    for fold, tests in folds:
        if result.omega == WHOLE and explained.isdisjoint(tests):
            continue
        trains = ~study.withheld.held_out[fold] & (sizes > 0)
        trained = fit_described(
            [pieces[file] for file in np.flatnonzero(trains)],
            described.take(np.flatnonzero(trains[segments.melody])),
            sizes[trains],
            Recipe(result.window, result.model, result.classifier, study.seed),
        )
        tested = np.flatnonzero(np.isin(segments.melody, list(tests)))
        numbers = np.array([study.styles.index(style) for style in trained.styles])
        values, patterns = described.take(tested)
        kept = values[:, [*map(model.descriptors.index, trained.descriptors)]]
        columns = trained.columns(Described(kept, patterns if trained.patterns else None))
        styles = numbers[trained.predict_rows(*columns)]
        for file, test in tests.items():
            own = segments.melody[tested] == file
            if (np.bincount(styles[own], minlength=len(study.styles)) != counts[0, :, test]).any():
                raise InputError("the version installed here gives other answers than those stored")
            is_wrong, length = (
                styles[own] != study.file_styles[file],
                math.ceil(findings.bars[file]),
            )
            found.bars[file] = _by_bar(
                segments.start_bar[tested[own]], is_wrong, result.omega or length, length
            )
            # A classifier that keeps its examples is fitted three more times for an explanation.
            cost = 3 * isinstance(trained.learned, Examples)
            if file in explained and spare >= cost and study.labels[file] in trained.styles:
                spare, taken = spare - cost, np.bincount(styles[own][is_wrong]).argmax()
                found.why[file] = explain(
                    trained,
                    pieces[file].melody,
                    findings.bar_numbers(file),
                    study.styles[taken],
                    study.labels[file],
                    np.flatnonzero(styles[own] == taken),
                )


def _tests_by_fold(
    study: Study, counts: Ints, files: Sequence[int]
) -> Iterator[tuple[int, dict[int, int]]]:
    """Each file's first test with a wrong segment. The folds come in the order of their files."""
    tests = np.flatnonzero(counts[0].sum(axis=0) > metrics.correct(study, counts)[0])[::-1]
    first = dict(zip(study.test_files[tests].tolist(), tests.tolist(), strict=True))
    by_fold: dict[int, dict[int, int]] = {}
    for file in files:
        by_fold.setdefault(int(study.test_folds[first[file]]), {})[file] = first[file]
    yield from by_fold.items()


def _by_bar(starts: Floats, wrong: Bools, width: int, length: int) -> Floats:
    bars = np.arange(length)
    first, stop = (starts + width).searchsorted(bars, "right"), starts.searchsorted(bars + 1)
    running = np.concatenate([[0], np.cumsum(wrong)])
    return np.asarray((running[stop] - running[first]) / np.maximum(stop - first, 1))
