"""Where an experiment goes wrong: which styles, which files, which bars of them, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.records import Experiment
from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.result import Result, ranked
from stylegrid.experiment.study import Study
from stylegrid.training.explanation import Explanation, explain
from stylegrid.training.fit import fit_described
from stylegrid.training.recipe import Recipe

_MOST_EXPLAINED, _MOST_FOLDS = 60, 40
_MOST_VALUES = 30_000_000
"""Descriptor values, over all fits."""
_MOST_COST = 6_000_000
"""Training segments times the classifier's cost, over all fits."""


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
    found = Mistakes(findings.experiment(result), metrics.confusion(study, counts), given, wrong)
    if result.window.is_whole:
        found.bars = {file: np.ones(len(findings.pieces[file].beats)) for file in wrong}
    try:
        _look_again(findings, result, counts, found)
    except InputError as error:
        # Such as a plug-in that is not installed here. The stored counts still stand.
        found.shortfall = str(error)
    return found


def _look_again(findings: Findings, result: Result, counts: Ints, found: Mistakes) -> None:
    """Train the folds of the wrong files again, as far as that is quick."""
    if not found.wrong:
        return
    study, pieces, model = findings.study, findings.pieces, resolve_descriptor_set(result.model)
    rows = result.segments or 1
    cost = resolve_classifier(result.classifier).cost
    fits = int(min(_MOST_VALUES / model.width, _MOST_COST / cost) / rows)
    if not fits:
        raise InputError("training this experiment again would take too long")
    segments = cut(Notes(pieces), result.window)
    table, sizes = model.describe(segments), segments.sizes
    folds = list(_tests_by_fold(study, counts, found.wrong))[: min(fits, _MOST_FOLDS)]
    explained, spare = set(found.wrong[:_MOST_EXPLAINED]), fits - len(folds)
    for fold, tests in folds:
        if result.window.is_whole and explained.isdisjoint(tests):
            continue
        trains = ~study.withheld.held_out[fold] & (sizes > 0)
        trained = fit_described(
            [pieces[file] for file in np.flatnonzero(trains)],
            table.take(np.flatnonzero(trains[segments.piece])),
            sizes[trains],
            Recipe(result.window, result.model, result.classifier, study.seed),
        )
        tested = np.flatnonzero(np.isin(segments.piece, list(tests)))
        numbers = np.array([study.styles.index(style) for style in trained.styles])
        styles = numbers[trained.predict(table.take(tested))]
        for file, test in tests.items():
            own = segments.piece[tested] == file
            if (np.bincount(styles[own], minlength=len(study.styles)) != counts[0, :, test]).any():
                raise InputError("the version installed here gives other answers than those stored")
            piece, is_wrong = pieces[file], styles[own] != study.file_styles[file]
            starts, width = segments.start_bar[tested[own]], result.window.width_in(piece)
            found.bars[file] = _by_bar(starts, is_wrong, width, len(piece.beats))
            # Such a classifier is fitted three more times for an explanation.
            refits = 3 * trained.learned.refits
            if file in explained and spare >= refits and piece.style in trained.styles:
                spare, taken = spare - refits, np.bincount(styles[own][is_wrong]).argmax()
                given = np.flatnonzero(styles[own] == taken)
                found.why[file] = explain(trained, piece, study.styles[taken], piece.style, given)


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
