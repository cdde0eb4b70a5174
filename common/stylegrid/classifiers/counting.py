"""From a classifier's answers to counts."""

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.classifiers.compiled import kernel


def count_answers(answers: Ints, sizes: Ints, styles: int) -> Ints:
    """Models by styles by runs, where each run is the next `sizes[i]` answers."""
    counts = np.zeros((len(answers), styles, len(sizes)), np.int64)
    if answers.shape[1] != sizes.sum() or not _count(answers, sizes, counts):
        raise ValueError("the classifier did not answer with one known style per segment")
    return counts


@kernel
def _count(answers: Ints, sizes: Ints, counts: Ints) -> bool:
    for model in range(len(answers)):
        first = 0
        for run in range(len(sizes)):
            for row in range(first, first + sizes[run]):
                if not 0 <= answers[model, row] < counts.shape[1]:
                    return False
                counts[model, answers[model, row], run] += 1
            first += sizes[run]
    return True
