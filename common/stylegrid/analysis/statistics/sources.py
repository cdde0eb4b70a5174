"""How the best experiment does on sources that it did not train on."""

from collections.abc import Sequence

import numpy as np

from stylegrid.analysis.statistics.records import OtherSources, SourceScore
from stylegrid.arrays import Ints
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import Folds


def by_source(folds: Folds, sources: Sequence[str], counts: Ints, own_folds: bool) -> OtherSources:
    """From one experiment's counts in folds that hold out sources."""
    shares, names = metrics.file_shares(folds, counts)[0], np.array(sources)
    scores = [
        SourceScore(
            source=source,
            styles=sorted(set(np.array(folds.labels)[own].tolist())),
            files=int(own.sum()),
            accuracy=float(shares[own].mean()),
        )
        for source in np.unique(names).tolist()
        if (own := (names == source) & ~np.isnan(shares)).any()
    ]
    score = float(metrics.balanced_accuracy(folds, counts)[0])
    return OtherSources(
        balanced_accuracy=score, by_source=scores, own_folds=own_folds, separable=True, why_not=None
    )


def unmeasured(why_not: str, separable: bool) -> OtherSources:
    return OtherSources(
        balanced_accuracy=None, by_source=[], own_folds=False, separable=separable, why_not=why_not
    )
