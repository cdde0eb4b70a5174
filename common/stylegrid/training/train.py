"""`train` on a corpus: it learns from some pieces, and gives a verdict on the others."""

from dataclasses import replace

from stylegrid.corpus.corpus import TEST, Corpus
from stylegrid.training.classification import classify_corpus
from stylegrid.training.fit import fit
from stylegrid.training.recipe import Recipe
from stylegrid.training.trained_model import TrainedModel


def train_on(corpus: Corpus, recipe: Recipe) -> TrainedModel:
    """It never learns from the test rows of a split, nor from doubtful pieces."""
    model = fit([piece for piece in corpus.pieces if piece.split != TEST], recipe)
    tests = tuple(piece for piece in corpus.pieces if piece.split == TEST)
    tested, doubtful = (
        classify_corpus(model, Corpus(own, ()), jobs=recipe.reading.jobs, may_be_empty=True)
        if own
        else None
        for own in (tests, corpus.doubtful)
    )
    return replace(model, tested=tested, doubtful=doubtful)
