"""Running the experiments of one point. The local pool and the queue's workers both end up here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, offsets_of
from stylegrid.classifiers.folded_data import MOST_NESTED, FoldedData
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.sets import DescriptorSet, resolve_descriptor_set
from stylegrid.errors import describe
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.result import NO_FOLD, Result, pack
from stylegrid.experiment.study import Study

Describe = Callable[[tuple[str, ...]], Floats]
"""The named descriptors of a point's segments, file after file."""


class PredictionCounts(NamedTuple):
    """Each file's number of segments, and by configuration the counts or the error."""

    sizes: Ints
    counts: dict[Configuration, Ints]
    errors: dict[Configuration, str]


def count_predictions(
    study: Study,
    configs: tuple[Configuration, ...],
    sizes: Ints,
    values_of: Describe,
    folds: Sequence[int] | None = None,
) -> PredictionCounts:
    """Classify the test segments of some folds, or of all. The others' counts are 0."""
    from stylegrid.classifiers.decision import count_by_style

    tested = study.held_out @ sizes
    usable = (tested > 0) & (tested < sizes.sum())
    if folds is not None:
        usable &= np.isin(np.arange(len(usable)), folds)
    shape = (len(study.styles), len(study.test_files))
    if not usable.any():
        return PredictionCounts(sizes, dict.fromkeys(configs, np.zeros(shape, np.int64)), {})
    test_sizes = sizes[study.test_files] * usable[study.test_folds]

    outcome = PredictionCounts(sizes, {}, {})
    folded: dict[tuple[DescriptorSet, ...], list[FoldedData]] = {}
    for classifier, keys in _by_classifier(configs):
        try:
            predict = resolve_classifier(classifier).predict
            chains = _chains(keys)
        except Exception as error:
            outcome.errors.update({Configuration(key, classifier): describe(error) for key in keys})
            continue
        pending = list(chains)
        while pending:
            chain = pending.pop()
            try:
                if chain not in folded:
                    values = values_of(chain[-1].descriptors)
                    folded[chain] = list(fold_data(study, chain, values, sizes, usable))
                predictions = np.concatenate([predict(data) for data in folded[chain]], axis=1)
                counts = count_by_style(predictions, test_sizes, len(study.styles))
            except (Exception, SystemExit) as error:
                # One model's fault must not fail the models nested with it.
                pending += [(model,) for model in chain if len(chain) > 1]
                if len(chain) == 1:
                    outcome.errors[Configuration(chain[0].key, classifier)] = describe(error)
                continue
            for model, own in zip(chain, counts, strict=True):
                outcome.counts[Configuration(model.key, classifier)] = own
    return outcome


def fold_data(
    study: Study, chain: Sequence[DescriptorSet], values: Floats, sizes: Ints, folds: Bools
) -> Iterator[FoldedData]:
    """Nested models' data for the chosen folds, in order: one in all, or for top-N, one each."""
    descriptor_counts = np.array([model.top or len(model.descriptors) for model in chain])
    styles = (study.file_styles, len(study.styles))
    data = FoldedData(
        values, offsets_of(sizes), *styles, study.held_out[folds], descriptor_counts, study.seed
    )
    if not chain[-1].top:
        yield data
        return
    for held_out in data.held_out:
        training = ~held_out.repeat(sizes)
        columns = chain[-1].select(values[training], data.row_styles[training])
        yield replace(data, values=values.take(columns, axis=1), held_out=held_out[None])


def merge(parts: Sequence[PredictionCounts]) -> PredictionCounts:
    """One set of counts from those of different folds."""
    errors = {config: error for part in reversed(parts) for config, error in part.errors.items()}
    configs = parts[0].counts.keys() - errors.keys()
    counts = {config: np.sum([part.counts[config] for part in parts], axis=0) for config in configs}
    return PredictionCounts(parts[0].sizes, counts, errors)


def results_of(
    study: Study, batches: Sequence[Batch], counted: Sequence[PredictionCounts]
) -> list[Result]:
    """Score batches from their counts of all the folds. Many at once cost little more than one."""
    baselines = metrics.baseline_counts(study, np.array([one.sizes for one in counted]))
    floors = metrics.accuracy(study, baselines).tolist()
    results, stack = [], []
    scored: list[tuple[tuple[Any, ...], float]] = []
    for (window, configs), (sizes, counts, errors), floor in zip(
        batches, counted, floors, strict=True
    ):
        segments = np.bincount(study.file_styles, sizes).astype(np.int64).tolist()
        for config in configs:
            if config in errors:
                results.append(Result(*window, *config, reason=errors[config], failed=True))
            elif math.isnan(floor):
                results.append(Result(*window, *config, segments, reason=NO_FOLD))
            else:
                scored.append(((*window, *config, segments), floor))
                stack.append(counts[config])
    if scored:
        stacked = np.array(stack)
        measures = (metrics.accuracy, metrics.balanced_accuracy, metrics.melody_accuracy)
        columns = (measure(study, stacked).tolist() for measure in measures)
        for (key, floor), accuracy, balanced, votes, packed in zip(
            scored, *columns, pack(stacked), strict=True
        ):
            results.append(
                Result._make((*key, accuracy, floor, balanced, votes, packed, None, False))
            )
    return results


@cache
def _by_classifier(configs: tuple[Configuration, ...]) -> list[tuple[str, tuple[str, ...]]]:
    models: dict[str, list[str]] = {}
    for config in configs:
        models.setdefault(config.classifier, []).append(config.model)
    return [(classifier, tuple(keys)) for classifier, keys in models.items()]


@cache
def _chains(keys: tuple[str, ...]) -> list[tuple[DescriptorSet, ...]]:
    """Models in groups in which each is the first columns of the next, for one pass to serve."""
    chains: list[tuple[DescriptorSet, ...]] = []
    for model in sorted(
        map(resolve_descriptor_set, keys), key=lambda one: one.top or len(one.descriptors)
    ):
        for index, chain in enumerate(chains):
            if len(chain) < MOST_NESTED and _extends(model, chain[-1]):
                chains[index] += (model,)
                break
        else:
            chains.append((model,))
    return chains


def _extends(model: DescriptorSet, smaller: DescriptorSet) -> bool:
    if model.top or smaller.top:
        return bool(model.top and smaller.top) and model.descriptors == smaller.descriptors
    return model.descriptors[: len(smaller.descriptors)] == smaller.descriptors
