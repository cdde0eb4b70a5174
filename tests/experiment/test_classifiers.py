import os
import pickle
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.neighbors import KNeighborsClassifier

from stylegrid.arrays import offsets_of
from stylegrid.classifiers.conformance import check_classifier
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.registry import BUILT_IN, parse_classifier, resolve_classifier, warm_up
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.table import FeatureTable, unnamed_table
from stylegrid.errors import InputError
from stylegrid.experiment.run import fold_data
from stylegrid.experiment.study import Study


def predict(name, data):
    return resolve_classifier(name).predict_folds(data)


def fold_by_fold(data, answer, scores=False):
    """`answer(training rows, their classes, test rows)`, on standardised rows."""
    models = []
    for columns in data.descriptor_counts:
        models.append(folds := [])
        for tested in data.held_out.repeat(data.sizes, axis=1):
            values = data.values[:, :columns]
            values = (values - values[~tested].mean(axis=0)) / values[~tested].std(axis=0)
            present, classes = np.unique(data.row_styles[~tested], return_inverse=True)
            found = answer(values[~tested], classes, values[tested])
            if scores:
                folds.append(np.full((tested.sum(), data.style_count), -np.inf))
                folds[-1][:, present] = found
            else:
                folds.append(present[found])
    return np.array([np.concatenate(folds) for folds in models])


def folded_data_of(values, styles=3, files=30, descriptor_counts=None, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.multinomial(len(values), rng.dirichlet(np.ones(files)))
    held_out = np.arange(files) % 10 == np.arange(2)[:, None]
    descriptor_counts = np.array(descriptor_counts or [values.shape[1]])
    return FoldedData(
        unnamed_table(values),
        offsets_of(sizes),
        rng.integers(styles, size=files),
        styles,
        held_out,
        descriptor_counts,
    )


def brute_force(training, styles, testing):
    distances = cdist(testing, training, "sqeuclidean")
    tied = distances <= distances.min(axis=1, keepdims=True) + 1e-9
    return np.where(tied, styles, styles.max()).min(axis=1)


CLOUDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "walk": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "lattice": lambda rng, shape: rng.integers(3, size=shape) * 1.0,
    "closer than the rounding": lambda rng, shape: (
        rng.integers(2, size=shape) + rng.normal(0, 1e-7, shape)
    ),
    "far from zero": lambda rng, shape: 1e6 + rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(size=shape),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("rows", "styles"), [(20, 2), (200, 5), (1500, 3), (8000, 2)])
def test_nn_equals_brute_force(cloud, rows, styles):
    values = CLOUDS[cloud](np.random.default_rng(rows), (rows, 9))
    data = folded_data_of(values, styles, descriptor_counts=[1, 4, 4, 9], seed=rows)
    np.testing.assert_array_equal(predict("nn", data), fold_by_fold(data, brute_force))


@pytest.mark.parametrize("counts", [[700], list(range(1, 33))])
def test_nn_with_many_columns_or_models(counts):
    values = CLOUDS["heavy tails"](np.random.default_rng(0), (600, counts[-1]))
    data = folded_data_of(values, descriptor_counts=counts)
    np.testing.assert_array_equal(predict("nn", data), fold_by_fold(data, brute_force))


@pytest.mark.parametrize("tested", [slice(1), slice(-1, None), slice(None, None, 40)])
def test_nn_with_values_far_out(tested):
    data = folded_data_of(CLOUDS["walk"](np.random.default_rng(0), (4200, 5)), 3, 30, [2, 5])
    rows = data.tested[tested]
    data.values[rows, 1] = 1e5 * (-1.0) ** np.arange(len(rows))
    np.testing.assert_array_equal(predict("nn", data), fold_by_fold(data, brute_force))


def test_nn_is_the_same_on_a_processor_with_narrower_registers(tmp_path):
    data = folded_data_of(CLOUDS["heavy tails"](np.random.default_rng(0), (3000, 9)), 3, 30, [4, 9])
    program = (
        "import pickle, sys; from stylegrid.classifiers.neighbours import Nearest\n"
        "pickle.dump(Nearest().predict_folds(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"
    )
    env = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    found = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps(data), env=env
    )
    np.testing.assert_array_equal(pickle.loads(found), fold_by_fold(data, brute_force))


