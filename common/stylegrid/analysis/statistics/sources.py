"""How the best experiment does on sources that it did not train on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.records import OtherSources, SourceScore
from stylegrid.corpus.corpus import LabelledPiece
from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError, describe
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import make_folds, why_no_source_folds
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.run import count_predictions
from stylegrid.memory import check_fits

_MOST_REFITS = 30


def other_sources(bootstrap: BootstrapScores, pieces: Sequence[LabelledPiece]) -> OtherSources:
    """The experiment is run again, unless the sweep's own folds are the sources."""
    study, best = bootstrap.study, bootstrap.top[0]
    melodies, sources = [one.melody for one in pieces], [one.source for one in pieces]
    unknown = OtherSources(
        balanced_accuracy=None, by_source=[], own_folds=False, separable=True, why_not=None
    )
    if obstacle := why_no_source_folds(pieces):
        return unknown | {"separable": False, "why_not": obstacle}
    own_folds = len(study.held_out) == len(set(sources)) and np.array_equal(
        study.held_out, make_folds(pieces, "sources")
    )
    counts = bootstrap.counts(best)
    if not own_folds:
        config = Configuration(best.model, best.classifier)
        try:
            study = replace(
                study, held_out=make_folds(pieces, "sources", study.seed, most=_MOST_REFITS)
            )
            needs = footprint(
                melodies, [best.window], [resolve_descriptor_set(best.model)], [best.classifier]
            )
            check_fits(needs, "that")
            found = count_predictions(
                study, Batch(best.window, (config,)), DescriptorCache(melodies)
            )
            if found.errors:
                raise InputError(found.errors[config])
        except InputError as error:
            cause = f"the best experiment cannot be run again here: {describe(error)}"
            return unknown | {"why_not": cause}
        counts = found.counts[config][None]
    shares, names = metrics.file_shares(study, counts)[0], np.array(sources)
    by_source = [
        SourceScore(
            source=source,
            styles=sorted(set(np.array(study.labels)[own].tolist())),
            files=int(own.sum()),
            accuracy=float(shares[own].mean()),
        )
        for source in np.unique(names).tolist()
        if (own := (names == source) & ~np.isnan(shares)).any()
    ]
    score = float(metrics.balanced_accuracy(study, counts)[0])
    return unknown | {"balanced_accuracy": score, "by_source": by_source, "own_folds": own_folds}
