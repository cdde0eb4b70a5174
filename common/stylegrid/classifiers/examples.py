"""Classifiers whose saved form is their training segments."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.classifiers.classifier import Arrays, Classifier, Fitted, Saved, highest
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.training import Training
from stylegrid.descriptors.table import FeatureTable


@dataclass(frozen=True, eq=False)
class Examples(Fitted):
    """They answer as one fold of their classifier does, whose tests are the new rows."""

    form = "examples"

    classifier: Classifier
    training: Training

    def scores(self, table: FeatureTable) -> Floats:
        return np.asarray(self.classifier.score_folds(self._folded(table))[0])

    def predict(self, table: FeatureTable) -> Ints:
        return np.asarray(self.classifier.predict_folds(self._folded(table))[0])

    def usual(self) -> Floats:
        return self.training.table.means()

    def to_arrays(self) -> Arrays:
        known = self.training
        return {"values": known.table.dense, "sizes": known.sizes, "file_styles": known.file_styles}

    def _folded(self, table: FeatureTable) -> FoldedData:
        known, files = self.training, len(self.training.sizes)
        return FoldedData(
            FeatureTable(table.keys, np.concatenate([known.table.dense, table.dense])),
            offsets_of(np.append(known.sizes, len(table))),
            np.append(known.file_styles, 0),
            known.style_count,
            np.arange(files + 1)[None] == files,
            np.array([len(table.keys)]),
        )


class ByExamples(Classifier):
    """One that is fitted again when it is loaded. So it need only define `fit` and `about`."""

    def load(self, saved: Saved) -> Fitted:
        # The compiled classifiers index with these, unchecked.
        values = saved.array("values", np.float64, None, len(saved.columns.keys))
        sizes = saved.array("sizes", np.int64, None)
        saved.check(sizes.min() > 0 and sum(sizes.tolist()) == len(values), "sizes")
        styles = saved.array("file_styles", np.int64, len(sizes))
        saved.check(set(styles.tolist()) == set(range(saved.styles)), "file_styles")
        table = FeatureTable(saved.columns.keys, values)
        return self.fit(Training(table, sizes, styles, np.arange(len(sizes)), seed=saved.seed))


class AllFoldsAtOnce(ByExamples):
    """One with a kernel that takes every fold and nested model in one pass."""

    refits = True

    @abstractmethod
    def score_folds(self, data: FoldedData) -> Floats: ...

    def predict_folds(self, data: FoldedData) -> Ints:
        return highest(self.score_folds(data))

    def fit(self, training: Training) -> Fitted:
        return Examples(self, training)
