"""Running the experiments of one point. The local pool and the queue's workers both end up here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, offsets_of
from stylegrid.classifiers.catalogue import resolve_classifier
from stylegrid.classifiers.trial import MOST_WIDTHS, Trial
from stylegrid.descriptors.models import Model, resolve_model
from stylegrid.descriptors.separability import most_separable
from stylegrid.errors import describe
from stylegrid.experiment import scores
from stylegrid.experiment.counts import pack
from stylegrid.experiment.grid import Batch, Cell
from stylegrid.experiment.result import Result
from stylegrid.experiment.study import Study

NO_FOLD = "no fold has both a test and a training segment of two notes or more"

Describe = Callable[[tuple[str, ...]], Floats]
"""The named descriptors of a point's segments, file after file."""


class Tally(NamedTuple):
    """Each file's number of segments, and each cell's counts or the error that it raised."""

    sizes: Ints
    counts: dict[Cell, Ints]
    errors: dict[Cell, str]


def tally(
    study: Study,
    cells: tuple[Cell, ...],
    sizes: Ints,
    values_of: Describe,
    folds: Sequence[int] | None = None,
) -> Tally:
    """Classify the test segments of some folds, or of all. The others' counts are 0."""
    from stylegrid.classifiers.counting import count_answers

    tested = study.held_out @ sizes
    usable = (tested > 0) & (tested < sizes.sum())
    if folds is not None:
        usable &= np.isin(np.arange(len(usable)), folds)
    shape = (len(study.styles), len(study.test_files))
    if not usable.any():
        return Tally(sizes, dict.fromkeys(cells, np.zeros(shape, np.int64)), {})
    test_sizes = sizes[study.test_files] * usable[study.test_folds]

    outcome = Tally(sizes, {}, {})
    trials: dict[tuple[Model, ...], list[Trial]] = {}
    for classifier, keys in _by_classifier(cells):
        try:
            predict = resolve_classifier(classifier).predict
            chains = _chains(keys)
        except Exception as error:
            outcome.errors.update({Cell(key, classifier): describe(error) for key in keys})
            continue
        pending = list(chains)
        while pending:
            chain = pending.pop()
            try:
                if chain not in trials:
                    values = values_of(chain[-1].descriptors)
                    trials[chain] = list(make_trials(study, chain, values, sizes, usable))
                answers = np.concatenate([predict(trial) for trial in trials[chain]], axis=1)
                counts = count_answers(answers, test_sizes, len(study.styles))
            except (Exception, SystemExit) as error:
                # One model's fault must not fail the models nested with it.
                pending += [(model,) for model in chain if len(chain) > 1]
                if len(chain) == 1:
                    outcome.errors[Cell(chain[0].key, classifier)] = describe(error)
                continue
            for model, own in zip(chain, counts, strict=True):
                outcome.counts[Cell(model.key, classifier)] = own
    return outcome


def make_trials(
    study: Study, chain: Sequence[Model], values: Floats, sizes: Ints, folds: Bools
) -> Iterator[Trial]:
    """Nested models' trials for the chosen folds, in order: one in all, or for top-N, one each."""
    widths = np.array([model.top or len(model.descriptors) for model in chain])
    styles = (study.file_styles, len(study.styles))
    trial = Trial(values, offsets_of(sizes), *styles, study.held_out[folds], widths, study.seed)
    if not chain[-1].top:
        yield trial
        return
    for held_out in trial.held_out:
        training = ~held_out.repeat(sizes)
        columns = most_separable(values[training], trial.row_styles[training])[: widths[-1]]
        yield replace(trial, values=values.take(columns, axis=1), held_out=held_out[None])


def merge(parts: Sequence[Tally]) -> Tally:
    """One tally from those of different folds."""
    errors = {cell: error for part in reversed(parts) for cell, error in part.errors.items()}
    cells = parts[0].counts.keys() - errors.keys()
    counts = {cell: np.sum([part.counts[cell] for part in parts], axis=0) for cell in cells}
    return Tally(parts[0].sizes, counts, errors)


def results_of(study: Study, batches: Sequence[Batch], tallies: Sequence[Tally]) -> list[Result]:
    """Score batches from their tallies of all the folds. Many at once cost little more than one."""
    baselines = scores.baseline_counts(study, np.array([one.sizes for one in tallies]))
    floors = scores.accuracy(study, baselines).tolist()
    results, stack = [], []
    scored: list[tuple[tuple[Any, ...], float]] = []
    for (point, cells), (sizes, counts, errors), floor in zip(
        batches, tallies, floors, strict=True
    ):
        segments = np.bincount(study.file_styles, sizes).astype(np.int64).tolist()
        for cell in cells:
            if cell in errors:
                results.append(Result(*point, *cell, reason=errors[cell], failed=True))
            elif math.isnan(floor):
                results.append(Result(*point, *cell, segments, reason=NO_FOLD))
            else:
                scored.append(((*point, *cell, segments), floor))
                stack.append(counts[cell])
    if scored:
        stacked = np.array(stack)
        measures = (scores.accuracy, scores.balanced_accuracy, scores.melody_accuracy)
        columns = (measure(study, stacked).tolist() for measure in measures)
        for (key, floor), accuracy, balanced, votes, packed in zip(
            scored, *columns, pack(stacked), strict=True
        ):
            results.append(
                Result._make((*key, accuracy, floor, balanced, votes, packed, None, False))
            )
    return results


@cache
def _by_classifier(cells: tuple[Cell, ...]) -> list[tuple[str, tuple[str, ...]]]:
    models: dict[str, list[str]] = {}
    for cell in cells:
        models.setdefault(cell.classifier, []).append(cell.model)
    return [(classifier, tuple(keys)) for classifier, keys in models.items()]


@cache
def _chains(keys: tuple[str, ...]) -> list[tuple[Model, ...]]:
    """Models in groups in which each is the first columns of the next, for one pass to serve."""
    chains: list[tuple[Model, ...]] = []
    for model in sorted(map(resolve_model, keys), key=lambda one: one.top or len(one.descriptors)):
        for index, chain in enumerate(chains):
            if len(chain) < MOST_WIDTHS and _extends(model, chain[-1]):
                chains[index] += (model,)
                break
        else:
            chains.append((model,))
    return chains


def _extends(model: Model, smaller: Model) -> bool:
    if model.top or smaller.top:
        return bool(model.top and smaller.top) and model.descriptors == smaller.descriptors
    return model.descriptors[: len(smaller.descriptors)] == smaller.descriptors
