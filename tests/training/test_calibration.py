"""No confidence from nothing, and no lean, however few the pieces."""

import numpy as np
import pytest

from stylegrid.training.calibration import Calibration, calibrate
from stylegrid.training.fit import fit
from stylegrid.training.prediction import predict_styles
from stylegrid.training.recipe import make_recipe
from tests.tunes import labelled, melody_of, random_notes

_RNG = np.random.default_rng(0)
ALIKE, OTHER = ([melody_of(random_notes(_RNG, 16, style)) for _ in range(60)] for style in (0, 2))
RECIPES = [{}, {"model": "ngrams"}, {"model": "broad"}, {"model": 22, "classifier": "nn"}]


def test_the_temperature_is_that_of_the_truth():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(6000, 3))
    truth = Calibration(0.4).probabilities(evidence)
    styles = (truth.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    found = calibrate(evidence, styles, 6000).probabilities(evidence)
    assert abs(found - truth).max() < 0.02


@pytest.mark.parametrize("count", [2, 3, 10, 100])
def test_pieces_that_are_all_right_allow_only_what_their_number_does(count):
    evidence = 1e-3 * np.eye(2).repeat(count, axis=0)
    known = calibrate(evidence, evidence.argmax(axis=1), 2 * count)
    surest = known.probabilities(np.array([50.0, 0]))[0]
    assert 0.6 < surest <= (2 * count + 1) / (2 * count + 2) + 1e-9


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
@pytest.mark.parametrize("count", [2, 3, 8])
def test_coin_flip_labels_give_chance_and_no_confidence(recipe, count):
    rng, expected, covered, surest = np.random.default_rng(count), [], [], []
    for _ in range(30):
        pieces = [ALIKE[at] for at in rng.permutation(60)]
        model = fit(labelled(pieces[: 2 * count], "ab" * count), make_recipe(**recipe))
        known, new = model.validation, predict_styles(model, pieces[-3:])
        expected.append(known.balanced_accuracy)
        covered.append(known.interval[0] <= 0.5 <= known.interval[1])
        surest.append(known.probabilities(np.array([one.evidence for one in new])).max())
    assert np.mean(expected) == pytest.approx(0.5, abs=0.12)
    assert np.mean(covered) >= 0.9
    assert np.mean(surest) < 0.62 and max(surest) < 0.85


@pytest.mark.parametrize("sizes", [(2, 2), (2, 12), (1, 3)])
@pytest.mark.parametrize("model", [None, "ngrams"])
def test_the_ridges_lean_to_no_style(sizes, model):
    rng, recalls = np.random.default_rng(0), []
    for _ in range(12):
        pieces = [ALIKE[at] for at in rng.permutation(60)]
        training = labelled(pieces[: sum(sizes)], "a" * sizes[0] + "b" * sizes[1])
        found = predict_styles(fit(training, make_recipe(model=model)), pieces[-15:])
        recalls += [one.style == "a" for one in found]
    assert np.mean(recalls) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("model", [None, "ngrams"])
def test_true_labels_on_two_pieces_each_expect_more_than_chance(model):
    rng, expected = np.random.default_rng(0), []
    for _ in range(12):
        pieces = [own[at] for own in (ALIKE, OTHER) for at in rng.permutation(60)[:2]]
        trained = fit(labelled(pieces, "aabb"), make_recipe(model=model))
        expected.append(trained.validation.balanced_accuracy)
    assert np.mean(expected) > 0.7
