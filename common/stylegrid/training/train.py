"""`train` on a corpus: it learns from some pieces, and gives a verdict on the others."""

from dataclasses import dataclass, fields

from stylegrid.corpus.corpus import TEST, Corpus
from stylegrid.training.classification import Classification, classify_corpus
from stylegrid.training.fit import fit
from stylegrid.training.recipe import Recipe
from stylegrid.training.trained_model import TrainedModel


@dataclass(frozen=True, eq=False, repr=False)
class FreshModel(TrainedModel):
    """With its verdicts on a split's test rows and on pieces with no style, which are not saved."""

    tested: Classification | None = None
    doubtful: Classification | None = None


def train_on(corpus: Corpus, recipe: Recipe) -> FreshModel:
    """It never learns from the test rows of a split, nor from doubtful pieces."""
    model = fit([piece for piece in corpus.pieces if piece.split != TEST], recipe)
    tests = tuple(piece for piece in corpus.pieces if piece.split == TEST)
    tested, doubtful = (
        classify_corpus(model, Corpus(own, ()), jobs=recipe.reading.jobs, may_be_empty=True)
        if own
        else None
        for own in (tests, corpus.doubtful)
    )
    learned = {one.name: getattr(model, one.name) for one in fields(model)}
    return FreshModel(**learned, tested=tested, doubtful=doubtful)
