from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.neighbors import KNeighborsClassifier

from stylegrid.arrays import offsets_of
from stylegrid.classifiers.catalogue import (
    BUILT_IN,
    expand_classifier,
    rehearse,
    resolve_classifier,
)
from stylegrid.classifiers.conformance import check_classifier
from stylegrid.classifiers.trial import Classifier, Trial
from stylegrid.descriptors.models import resolve_model
from stylegrid.errors import InputError
from stylegrid.experiment.run import make_trials
from stylegrid.experiment.study import Study


def predict(name, trial):
    return resolve_classifier(name).predict(trial)


def trial_of(values, styles=3, files=30, widths=None, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.multinomial(len(values), rng.dirichlet(np.ones(files)))
    held_out = np.arange(files) % 10 == np.arange(2)[:, None]
    widths = np.array(widths or [values.shape[1]])
    return Trial(
        values, offsets_of(sizes), rng.integers(styles, size=files), styles, held_out, widths
    )


def brute_force(training, styles, testing):
    distances = cdist(testing, training, "sqeuclidean")
    tied = distances <= distances.min(axis=1, keepdims=True) + 1e-9
    return np.where(tied, styles, styles.max()).min(axis=1)


CLOUDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "walk": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "lattice": lambda rng, shape: rng.integers(3, size=shape) * 1.0,
    "closer than float32": lambda rng, shape: (
        rng.integers(2, size=shape) + rng.normal(0, 1e-7, shape)
    ),
    "far from zero": lambda rng, shape: 1e6 + rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(size=shape),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("rows", "styles"), [(20, 2), (200, 5), (1500, 3), (8000, 2)])
def test_nn_equals_brute_force(cloud, rows, styles):
    values = CLOUDS[cloud](np.random.default_rng(rows), (rows, 9))
    trial = trial_of(values, styles, widths=[1, 4, 4, 9], seed=rows)
    np.testing.assert_array_equal(predict("nn", trial), trial.answer_each(brute_force))


def test_nn_in_a_tree_of_three_levels():
    rng = np.random.default_rng(0)
    sizes = np.array([100_000, 100, 100_000, 100])
    held_out = np.array([[False, True, False, True]])
    values = rng.normal(size=(sizes.sum(), 3))
    trial = Trial(values, offsets_of(sizes), np.array([0, 0, 1, 1]), 2, held_out, np.array([3]))
    np.testing.assert_array_equal(predict("nn", trial), predict("knn:k=1", trial))


def test_nn_with_a_test_segment_too_far_for_float32():
    values = np.array([[0.0], [1e-8], [1e12], [-1e12]])
    held_out = np.array([[False, False, True, True]])
    trial = Trial(values, np.arange(5), np.array([1, 1, 0, 0]), 2, held_out, np.array([1]))
    assert predict("nn", trial).tolist() == [[1, 1]]


def test_one_neighbour_is_nn_even_with_ties():
    trial = trial_of(CLOUDS["lattice"](np.random.default_rng(0), (400, 4)))
    np.testing.assert_array_equal(predict("knn:k=1", trial), predict("nn", trial))


def test_knn_equals_scikit_learn_without_ties():
    trial = trial_of(np.random.default_rng(0).normal(size=(400, 4)))
    expected = trial.answer_each(
        lambda x, y, tests: KNeighborsClassifier(6).fit(x, y).predict(tests)
    )
    np.testing.assert_array_equal(predict("knn:k=6", trial), expected)


def test_bayes_full_takes_the_greatest_posterior():
    def posterior(training, styles, testing):
        logs = []
        for own in (training[styles == style] for style in range(3)):
            normal = multivariate_normal(own.mean(0), np.cov(own.T, ddof=0) + 0.01 * np.eye(4))
            logs.append(normal.logpdf(testing) + np.log(len(own)))
        return np.argmax(logs, axis=0)

    trial = trial_of(CLOUDS["walk"](np.random.default_rng(0), (400, 4)))
    np.testing.assert_array_equal(predict("bayes-full", trial), trial.answer_each(posterior))


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_classifiers_conform(name):
    check_classifier({"forest": "forest:n_estimators=15"}.get(name, name))


@pytest.mark.parametrize(
    ("answer", "broken"),
    [
        (lambda trial: np.zeros_like(trial.blank_answers()), "tells well-separated"),
        (lambda trial: trial.blank_answers() * 0 + trial.row_styles[trial.tested], "never answers"),
        (
            lambda trial: np.random.default_rng().integers(3, size=trial.blank_answers().shape),
            "seed",
        ),
        (
            lambda trial: predict(
                "nn-raw", replace(trial, values=trial.values / trial.values.std(0).clip(1e-9))
            ),
            "held-out",
        ),
    ],
)
def test_the_conformance_suite_catches(answer, broken):
    with pytest.raises(AssertionError, match=broken):
        check_classifier(Classifier("bad", answer))


def test_the_seed_reaches_an_estimator():
    trial = trial_of(np.random.default_rng(0).normal(size=(300, 4)))
    name = "forest:n_estimators=3"
    assert not np.array_equal(predict(name, trial), predict(name, replace(trial, seed=1)))


def test_parameters_are_swept_and_their_order_does_not_matter():
    assert expand_classifier("svm:gamma=0.1:C=1/10") == ["svm:C=1:gamma=0.1", "svm:C=10:gamma=0.1"]
    assert resolve_classifier("svm:gamma=1:C=2").key == resolve_classifier("svm:C=2:gamma=1").key


@pytest.mark.parametrize("model", ["22", "top-5"])
def test_a_held_out_file_changes_nothing_that_is_fitted_or_selected(model):
    rng = np.random.default_rng(0)
    values, sizes = rng.normal(size=(80, 22)), np.full(8, 10)
    names = tuple("01234567")

    def fitted(values, labels, tested):
        study = Study(names, tuple(labels), names, names, (np.arange(8) == tested)[None], 0, 1)
        (trial,) = make_trials(study, [resolve_model(model)], values, sizes, np.array([True]))
        training, styles, _ = trial.standardised(0, trial.widths[0])
        return [array.tobytes() for array in (*trial.moments, training, styles)]

    changed = values.copy()
    changed[:10] = rng.normal(50, 100, size=(10, 22))
    assert fitted(values, "aaaabbbb", 0) == fitted(changed, "baaabbbb", 0)
    assert fitted(values, "aaaabbbb", 1) != fitted(changed, "aaaabbbb", 1)


def test_a_number_may_be_written_in_any_usual_way():
    trial = trial_of(np.random.default_rng(0).normal(size=(100, 4)))
    for text in (".5", "5e-1", "+0.50"):
        np.testing.assert_array_equal(predict(f"svm:C={text}", trial), predict("svm:C=0.5", trial))


def test_parameters_are_refused_for_their_own_faults_and_not_the_toys():
    rehearse(resolve_classifier("mlp:early_stopping=true:validation_fraction=0.01"))
    rehearse(resolve_classifier("forest:max_samples=500:n_estimators=2"))
    with pytest.raises(InputError, match="lbfgs"):
        rehearse(resolve_classifier("logistic:dual=true"))
