"""From a stored sweep to its Findings."""

from dataclasses import replace

import numpy as np
from sqlalchemy import Engine

from stylegrid.analysis.evidence.verdicts import judge_set_aside
from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.findings import Findings, StoredSweep
from stylegrid.analysis.statistics.records import OtherSources
from stylegrid.analysis.statistics.sources import by_source, unmeasured
from stylegrid.classifiers.registry import as_installed, resolve_classifier
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError
from stylegrid.experiment.cross_validation import make_folds, why_no_source_folds
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.run import count_predictions
from stylegrid.experiment.study import labelled
from stylegrid.memory import check_fits
from stylegrid.store.results import load_results
from stylegrid.store.set_aside import load_set_aside
from stylegrid.store.studies import load_pieces, load_study
from stylegrid.store.sweeps import Sweep, load_facts

_MOST_REFITS = 30


def read_sweep(engine: Engine, sweep: Sweep) -> StoredSweep:
    study, facts = load_study(engine, sweep.study), load_facts(engine, sweep)
    pieces = labelled(study, load_pieces(engine, sweep.study), facts)
    bootstrap = BootstrapScores(study, sweep.grid, load_results(engine, sweep, counts=True))
    return StoredSweep(sweep, pieces, facts, bootstrap, load_set_aside(engine, sweep.id, facts))


def gather_findings(engine: Engine, sweep: Sweep) -> Findings:
    stored = read_sweep(engine, sweep)
    sources = _on_other_sources(stored) if stored.bootstrap.top else None
    return Findings(stored, sources, judge_set_aside(stored))


def _on_other_sources(stored: StoredSweep) -> OtherSources:
    """The best experiment is run again, unless the sweep's own folds are the sources."""
    pieces, study, best = stored.pieces, stored.bootstrap.study, stored.bootstrap.top[0]
    if obstacle := why_no_source_folds(pieces):
        return unmeasured(obstacle, separable=False)
    sources = [str(piece.source) for piece in pieces]
    if len(study.held_out) == len(set(sources)) and np.array_equal(
        study.held_out, make_folds(pieces, "sources")
    ):
        return by_source(study, sources, stored.bootstrap.counts(best), own_folds=True)
    config = Configuration(best.model, as_installed(best.classifier))
    try:
        study = replace(study, held_out=make_folds(pieces, "sources", study.seed, 1, _MOST_REFITS))
        model = resolve_descriptor_set(config.model)
        classifier = resolve_classifier(config.classifier)
        check_fits(footprint(pieces, [best.window], [model], [classifier]), "that")
        found = count_predictions(study, Batch(best.window, (config,)), DescriptorCache(pieces))
        if found.errors:
            raise InputError(found.errors[config])
    except InputError as error:
        return unmeasured(f"the best experiment cannot be run again here: {error}", separable=True)
    return by_source(study, sources, found.counts[config][None], own_folds=False)
