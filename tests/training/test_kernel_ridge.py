import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge as Reference
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from stylegrid.classifiers import kernel_ridge
from stylegrid.classifiers.kernel_ridge import KernelRidge
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.classifiers.training import Training
from stylegrid.descriptors.table import unnamed_table
from stylegrid.errors import InputError

STYLES = np.repeat([0, 1, 2], [150, 40, 20])


def cloud(seed):
    return np.random.default_rng(seed).normal(size=(len(STYLES), 3)) + 1.5 * np.eye(3)[STYLES]


def fit(rows, styles, seed=0, **parameters):
    files = np.ones(len(rows), np.int64), styles, np.arange(len(rows))
    return KernelRidge(**parameters).fit(Training(unnamed_table(rows), *files, seed=seed))


def test_it_is_scikit_learns_kernel_ridge_with_balanced_styles():
    fitted = fit(cloud(0), STYLES, gamma=0.6, alpha=0.2)
    scaled = StandardScaler().fit(cloud(0)).transform
    reference = Reference(alpha=0.2, kernel="rbf", gamma=0.6 / 3).fit(
        scaled(cloud(0)), np.eye(3)[STYLES] - 1 / 3, compute_sample_weight("balanced", STYLES)
    )
    np.testing.assert_allclose(fitted.weights, reference.dual_coef_, atol=1e-9)
    np.testing.assert_array_equal(
        fitted.predict(unnamed_table(cloud(1))), reference.predict(scaled(cloud(1))).argmax(1)
    )


def test_a_sample_of_landmarks_is_seeded_and_nearly_exact(monkeypatch):
    rows, styles = np.tile(cloud(0), (2, 1)), np.tile(STYLES, 2)
    exact = fit(rows, styles, 0).predict(unnamed_table(cloud(1)))
    monkeypatch.setattr(kernel_ridge, "MOST_LANDMARKS", 100)
    monkeypatch.setattr(kernel_ridge, "_ROWS_AT_ONCE", 64)
    first, again, other = (fit(rows, styles, seed) for seed in (0, 0, 1))
    assert len(first.landmarks) == 100
    assert np.array_equal(first.weights, again.weights)
    assert not np.array_equal(first.landmarks, other.landmarks)
    assert (first.predict(unnamed_table(cloud(1))) == exact).mean() > 0.97


def test_a_row_far_from_every_landmark_gets_the_nearer_style():
    fitted = fit(np.array([[-1.0], [1.0]]), np.array([0, 1]), 0)
    assert fitted.predict(unnamed_table(np.array([[-1e4], [1e4]]))).tolist() == [0, 1]


@pytest.mark.parametrize("setting", ["alpha=0", "gamma=-1", "gamma=NaN", "alpha=big", "C=1"])
def test_bad_parameters_are_refused(setting):
    with pytest.raises(InputError, match=setting.partition("=")[0]):
        resolve_classifier(f"kernel-ridge:{setting}")
