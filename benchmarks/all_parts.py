"""Every voice's patterns with `ridge` and leave-one-out: beside scikit-learn, and at scale."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from threadpoolctl import threadpool_limits

from benchmarks.attribution import MODEL, WHOLE, read
from benchmarks.cases import ALL_PARTS, BUNDLED
from benchmarks.measure import STYLEGRID, as_options, heading, row, run
from stylegrid import api
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import apply_model, resolve_descriptor_set
from stylegrid.experiment.run import fold_data
from stylegrid.experiment.study import make_study
from tests.tunes import kern_score


def compare(masses: Path) -> None:
    heading("All parts", "", "seconds", "peak MB")
    _classifier_alone(masses)
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        for number in range(10_000):
            path = folder / "invented-10000" / str(number % 2) / f"{number}.krn"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(kern_score(rng, number % 2, 4, 75))
        for corpus in (masses, folder / "invented-10000"):
            sweep = STYLEGRID, "sweep", corpus, *as_options(ALL_PARTS), "--db", folder / "a.db"
            cost = run(*sweep, STYLEGRID_CACHE=folder / "cache")
            row(
                f"{corpus.name}, from unread files", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"
            )


def _classifier_alone(masses: Path) -> None:
    table = api.labels(BUNDLED / "palestrina", style="composer").head(108)
    pieces = [*read(masses), *read(table.assign(style="Palestrina"))]
    pieces = [replace(one, group=one.name) for one in pieces]
    study, model = make_study(pieces, 0, "leave-one-out"), resolve_descriptor_set(MODEL)
    described = apply_model(cut(Notes([one.melody for one in pieces]), WHOLE), (), model.patterns)
    ones, peer = np.ones(len(pieces), np.int64), RidgeClassifier(0.03, class_weight="balanced")
    with threadpool_limits(1):
        start = time.perf_counter()
        (data,) = fold_data(study, [model], described, ones, ones > 0, True)
        resolve_classifier("ridge").predict(data)
        ours = time.perf_counter() - start
        cross_val_predict(peer, described.patterns.matrix, study.labels, cv=LeaveOneOut())
        theirs = time.perf_counter() - start - ours
    row(f"only the classifier, on {len(pieces)} pieces", f"{ours:.2f}", "")
    row("the same by scikit-learn", f"{theirs:.1f}", "")
