"""What a sweep's best experiment makes of the pieces that were in no fold."""

import numpy as np

from stylegrid.analysis.evidence.best_model import best_recipe
from stylegrid.analysis.statistics.findings import StoredSweep
from stylegrid.analysis.statistics.records import SetAside
from stylegrid.corpus.corpus import Corpus
from stylegrid.errors import InputError
from stylegrid.experiment.piece_scores import piece_scores
from stylegrid.training.classification import classify_corpus
from stylegrid.training.fit import fit


def judge_set_aside(stored: StoredSweep) -> SetAside:
    """It is trained on all the others."""
    found = SetAside(test=None, test_in_training=0, doubtful=[], why_not=None)
    if not (stored.set_aside and stored.bootstrap.top):
        return found
    try:
        model = fit(stored.pieces, best_recipe(stored, 1))
        rows = classify_corpus(model, Corpus(tuple(stored.set_aside), ()), may_be_empty=True).files
    except InputError as error:
        found["why_not"] = str(error)
        return found
    found["doubtful"] = [row for row in rows if not row["label"]]
    if tested := [row for row in rows if row["label"] and row["style"]]:
        labels = [str(row["label"]) for row in tested]
        styles = sorted({*labels, *model.styles})
        group_of = {piece.name: piece.group for piece in stored.set_aside}
        given = np.array([row["style"] for row in tested])[:, None] == np.array(styles)
        groups = [group_of[row["file"]] for row in tested]
        found["test"] = piece_scores(styles, labels, groups, given * 1.0)
        found["test_in_training"] = sum(row["in_training"] for row in tested)
    return found
