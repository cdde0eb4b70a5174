"""Training a recogniser from a corpus, or from the best experiment of a sweep."""

import logging
from pathlib import Path

from stylegrid.classifiers.catalogue import resolve_classifier
from stylegrid.corpus.reading import read_corpus
from stylegrid.errors import InputError
from stylegrid.experiment.grid import classifier_label
from stylegrid.files import user_path
from stylegrid.recogniser.fitting import fit
from stylegrid.recogniser.recipe import Recipe, make_recipe
from stylegrid.recogniser.trained import Recogniser

_log = logging.getLogger(__name__)


def train(
    corpus: str | Path,
    *,
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
    keys: str | None = None,
    jobs: int | None = None,
) -> Recogniser:
    """Train on all of a corpus: by default, on whole melodies with `rich` and `kernel-ridge`.

    For example, `save_model(train("melodies", omega=16, classifier="svm"), "styles.model")`.
    """
    recipe = make_recipe(omega, delta, model, classifier, seed)
    return _fit_corpus(corpus, recipe, keys or "auto", jobs)


def train_best(
    sweep: str | None = None,
    *,
    db: str | Path | None = None,
    corpus: str | Path | None = None,
    jobs: int | None = None,
) -> Recogniser:
    """Train a sweep's experiment of the highest balanced accuracy, with its seed and keys.

    It learns from `corpus`, or else from the sweep's own melodies, which the database holds.
    """
    from stylegrid.scheduler.best import best_of
    from stylegrid.store.database import open_store
    from stylegrid.store.results import load_results
    from stylegrid.store.studies import load_melodies, load_study
    from stylegrid.store.sweeps import find_sweep

    with open_store(db) as engine:
        found = find_sweep(engine, sweep)
        results = list(load_results(engine, found))
        study, melodies = load_study(engine, found.study), load_melodies(engine, found.study)
        best = best_of(engine, found, results)
    if best is None:
        raise InputError(f"sweep {found.name!r} has no experiment with a score for every style")
    if (done := sum(not result.failed for result in results)) < len(found.grid):
        _log.warning("sweep %s has done %d of %d experiments", found.name, done, len(found.grid))
    # Only a plug-in's digest matters here: a built-in estimator's follows scikit-learn's version.
    label = classifier_label(best.classifier)
    classifier = best.classifier if resolve_classifier(label).plugin else label
    recipe = Recipe(best.point, best.model, classifier, study.seed)
    keys = found.provenance["settings"]["keys"]
    if corpus is None:
        return fit(melodies, study.labels, recipe, keys)
    return _fit_corpus(corpus, recipe, keys, jobs)


def _fit_corpus(corpus: str | Path, recipe: Recipe, keys: str, jobs: int | None) -> Recogniser:
    pieces = read_corpus(user_path(corpus), keys=keys, jobs=jobs).pieces
    return fit([piece.melody for piece in pieces], [piece.style for piece in pieces], recipe, keys)
