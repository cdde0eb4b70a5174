"""Running the experiments of one point. The local pool and the queue's workers both end up here."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Ints, offsets_of, slices
from stylegrid.classifiers.folded_data import MOST_NESTED, FoldedData
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.cache import MOST_BYTES, DescriptorCache
from stylegrid.descriptors.sets import DescriptorSet, resolve_descriptor_set
from stylegrid.descriptors.table import FeatureTable
from stylegrid.errors import InputError, describe
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.result import NO_FOLD, Result, pack
from stylegrid.experiment.study import Study
lazy from stylegrid.classifiers.decision import count_by_style

_COUNTS_IN_CACHE = 100_000


class PredictionCounts(NamedTuple):
    """Each file's number of segments, and by configuration the counts or the error."""

    sizes: Ints
    counts: dict[Configuration, Ints]
    errors: dict[Configuration, str]


def count_predictions(
    study: Study, batch: Batch, tables: DescriptorCache, folds: Sequence[int] | None = None
) -> PredictionCounts:
    """Classify the test segments of some folds, or of all. The others' counts are 0."""
    configs, table, withheld = batch.configs, tables.at(batch.window), study.withheld
    rows, sizes = table.select(batch.window)
    usable = usable_folds(study, sizes)
    if folds is not None:
        usable &= np.isin(np.arange(len(usable)), folds)
    shape = (len(study.styles), len(study.test_files))
    if not usable.any():
        return PredictionCounts(sizes, dict.fromkeys(configs, np.zeros(shape, np.int64)), {})
    test_sizes = sizes[withheld.test_files] * usable[withheld.test_folds]

    outcome = PredictionCounts(sizes, {}, {})
    folded: dict[tuple[DescriptorSet, ...], list[FoldedData]] = {}
    for classifier, keys in _by_classifier(configs):
        try:
            resolved = resolve_classifier(classifier)
            chains = _chains(keys)
        except InputError as error:
            outcome.errors.update({Configuration(key, classifier): describe(error) for key in keys})
            continue
        pending = list(chains)
        while pending:
            chain = pending.pop()
            try:
                parts: Iterable[FoldedData] | None = folded.get(chain)
                if not parts:
                    described = table.describe(chain[-1], batch.window, rows)
                    parts = fold_data(study, chain, described, sizes, usable, resolved.takes_sparse)
                    # Other classifiers can share it, unless the folds' own columns are too many.
                    own_bytes = 8 * len(rows) * usable.sum() * (chain[-1].top or 0)
                    if not chain[-1].counted and own_bytes < MOST_BYTES:
                        parts = folded[chain] = list(parts)
                predictions = np.concatenate(
                    [resolved.predict_folds(data) for data in parts], axis=1
                )
                counts = count_by_style(predictions, test_sizes, len(study.styles))
                if withheld.held_out is not study.held_out:
                    counts = counts[:, :, study.held_out[withheld.held_out]]
            except (Exception, SystemExit) as error:
                # One model's fault must not fail the models nested with it.
                pending += [(model,) for model in chain if len(chain) > 1]
                if len(chain) == 1:
                    outcome.errors[Configuration(chain[0].key, classifier)] = describe(error)
                continue
            for model, own in zip(chain, counts, strict=True):
                outcome.counts[Configuration(model.key, classifier)] = own
    return outcome


def describe_ahead(batch: Batch, tables: DescriptorCache, whole_point: bool) -> None:
    """Make a batch's table now, and with `whole_point` its rows, for forked processes to share.

    Plug-ins are left to those processes, in which a crash costs only one experiment.
    """
    table = tables.at(batch.window)
    models = {chain[-1] for _, keys in _by_classifier(batch.configs) for chain in _chains(keys)}
    for model in (one for one in models if not one.plugins):
        table.keep(model, batch.window, whole_point)


def usable_folds(study: Study, sizes: Ints) -> Bools:
    """Those with a segment to test and one to train on."""
    tested, withheld = (
        np.bincount(one.test_folds, sizes[one.test_files], len(study.held_out))
        for one in (study, study.withheld)
    )
    return np.asarray((tested > 0) & (withheld < sizes.sum()))


def fold_data(
    study: Study,
    chain: Sequence[DescriptorSet],
    table: FeatureTable,
    sizes: Ints,
    folds: Bools,
    sparse: bool = False,
) -> Iterator[FoldedData]:
    """Nested models' data for the chosen folds, in order, with all that is withheld as tests.

    There is one in all, or one for each fold where that chooses its columns.
    """
    model = chain[-1]
    data = FoldedData(
        table,
        offsets_of(sizes),
        study.file_styles,
        len(study.styles),
        study.withheld.held_out[folds],
        np.array([one.top or len(one.descriptors) for one in chain]),
        study.seed,
        study.file_groups,
        study.file_sources,
    )
    if not model.chooses(table, sparse):
        yield data
        return
    for held_out in data.held_out:
        chosen = model.choose(table, ~held_out.repeat(sizes), data.row_styles)
        counts = np.append(data.descriptor_counts[:-1], len(chosen.keys))
        yield replace(data, table=chosen, held_out=held_out[None], descriptor_counts=counts)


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
    for some in slices(len(stack), 1 + _COUNTS_IN_CACHE // baselines[0].size):
        stacked = np.array(stack[some])
        measures = (metrics.accuracy, metrics.balanced_accuracy, metrics.melody_accuracy)
        columns = (measure(study, stacked).tolist() for measure in measures)
        for (key, floor), accuracy, balanced, votes, packed in zip(
            scored[some], *columns, pack(stacked), strict=True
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
            if len(chain) < MOST_NESTED and model.extends(chain[-1]):
                chains[index] += (model,)
                break
        else:
            chains.append((model,))
    return chains
