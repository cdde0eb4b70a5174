from dataclasses import replace

import numpy as np
import pytest

from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.study import make_study
from stylegrid.training import fit as fitting
from stylegrid.training import prediction
from stylegrid.training.classification import evaluate
from stylegrid.training.fit import fit
from stylegrid.training.model_file import load_model, save_model
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.training.recipe import make_recipe
from stylegrid.worker.runner import Runner
from tests.tunes import labelled, melody_of, random_notes

LABELS = ["a", "b", "c"] * 6
_RNG = np.random.default_rng(0)
MELODIES = [melody_of(random_notes(_RNG, 20, style=index % 3)) for index in range(len(LABELS))]


def drone(pitches):
    """Four quarter notes a bar, at each bar's pitch. None is a bar's rest."""
    beats = enumerate(np.repeat(pitches, 4))
    return melody_of([(12 * beat, 12, pitch) for beat, pitch in beats if pitch])


def low_or_high(**recipe):
    melodies = [drone([pitch] * 8) for pitch in (50, 51, 80, 81)]
    return fit(labelled(melodies, ["low", "low", "high", "high"]), make_recipe(**recipe))


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"omega": 2, "model": "top-30=rich", "classifier": "kernel-ridge:gamma=2"},
        {"omega": 2, "delta": 0.5, "model": "top-3", "classifier": "nn"},
        {"model": "ngrams"},
        {"omega": 4, "model": "ngrams+6"},
        {"omega": 4, "model": "step", "classifier": "ridge"},
        {"model": "top-9=ngrams+6"},
        {"model": "ngrams", "classifier": "nn"},
        {"omega": 1, "model": 22, "classifier": "bayes"},
        {"omega": 3, "model": "notes+step_up2", "classifier": "forest:n_estimators=5", "seed": 7},
    ],
    ids=str,
)
def test_a_saved_model_answers_as_a_fold_of_a_sweep_does(recipe, tmp_path):
    recipe = make_recipe(**recipe)
    pieces = labelled(MELODIES, LABELS)
    study = make_study(pieces, 0, "stratified", recipe.seed)
    config = Configuration(recipe.model, recipe.classifier)
    (swept,) = (
        Runner(study, MELODIES)
        .count_predictions(Batch(recipe.window, (config,)), [0, 1])
        .counts.values()
    )
    for fold, held_out in enumerate(study.held_out[:2]):
        training = np.flatnonzero(~held_out)
        trained = fit([pieces[n] for n in training], recipe)
        save_model(trained, tmp_path / "m")
        found = predict_styles(
            load_model(tmp_path / "m"), [MELODIES[n] for n in held_out.nonzero()[0]]
        )
        assert [list(one.counts) for one in found] == swept.T[study.test_folds == fold].tolist()


def test_a_prediction_does_not_depend_on_the_other_melodies(monkeypatch):
    trained = fit(labelled(MELODIES[:9], LABELS[:9]), make_recipe())
    together = predict_styles(trained, MELODIES[9:])
    monkeypatch.setattr(prediction, "_NOTES_AT_ONCE", 1)
    assert predict_styles(trained, MELODIES[9:]) == together


def test_votes_and_bars_follow_the_segments():
    trained = low_or_high(omega=1, model="pitch_mean")
    (found,) = predict_styles(trained, [drone([50, 50, None, 80, 50])])
    assert replace(found, evidence=(), similar=()) == Prediction(
        "low", (1, 3), {"high": 0.25, "low": 0.75}, ("low", "low", None, "high", "low")
    )


def test_a_tied_bar_takes_the_melodys_style():
    trained = low_or_high(omega=2, delta=1, model="pitch_mean")
    (found,) = predict_styles(trained, [drone([50, 50, 50, 60, 80])])
    assert found.bars == ("low", "low", "low", "low", "high")


@pytest.mark.parametrize(("model", "blur"), [("rich", 2), (None, 8)])
def test_passages_find_where_a_melody_changes_style(model, blur):
    (found,) = predict_styles(low_or_high(model=model), [drone([50] * 40 + [81] * 24)])
    assert (found.style, found.counts) == ("low", (0, 1))
    assert found.bars[:38] + found.bars[40 + blur :] == ("low",) * 38 + ("high",) * (24 - blur)
    assert 0.6 < found.votes["low"] < 0.85


def test_whole_melody_counts_are_not_applied_to_passages():
    (found,) = predict_styles(low_or_high(model=22), [drone([50] * 40 + [81] * 24)])
    assert found.bars == (found.style,) * 64
    assert found.votes[found.style] == 1


@pytest.mark.parametrize("classifier", ["kernel-ridge", "nn"])
def test_one_note_gets_no_style(classifier):
    (found,) = predict_styles(low_or_high(classifier=classifier), [melody_of([(0, 12, 60)])])
    assert (found.style, found.bars) == (None, (None,))


def test_scores_worked_by_hand():
    found = [("a", (3, 1, 0)), ("b", (0, 4, 0)), ("c", (0, 0, 2))]
    predictions = [Prediction(style, counts, {}, ()) for style, counts in found]
    metrics = evaluate("abc", "aac", predictions, "xyz")
    assert metrics.accuracy == 5 / 10
    assert metrics.balanced_accuracy == (0.75 / 2 + 1) / 2
    assert metrics.melody_accuracy == (0.5 + 1) / 2
    assert metrics.confusion == {"a": {"a": 1, "b": 1, "c": 0}, "c": {"a": 0, "b": 0, "c": 1}}


def test_the_shift_defaults_to_half_the_width():
    windows = [make_recipe(omega).window for omega in (None, "whole", 1, "15")]
    assert windows == [WHOLE, WHOLE, Window(1, 1), Window(15, 8)]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"omega": "4,8"}, "one omega"),
        ({"omega": 8, "delta": "1-4"}, "one delta"),
        ({"omega": 8, "delta": 9}, "larger"),
        ({"delta": 2}, "needs an omega"),
        ({"model": "6,7"}, "one model"),
        ({"model": "nothing"}, "unknown model"),
        ({"classifier": "knn:k=1/3"}, "one classifier"),
        ({"classifier": "svm:C=-1"}, "svm:C=-1"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_recipes_are_refused(recipe, message):
    with pytest.raises(InputError, match=message):
        make_recipe(**recipe)


def test_what_cannot_be_learned_is_refused(monkeypatch):
    with pytest.raises(InputError, match="nothing to learn"):
        low_or_high(model="pitch_sd")
    with pytest.raises(InputError, match="fewer than two styles"):
        fit(labelled([drone([60]), melody_of([(0, 12, 60)])], "ab"), make_recipe())
    monkeypatch.setattr(fitting, "MOST_VALUES", 1000)
    with pytest.raises(InputError, match="limit"):
        low_or_high()
