"""The paper's Bayesian classifier, with a normal per descriptor."""

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.examples import AllFoldsAtOnce
from stylegrid.classifiers.folded_data import FoldedData
lazy from stylegrid.classifiers.mahalanobis import measure


class Bayes(AllFoldsAtOnce):
    """A style's score is minus the squared Mahalanobis distance to it."""

    about = "a Bayes rule, which takes the style whose average is nearest for its spread"
    cost = 0.1
    memory = (1.2, 0)

    def predict_folds(self, data: FoldedData) -> Ints:
        return measure(data, keeps_distances=False)[0]

    def score_folds(self, data: FoldedData) -> Floats:
        return -measure(data, keeps_distances=True)[1].transpose(0, 2, 1)
