"""Training the best experiment of a sweep."""

import logging
from dataclasses import replace

import numpy as np

from stylegrid.analysis.statistics.findings import StoredSweep
from stylegrid.classifiers.registry import as_installed
from stylegrid.corpus.corpus import Corpus, Music
from stylegrid.corpus.descriptor_tables import Named, read_tables, with_tables
from stylegrid.corpus.fingerprints import fingerprint_of
from stylegrid.corpus.reading import read_corpus
from stylegrid.errors import InputError
from stylegrid.music.making import ReadOptions
from stylegrid.training.recipe import Recipe
from stylegrid.training.train import FreshModel, train_on

_log = logging.getLogger(__name__)


def best_recipe(stored: StoredSweep, jobs: int | None) -> Recipe:
    """With the sweep's seed and way of reading."""
    best, settings = stored.bootstrap.top[0], stored.sweep.provenance["settings"]
    classifier = as_installed(best.classifier)
    parts = str(settings.get("parts", "melody"))
    reading = ReadOptions(str(settings["keys"]), jobs, settings.get("part"), parts=parts)
    return Recipe(best.window, best.model, classifier, stored.bootstrap.study.seed, reading)


def corpus_of(stored: StoredSweep) -> Corpus:
    """With its test rows and its doubtful pieces."""
    tests = (piece for piece in stored.set_aside if piece.style)
    doubtful = tuple(piece for piece in stored.set_aside if not piece.style)
    return Corpus((*stored.pieces, *tests), (), doubtful=doubtful)


def fit_best(
    stored: StoredSweep, corpus: Music | None, descriptors: Named, jobs: int | None
) -> FreshModel:
    """On `corpus` or else on the sweep's stored pieces, and never on test rows.

    It expects less by as much as the sweep's pieces flattered it in being picked.
    """
    sweep, pieces, _, bootstrap, _ = stored
    if not bootstrap.top:
        raise InputError(f"sweep {sweep.name!r} has no experiment with a score for every style")
    if (done := bootstrap.done) < len(sweep.grid):
        _log.warning("sweep %s has done %d of %d experiments", sweep.name, done, len(sweep.grid))
    best, recipe = bootstrap.top[0], best_recipe(stored, jobs)
    if corpus is None:
        given = corpus_of(stored)
    else:
        given = with_tables(read_corpus(corpus, recipe.reading), read_tables(descriptors))
    trained = train_on(given, recipe)
    if not trained.validation:
        return trained
    swept = {fingerprint_of(piece).whole.hex() for piece in pieces}
    luck = (best.balanced_accuracy or 0) - bootstrap.corrected()[0]
    luck *= float(np.mean([melody in swept for melody in trained.melodies]))
    return replace(trained, validation=trained.validation.lowered(luck))
