"""Training the best experiment of a sweep."""

import logging
from pathlib import Path

from sqlalchemy import Engine

from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.errors import InputError
from stylegrid.experiment.grid import classifier_label
from stylegrid.experiment.study import pieces_of
from stylegrid.music.piece import ReadOptions
from stylegrid.store.results import best_result, load_results
from stylegrid.store.studies import load_melodies, load_study
from stylegrid.store.sweeps import Sweep, load_facts
from stylegrid.training.fit import Recipe, fit, fit_corpus
from stylegrid.training.trained_model import TrainedModel

_log = logging.getLogger(__name__)


def fit_best(engine: Engine, sweep: Sweep, corpus: Path | None, jobs: int | None) -> TrainedModel:
    """With the sweep's seed and way of reading, on `corpus` or else on its stored melodies."""
    study, results = load_study(engine, sweep.study), list(load_results(engine, sweep))
    best = best_result(engine, sweep, results)
    if best is None:
        raise InputError(f"sweep {sweep.name!r} has no experiment with a score for every style")
    if (done := sum(not result.failed for result in results)) < len(sweep.grid):
        _log.warning("sweep %s has done %d of %d experiments", sweep.name, done, len(sweep.grid))
    # Only a plug-in's digest matters here: a built-in estimator's follows scikit-learn's version.
    label = classifier_label(best.classifier)
    classifier = best.classifier if resolve_classifier(label).plugin else label
    recipe = Recipe(best.window, best.model, classifier, study.seed)
    settings = sweep.provenance["settings"]
    options = ReadOptions(
        str(settings["keys"]),
        jobs,
        settings.get("part"),
        parts=str(settings.get("parts", "melody")),
    )
    if corpus is None:
        pieces = pieces_of(study, load_melodies(engine, sweep.study), load_facts(engine, sweep))
        return fit(pieces, recipe, options)
    return fit_corpus(corpus, recipe, options)
