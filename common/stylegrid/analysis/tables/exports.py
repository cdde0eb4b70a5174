"""A sweep's results as tables: a row per experiment, per fold or per tested file."""

import logging
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import numpy as np
from sqlalchemy import Engine

from stylegrid.analysis.tables import output
from stylegrid.analysis.tables.output import COUNT, NUMBER, TEXT, Row, Table
from stylegrid.arrays import whole_if_possible
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.result import SCORES, Result, counts_of
from stylegrid.experiment.study import Study
from stylegrid.files import user_path
from stylegrid.store.portable import export_sweep
from stylegrid.store.results import count_progress, load_results
from stylegrid.store.studies import load_pieces, load_study
from stylegrid.store.sweeps import Sweep, load_facts

_log = logging.getLogger(__name__)
_KEY = {"omega": COUNT, "delta": NUMBER, "model": TEXT, "classifier": TEXT}


def export(engine: Engine, sweep: Sweep, path: Path | None, per: str = "experiment") -> None:
    """Write the `result_table` as .csv, .json or .parquet, or the whole sweep as a .db.

    Without a path, CSV goes to standard output.
    """
    path = None if path is None else user_path(path)
    suffixes = (*output.FORMATS, ".db")
    output.check_output(path, engine, suffixes)
    output.check_output(path, sweep.corpus, suffixes)
    total, done, failed = count_progress(engine, sweep)
    if path is not None and path.suffix.lower() == ".db":
        export_sweep(engine, sweep, path)
    else:
        output.write_table(result_table(engine, sweep, per), path)
    if done + failed < total:
        _log.warning(f"{total - done - failed:,} of {total:,} experiments have not run yet.")


def result_table(engine: Engine, sweep: Sweep, per: str) -> Table:
    """A row per "experiment", "fold" or tested "file", or the folds' "split"."""
    if per == "split":
        return _split_table(engine, sweep)
    if per == "experiment":
        columns = {"segments": COUNT} | dict.fromkeys(SCORES, NUMBER)
        rows: Iterator[Row] = (
            (*_key(one), one.segments, *(getattr(one, name) for name in SCORES), one.reason)
            for one in load_results(engine, sweep)
        )
    elif per == "fold":
        columns = dict.fromkeys(("fold", "segments", "correct"), COUNT)
        columns |= {"accuracy": NUMBER, "baseline": NUMBER}
        rows = _fold_rows(engine, sweep)
    elif per == "file":
        study = load_study(engine, sweep.study)
        columns = {"file": TEXT, "style": TEXT} | dict.fromkeys(("tests", "segments"), COUNT)
        columns |= {"accuracy": NUMBER, "melody_accuracy": NUMBER}
        columns |= {f"predicted_{style}": COUNT for style in study.styles}
        rows = (
            row
            for one in load_results(engine, sweep, counts=True)
            for row in _file_rows(study, one)
        )
    else:
        raise InputError(f"per must be experiment, fold, file or split, not {per!r}")
    return Table(_KEY | columns | {"reason": TEXT}, rows)


def _split_table(engine: Engine, sweep: Sweep) -> Table:
    """A row for each piece that a fold does not train on."""
    study = load_study(engine, sweep.study)
    sources = {row["file"]: row["source"] for row in load_facts(engine, sweep)}
    apart = study.withheld
    rows = (
        (
            fold,
            study.names[at],
            study.labels[at],
            study.groups[at],
            sources.get(study.names[at]),
            "test" if study.held_out[fold, at] else "left out",
        )
        for fold, at in zip(apart.test_folds.tolist(), apart.test_files.tolist(), strict=True)
    )
    return Table(
        {"fold": COUNT} | dict.fromkeys(("file", "style", "group", "source", "role"), TEXT), rows
    )


def _key(result: Result) -> Row:
    labels = model_label(result.model), classifier_label(result.classifier)
    return result.omega, whole_if_possible(result.delta), *labels


def _fold_rows(engine: Engine, sweep: Sweep) -> Iterator[Row]:
    study = load_study(engine, sweep.study)
    tables = DescriptorCache(load_pieces(engine, sweep.study))
    window = None
    for result in load_results(engine, sweep, counts=True):
        key = _key(result)
        if result.counts is None:
            yield *key, *[None] * 5, result.reason
            continue
        if result.window != window:
            window = result.window
            commonest = metrics.baseline_counts(study, tables.at(window).select(window)[1][None])
            baselines = metrics.fold_accuracies(study, commonest)[0].tolist()
        counts = counts_of(study, [result])
        tested, right = (
            np.bincount(study.test_folds, by_test[0], len(baselines)).astype(np.int64).tolist()
            for by_test in (counts.sum(axis=1), metrics.correct(study, counts))
        )
        for fold, (size, correct) in enumerate(zip(tested, right, strict=True)):
            if size:
                yield *key, fold, size, correct, correct / size, baselines[fold], None
            else:
                yield *key, fold, *[None] * 4, "the fold has no test or no training segment"


def _file_rows(study: Study, result: Result) -> Iterator[Row]:
    if result.counts is None:
        return iter([(*_key(result), *[None] * (6 + len(study.styles)), result.reason)])
    counts = counts_of(study, [result])
    tests, *predicted = (
        np.bincount(study.test_files, by_test, len(study.names)).astype(np.int64)
        for by_test in (counts[0].any(axis=0), *counts[0])
    )
    files = np.flatnonzero(tests)
    numbers = (
        tests,
        np.sum(predicted, axis=0) // np.maximum(tests, 1),
        metrics.file_shares(study, counts)[0],
        metrics.file_votes(study, counts)[0],
        *predicted,
    )
    return zip(
        *map(repeat, _key(result)),
        *(map(texts.__getitem__, files.tolist()) for texts in (study.names, study.labels)),
        *(column[files].tolist() for column in numbers),
        repeat(None),
    )
