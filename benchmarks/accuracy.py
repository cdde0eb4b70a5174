"""What plain `train` gets on the reference corpora, and how well it tells strangers.

    python -m benchmarks.accuracy

An "Expect" is nested: no held-out piece has a say in its own fit or weights.
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.measure import CORPORA
from stylegrid import api
from stylegrid.corpus.corpus import Corpus
from stylegrid.corpus.reading import read_corpus
from stylegrid.experiment.cross_validation import make_folds
from stylegrid.training.classification import classify_corpus
from stylegrid.training.fit import fit
from stylegrid.training.recipe import Recipe

TABLES = [
    "renaissance",
    "performances",
    "performances/scores.csv",
    "emotions",
    "tune-families",
    "sources",
    "masses",
]


def calibration_error(standard):
    """The mean gap between probability and accuracy, in ten bins."""
    chances = standard.calibration.probabilities(standard.evidence)
    sure, right = chances.max(axis=1), chances.argmax(axis=1) == standard.styles
    return abs(np.bincount((10 * sure).astype(int), right - sure)).sum() / len(sure)


def show_accuracy(table):
    model = api.train(CORPORA / table)
    known = model.validation
    strangers = f"{np.mean([*known.strangers.values()]):.0%}" if known.strangers else ""
    cells = [
        table,
        f"{known.balanced_accuracy:.1%}",
        f"{calibration_error(model.standards[-1]):.3f}",
        f"{known.passages.balanced_accuracy:.0%}",
        strangers,
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return model


def show_shuffled(pieces):
    """Each group gets the style of another."""
    styles = {piece.group: piece.style for piece in pieces}
    dealt = dict(zip(styles, np.random.default_rng(0).permutation([*styles.values()]), strict=True))
    model = fit([replace(piece, style=str(dealt[piece.group])) for piece in pieces], Recipe())
    chance = 1 / len(model.styles)
    print(f"shuffled labels: {model.validation.balanced_accuracy:.1%}, chance {chance:.1%}")


def show_strangers(model, pieces):
    """The own works are judged by models that were trained and calibrated without them."""
    others, own = api.classify(model, CORPORA / "renaissance/others.csv").files, []
    for fold in make_folds(pieces, "stratified"):
        without = fit([pieces[at] for at in np.flatnonzero(~fold)], Recipe())
        tested = tuple(pieces[at] for at in np.flatnonzero(fold))
        own += classify_corpus(without, Corpus(tested, ())).files
    areas = []
    for style in model.styles:
        rows = [row for row in own if row["label"] == style] + others
        is_own = [row["label"] == style for row in rows]
        areas.append(roc_auc_score(is_own, [row["typicality"][style] for row in rows]))
    print(f"others.csv flagged: {np.mean([row['unfamiliar'] for row in others]):.1%}")
    print(f"own works flagged when held out: {np.mean([row['unfamiliar'] for row in own]):.1%}")
    print(f"AUC of a composer's works against others.csv: {np.mean(areas):.3f}")
    low = np.mean([row["typicality"][row["label"]] < 0.1 for row in own])
    print(f"own works with typicality under 0.1: {low:.1%}")


def main():
    print("| corpus | Expect | calibration error | a passage | a left-out style flagged |")
    print("| --- " * 5 + "|")
    models = {table: show_accuracy(table) for table in TABLES}
    split = api.train(CORPORA / "emotions/split.csv").tested.scores.by_piece
    print(f"emotions, accuracy on the published test clips: {split['accuracy']['value']:.1%}")
    pieces = read_corpus(CORPORA / "renaissance", Recipe.reading).pieces
    show_shuffled(pieces)
    show_strangers(models["renaissance"], pieces)


if __name__ == "__main__":
    main()
