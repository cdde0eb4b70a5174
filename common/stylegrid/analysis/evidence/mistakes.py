"""Where an experiment goes wrong: which styles, which files, which bars of them, and why."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, zip_longest

import numpy as np

from stylegrid.analysis.evidence.examples import ShownReason, main_reasons
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.records import Experiment
from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.registry import as_installed, resolve_classifier
from stylegrid.descriptors.notes import NOTES_AT_ONCE, Notes, note_count
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import describe_pieces, resolve_descriptor_set
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.result import Result, ranked
from stylegrid.experiment.study import Study
from stylegrid.processes import map_in_pool, usable_jobs
from stylegrid.training.explanation import Explanation, bars_under, explain
from stylegrid.training.fit import fit_described
from stylegrid.training.recipe import Recipe
from stylegrid.training.repertoire import make_repertoire

_MOST_EXPLAINED = (60, 12)
"""For the best experiment, and for each of the others."""
_REASONS, _MOST_FOLDS = 2, 40
_MOST_VALUES = 30_000_000
"""Descriptor values, over all fits."""
_MOST_COST = 6_000_000
"""Training segments times the classifier's cost, over all fits."""

type Why = tuple[Explanation, list[ShownReason]]


@dataclass
class Mistakes:
    """Files go by their place in the study.

    Attributes:
        given: By file and style, its segments, summed over its tests.
        wrong: The files with a wrong segment: the worst of each style and source in turn.
        bars: Which bars lie in a wrong segment, in its first wrong test.
        why: Why those segments got the commonest wrong style, and not their own.
        shortfall: Why some wrong files lack `bars` or `why`, if it is not only their number.
    """

    experiment: Experiment
    confusion: Floats
    given: Ints
    wrong: list[int]
    bars: dict[int, Bools] = field(default_factory=dict)
    why: dict[int, Why] = field(default_factory=dict)
    shortfall: str | None = None


def mistakes(findings: Findings, explained: Sequence[str] = ()) -> list[Mistakes]:
    """For the best experiment, and each other classifier's best. `explained` files come first."""
    if unknown := set(explained) - set(findings.study.names):
        raise InputError(
            f"the sweep has no file {min(unknown)!r} to explain: give a name from its report"
        )
    asked = {findings.study.names.index(name) for name in explained}
    leaders = ranked([*findings.bootstrap.top[:1], *findings.bootstrap.leaders.values()])
    distinct: dict[str, Result] = {}
    for result in leaders:
        distinct.setdefault(result.classifier, result)
    return [
        _of_experiment(findings, result, asked, _MOST_EXPLAINED[bool(at)])
        for at, result in enumerate(distinct.values())
    ]


def _of_experiment(findings: Findings, result: Result, asked: set[int], most: int) -> Mistakes:
    study, counts = findings.study, findings.bootstrap.counts(result)
    shares = metrics.file_shares(study, counts)[0]
    given = np.zeros((len(study.names), len(study.styles)), np.int64)
    np.add.at(given, study.test_files, counts[0].T)
    # Files that are equally wrong come in no order of name.
    worst = np.lexsort([np.random.default_rng(0).random(len(shares)), shares])
    kinds = {
        file: (study.labels[file], findings.pieces[file].source or "")
        for file in worst[: np.count_nonzero(shares < 1)].tolist()
    }
    wrong = _in_turn(
        _in_turn(list(own) for _, own in groupby(files, kinds.get))
        for _, files in groupby(sorted(kinds, key=kinds.__getitem__), study.labels.__getitem__)
    )
    wrong.sort(key=lambda file: file not in asked)
    found = Mistakes(findings.experiment(result), metrics.confusion(study, counts), given, wrong)
    if result.window.is_whole:
        found.bars = {file: np.ones(len(findings.pieces[file].beats), np.bool_) for file in wrong}
    try:
        _look_again(findings, result, counts, found, asked, most)
    except InputError as error:
        # Such as a plug-in that is not installed here. The stored counts still stand.
        found.shortfall = str(error)
    return found


def _in_turn(lists: Iterable[list[int]]) -> list[int]:
    return [file for file in chain.from_iterable(zip_longest(*lists)) if file is not None]


def _look_again(
    findings: Findings, result: Result, counts: Ints, found: Mistakes, asked: set[int], most: int
) -> None:
    """Train the folds of the wrong files again, as far as that is quick or was asked for."""
    if not found.wrong:
        return
    study, pieces, model = findings.study, findings.pieces, resolve_descriptor_set(result.model)
    rows = result.segments or 1
    classifier = resolve_classifier(as_installed(result.classifier))
    fits = int(min(_MOST_VALUES / model.width, _MOST_COST / classifier.cost) / rows)
    wanted = len(asked.intersection(found.wrong))
    if not fits + wanted:
        return
    table, sizes = describe_pieces(pieces, result.window, model, jobs=None)
    owners = np.arange(len(pieces)).repeat(sizes)
    folds = list(_tests_by_fold(study, counts, found.wrong))[: max(min(fits, _MOST_FOLDS), wanted)]
    at_hand = {file for _, tests in folds for file in tests}
    # Some classifiers are fitted four more times for each explanation.
    room = (fits - len(folds)) // 4 if classifier.refits else most
    explained = [file for file in found.wrong if file in at_hand][: max(min(room, most), wanted)]
    recipe = Recipe(result.window, result.model, classifier.key, study.seed)

    def refit(job: tuple[int, dict[int, int]]) -> tuple[dict[int, Bools], dict[int, Why]]:
        (fold, tests), bars, why = job, {}, {}
        trains = ~study.withheld.held_out[fold] & (sizes > 0)
        known = [pieces[file] for file in np.flatnonzero(trains)]
        training = table.take(np.flatnonzero(trains[owners])), sizes[trains]
        trained = fit_described(known, *training, recipe)
        if tests.keys() & explained:
            trained = replace(
                trained, repertoire=make_repertoire(known, *training, trained.columns)
            )
        tested = np.flatnonzero(np.isin(owners, list(tests)))
        numbers = np.array([study.styles.index(style) for style in trained.styles])
        styles = numbers[trained.predict(table.take(tested))]
        for file, test in tests.items():
            own = owners[tested] == file
            if (np.bincount(styles[own], minlength=len(study.styles)) != counts[0, :, test]).any():
                raise InputError("the version installed here gives other answers than those stored")
            piece, is_wrong = pieces[file], styles[own] != study.file_styles[file]
            starts = cut(Notes([piece]), result.window).start_bar
            bars[file] = bars_under(piece, result.window, starts[is_wrong])
            if file in explained and piece.style in trained.styles:
                taken = study.styles[np.bincount(styles[own][is_wrong]).argmax()]
                reasons = explain(trained, piece, taken, piece.style)
                why[file] = reasons, main_reasons(trained, piece, reasons, _REASONS)
        return bars, why

    if result.window.is_whole:
        folds = [(fold, tests) for fold, tests in folds if tests.keys() & explained]
    jobs, reasons = 1, dict[int, Why]()
    if note_count(pieces) > NOTES_AT_ONCE and not (model.plugins or classifier.plugin):
        jobs = usable_jobs(None, footprint(pieces, [result.window], [model], [classifier]))
    for bars, why in map_in_pool(refit, folds, max(min(jobs, len(folds)), 1), "explaining"):
        found.bars |= bars
        reasons |= why
    found.why = {file: reasons[file] for file in explained if file in reasons}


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