def test_nn_in_a_deep_tree():
    rng = np.random.default_rng(0)
    sizes = np.array([100_000, 100, 100_000, 100])
    held_out = np.array([[False, True, False, True]])
    values = rng.normal(size=(sizes.sum(), 3))
    data = FoldedData(
        unnamed_table(values), offsets_of(sizes), np.array([0, 0, 1, 1]), 2, held_out, np.array([3])
    )
    expected = fold_by_fold(data, lambda x, y, tests: y[cKDTree(x).query(tests)[1]])
    np.testing.assert_array_equal(predict("nn", data), expected)


def test_nn_with_a_test_segment_so_far_that_all_others_round_alike():
    values = np.array([[0.0], [1e-8], [1e12], [-1e12]])
    held_out = np.array([[False, False, True, True]])
    data = FoldedData(
        unnamed_table(values), np.arange(5), np.array([1, 1, 0, 0]), 2, held_out, np.array([1])
    )
    assert predict("nn", data).tolist() == [[1, 1]]


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(
    ("rows", "styles", "k"),
    [(20, 2, 30), (40, 3, 2), (900, 2, 5), (900, 5, 6), (2000, 3, 41), (600, 5, 200), (90, 3, 999)],
)
def test_knn_votes_as_brute_force_does(cloud, rows, styles, k):
    def votes(training, classes, testing):
        distances = cdist(testing, training, "sqeuclidean")
        last = np.sort(distances)[:, min(k, len(training)) - 1, None]
        # Those that tie with the last voter queue up by style.
        queue = np.where(distances < last - 1e-9, -1, classes)
        queue[distances > last + 1e-9] = styles
        return np.eye(classes.max() + 1)[classes[queue.argsort()[:, :k]]].sum(axis=1)

    values = CLOUDS[cloud](np.random.default_rng(rows), (rows, 9))
    data = folded_data_of(values, styles, descriptor_counts=[1, 4, 4, 9], seed=rows)
    classifier, expected = resolve_classifier(f"knn:k={k}"), fold_by_fold(data, votes, True)
    np.testing.assert_array_equal(classifier.score_folds(data), expected)
    np.testing.assert_array_equal(classifier.predict_folds(data), expected.argmax(axis=2))


@pytest.mark.parametrize("cloud", CLOUDS)
def test_nn_scores_are_the_distances_to_each_style(cloud):
    def closeness(training, classes, testing):
        distances = cdist(testing, training, "sqeuclidean")
        return -np.column_stack([distances[:, classes == one].min(axis=1) for one in range(3)])

    values = CLOUDS[cloud](np.random.default_rng(0), (1500, 9))
    data = folded_data_of(values, descriptor_counts=[1, 4, 4, 9])
    scores = resolve_classifier("nn").score_folds(data)
    np.testing.assert_allclose(scores, fold_by_fold(data, closeness, True), rtol=1e-6, atol=1e-9)


def test_knn_equals_scikit_learn_without_ties():
    data = folded_data_of(np.random.default_rng(0).normal(size=(400, 4)))
    expected = fold_by_fold(
        data, lambda x, y, tests: KNeighborsClassifier(6).fit(x, y).predict(tests)
    )
    np.testing.assert_array_equal(predict("knn:k=6", data), expected)


@pytest.mark.parametrize("values_at_once", [1, 10**6])
def test_bayes_full_takes_the_greatest_posterior(values_at_once, monkeypatch):
    monkeypatch.setattr("stylegrid.classifiers.bayes_full._VALUES_AT_ONCE", values_at_once)

    def posterior(training, styles, testing):
        logs = []
        for own in (training[styles == style] for style in range(3)):
            normal = multivariate_normal(
                own.mean(0), np.cov(own.T, ddof=0) + 0.01 * np.eye(own.shape[1])
            )
            logs.append(normal.logpdf(testing) + np.log(len(own)))
        return np.argmax(logs, axis=0)

    values = CLOUDS["walk"](np.random.default_rng(0), (900, 5))
    data = folded_data_of(values, descriptor_counts=[2, 2, 5])
    np.testing.assert_array_equal(predict("bayes-full", data), fold_by_fold(data, posterior))


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_classifiers_conform(name):
    check_classifier({"forest": "forest:n_estimators=15"}.get(name, name))


