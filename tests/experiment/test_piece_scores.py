import numpy as np
import pytest
from sklearn import metrics

from stylegrid.experiment.piece_scores import piece_scores

STYLES, NAMES = np.array(["a", "b", "c"]), ("accuracy", "balanced_accuracy", "macro_f1")


def drawn(rng, groups, size):
    """True and given styles. Most pieces of a group are given the same."""
    true = rng.choice(3, groups, p=[0.5, 0.3, 0.2])
    given = np.where(rng.random(groups) < 0.7, true, rng.integers(3, size=groups)).repeat(size)
    given = np.where(rng.random(len(given)) < 0.9, given, rng.integers(3, size=len(given)))
    return true.repeat(size), given, np.arange(groups).repeat(size)


def scored(true, given, groups):
    return piece_scores(STYLES, STYLES[true], groups, np.eye(3)[given])


def test_the_scores_are_scikit_learns():
    true, given, groups = drawn(np.random.default_rng(0), 60, 2)
    scores = scored(true, given, groups)
    assert [scores[name]["value"] for name in NAMES] == pytest.approx(
        [
            metrics.accuracy_score(true, given),
            metrics.balanced_accuracy_score(true, given),
            metrics.f1_score(true, given, average="macro"),
        ]
    )
    recalls = [one["value"] for one in scores["recall"].values()]
    assert recalls == pytest.approx(metrics.recall_score(true, given, average=None))


@pytest.mark.parametrize(("groups", "size"), [(20, 5), (100, 1)])
def test_the_intervals_hold_the_true_scores(groups, size):
    rng = np.random.default_rng(0)
    truth = scored(*drawn(rng, 20_000, size))
    samples = [scored(*drawn(rng, groups, size)) for _ in range(300)]
    for name in NAMES:
        low, high = np.array([one[name]["interval"] for one in samples]).T
        assert (
            0.92 < np.mean((low <= truth[name]["value"]) & (truth[name]["value"] <= high)) < 0.998
        )
