"""A sweep's scores, for verdicts on melodies whose styles are known."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stylegrid.experiment import scores
from stylegrid.experiment.study import Study
from stylegrid.recogniser.verdicts import Verdict


@dataclass(frozen=True)
class Marks:
    """Scores are fractions. `confusion[label][style]` counts files."""

    files: int
    accuracy: float
    balanced_accuracy: float
    melody_accuracy: float
    confusion: dict[str, dict[str, int]]


def mark(styles: Sequence[str], labels: Sequence[str], verdicts: Sequence[Verdict]) -> Marks:
    """Score one or more verdicts as a single fold. Each label is one of the sorted `styles`."""
    # An untested file of each style gives the study the recogniser's numbering.
    tested = np.arange(len(labels) + len(styles)) < len(labels)
    unnamed = ("",) * len(tested)
    study = Study(unnamed, (*labels, *styles), unnamed, unnamed, tested[None], 0, 0)
    counts = np.array([verdict.counts for verdict in verdicts]).T[None]
    pairs = Counter(zip(labels, (verdict.style for verdict in verdicts), strict=True))
    return Marks(
        len(labels),
        scores.accuracy(study, counts).item(),
        scores.balanced_accuracy(study, counts).item(),
        scores.melody_accuracy(study, counts).item(),
        {label: {style: pairs[label, style] for style in styles} for label in sorted(set(labels))},
    )
