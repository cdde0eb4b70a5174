"""What a sweep's best experiment makes of the pieces that were in no fold."""

import numpy as np

from stylegrid.analysis.evidence.best_model import best_recipe, corpus_of
from stylegrid.analysis.statistics.findings import StoredSweep
from stylegrid.analysis.statistics.records import SetAside
from stylegrid.errors import InputError
from stylegrid.experiment.piece_scores import piece_scores
from stylegrid.training.train import train_on


def judge_set_aside(stored: StoredSweep) -> SetAside:
    """It is trained on all the others."""
    found = SetAside(test=None, test_in_training=0, doubtful=[], why_not=None)
    if not (stored.set_aside and stored.bootstrap.top):
        return found
    try:
        model = train_on(corpus_of(stored), best_recipe(stored, None))
    except InputError as error:
        found["why_not"] = str(error)
        return found
    found["doubtful"] = model.doubtful.files if model.doubtful else []
    # Unlike in `classify`, a test row with a copy in training counts, as in published figures.
    if model.tested and (tested := [row for row in model.tested.files if row["style"]]):
        labels = [str(row["label"]) for row in tested]
        styles = sorted({*labels, *model.styles})
        group_of = {piece.name: piece.group for piece in stored.set_aside}
        given = np.array([row["style"] for row in tested])[:, None] == np.array(styles)
        groups = [group_of[row["file"]] for row in tested]
        found["test"] = piece_scores(styles, labels, groups, given * 1.0)
        found["test_in_training"] = sum(row["in_training"] for row in tested)
    return found
