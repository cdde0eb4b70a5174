"""Running the experiments of one point. The local pool and the queue's workers both end up here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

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
    tested = study.held_out @ sizes
    usable = (tested > 0) & (tested < sizes.sum())
    if folds is not None:
        usable &= np.isin(np.arange(len(usable)), folds)
    shape = (len(study.styles), len(study.test_files))
    if not usable.any():
        return Tally(sizes, dict.fromkeys(cells, np.zeros(shape, np.int64)), {})
    row_tests = np.arange(shape[1]).repeat(sizes[study.test_files] * usable[study.test_folds])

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
            except Exception as error:
                # One model's fault must not fail the models nested with it.
                pending += [(model,) for model in chain if len(chain) > 1]
                if len(chain) == 1:
                    outcome.errors[Cell(chain[0].key, classifier)] = describe(error)
                continue
            for model, bins in zip(chain, answers * shape[1] + row_tests, strict=True):
                counts = np.bincount(bins, minlength=shape[0] * shape[1]).reshape(shape)
                outcome.counts[Cell(model.key, classifier)] = counts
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


def results_of(study: Study, batch: Batch, parts: Sequence[Tally]) -> list[Result]:
    """Score a batch from tallies that cover every fold once."""
    errors = {cell: error for part in reversed(parts) for cell, error in part.errors.items()}
    results = [Result(*batch.point, *cell, reason=errors[cell], failed=True) for cell in errors]
    cells = [cell for cell in batch.cells if cell not in errors]
    if not cells:
        return results
    sizes = parts[0].sizes
    by_style = np.bincount(study.file_styles, sizes).astype(np.int64).tolist()
    baseline = scores.baseline_counts(study, sizes)
    if not baseline.any():
        return results + [Result(*batch.point, *cell, by_style, reason=NO_FOLD) for cell in cells]
    counts = np.sum([[part.counts[cell] for cell in cells] for part in parts], axis=0)
    *accuracies, floor = scores.accuracy(study, np.concatenate([counts, baseline])).tolist()
    columns = (
        accuracies,
        [floor] * len(cells),
        scores.balanced_accuracy(study, counts).tolist(),
        scores.melody_accuracy(study, counts).tolist(),
        pack(counts),
    )
    rows = zip(cells, *columns, strict=True)
    return results + [Result(*batch.point, *cell, by_style, *row) for cell, *row in rows]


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