@pytest.mark.parametrize(
    ("predict_rows", "broken"),
    [
        (lambda data: np.zeros_like(data.blank_predictions()), "tells well-separated"),
        (
            lambda data: data.blank_predictions() * 0 + data.row_styles[data.tested],
            "never predicts",
        ),
        (
            lambda data: np.random.default_rng().integers(3, size=data.blank_predictions().shape),
            "seed",
        ),
        (
            lambda data: predict(
                "nn-raw",
                replace(data, table=unnamed_table(data.values / data.values.std(0).clip(1e-9))),
            ),
            "held-out",
        ),
    ],
)
def test_the_conformance_suite_catches(predict_rows, broken):
    with pytest.raises(AssertionError, match=broken):
        check_classifier(SimpleNamespace(key="bad", predict_folds=predict_rows))


def test_the_seed_reaches_an_estimator():
    data = folded_data_of(np.random.default_rng(0).normal(size=(300, 4)))
    name = "forest:n_estimators=3"
    assert not np.array_equal(predict(name, data), predict(name, replace(data, seed=1)))


def test_parameters_are_swept_and_their_order_does_not_matter():
    assert parse_classifier("svm:gamma=0.1:C=1/10").expanded() == [
        "svm:C=1:gamma=0.1",
        "svm:C=10:gamma=0.1",
    ]
    assert resolve_classifier("svm:gamma=1:C=2").key == resolve_classifier("svm:C=2:gamma=1").key


@pytest.mark.parametrize("model", ["22", "top-5"])
def test_a_held_out_file_changes_nothing_that_is_fitted_or_selected(model):
    rng = np.random.default_rng(0)
    values, sizes = rng.normal(size=(80, 22)), np.full(8, 10)
    names = tuple("01234567")

    def fitted(values, labels, tested):
        study = Study(tuple(labels), (np.arange(8) == tested)[None], names, names, names, 0, 1)
        (data,) = fold_data(
            study,
            [resolve_descriptor_set(model)],
            FeatureTable(resolve_descriptor_set("22").descriptors, values),
            sizes,
            np.array([True]),
        )
        training = data.training(0)[0]
        arrays = *data.moments, *training.scaling(), training.table.dense, training.row_styles
        return [array.tobytes() for array in arrays]

    changed = values.copy()
    changed[:10] = rng.normal(50, 100, size=(10, 22))
    assert fitted(values, "aaaabbbb", 0) == fitted(changed, "baaabbbb", 0)
    assert fitted(values, "aaaabbbb", 1) != fitted(changed, "aaaabbbb", 1)


def test_a_number_may_be_written_in_any_usual_way():
    data = folded_data_of(np.random.default_rng(0).normal(size=(100, 4)))
    for text in (".5", "5e-1", "+0.50"):
        np.testing.assert_array_equal(predict(f"svm:C={text}", data), predict("svm:C=0.5", data))


def test_parameters_are_refused_for_their_own_faults_and_not_the_toys():
    warm_up(resolve_classifier("mlp:early_stopping=true:validation_fraction=0.01"))
    warm_up(resolve_classifier("forest:max_samples=500:n_estimators=2"))
    with pytest.raises(InputError, match="lbfgs"):
        warm_up(resolve_classifier("logistic:solver=lbfgs:l1_ratio=1"))


@pytest.mark.filterwarnings("error")
def test_logistic_takes_a_c_as_the_inverse_of_its_penalty():
    data = folded_data_of(np.random.default_rng(0).normal(size=(600, 9)), 3, 30, [9])
    strong = predict("logistic:C=0.001", data)
    np.testing.assert_array_equal(strong, predict("logistic:alpha=1000", data))
    assert (strong != predict("logistic", data)).any()
    with pytest.raises(InputError, match="C must be a number above 0"):
        resolve_classifier("logistic:C=0")


@pytest.mark.parametrize(
    "name", [name for name in BUILT_IN if name != "svm"] + ["svm:break_ties=true"]
)
def test_the_style_with_the_highest_score_is_the_one_predicted(name):
    rng = np.random.default_rng(0)
    data = folded_data_of(rng.normal(size=(150, 4)) * [1, 9, 3, 1], descriptor_counts=[2, 4])
    data = replace(data, style_count=4)
    classifier = resolve_classifier({"forest": "forest:n_estimators=5"}.get(name, name))
    scores = classifier.score_folds(data)
    assert scores.shape == (2, len(data.tested), 4)
    assert np.isfinite(scores[:, :, :3]).all() and (scores[:, :, 3] == -np.inf).all()
    np.testing.assert_array_equal(scores.argmax(axis=2), classifier.predict_folds(data))
