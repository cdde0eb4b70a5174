"""The nearest-neighbour classifier."""

from itertools import pairwise

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.box_tree import BoxTree
from stylegrid.classifiers.search import classify_rows, new_search
from stylegrid.classifiers.trial import Trial


def predict(trial: Trial) -> Ints:
    return _nearest_styles(trial, trial.moments.scale)


def predict_raw(trial: Trial) -> Ints:
    """The same without standardising: pulses, semitones and counts weigh alike."""
    return _nearest_styles(trial, np.ones_like(trial.moments.scale))


def _nearest_styles(trial: Trial, scales: Floats) -> Ints:
    # Splits on the columns that the small models share save the most work.
    users = len(trial.widths) - trial.widths.searchsorted(np.arange(scales.shape[1]), "right")
    tree = BoxTree(trial, scales[0] ** 2 * users**3)
    search, answers = new_search(trial, tree), trial.blank_answers()
    for fold, (first, stop) in enumerate(pairwise(trial.fold_offsets.tolist())):
        search.centre[:], search.scale[:] = trial.moments.centre[fold], scales[fold]
        tree.fit(fold, search.centre, search.scale)
        classify_rows(trial.tested, first, stop, answers, *search)
    return answers
