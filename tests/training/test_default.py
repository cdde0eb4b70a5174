"""`train` with no option, which weighs whatever the music has."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from stylegrid import api
from stylegrid.analysis.text.classification import files_table
from stylegrid.analysis.text.training import training_text
from stylegrid.classifiers import blend
from stylegrid.classifiers.held_out_ridge import Problem, solve_exactly, solve_on_landmarks
from stylegrid.descriptors.sets import describe_pieces
from stylegrid.training import fit as fitting
from stylegrid.training.prediction import predict_styles
from stylegrid.training.recipe import make_recipe
from tests.performances import performed, write_performance, write_performances
from tests.tunes import labelled, melody_of, random_notes, write_corpus, write_scores


@pytest.fixture(scope="module")
def players(tmp_path_factory):
    return write_performances(tmp_path_factory.mktemp("players"))


@pytest.fixture(scope="module")
def of_players(players):
    api.save_model(api.train(players, jobs=1), path := players.parent / "players.model")
    return api.load_model(path)


def write_typed(path, seed):
    """The notes of a performance, on the grid and all as loud."""
    notes, _ = performed(np.random.default_rng(seed))
    notes[:, :2], notes[:, 3] = (notes[:, :1] * 8).round() / 8 + [0, 0.125], 64
    return write_performance(path, notes)


def test_it_hears_how_the_music_is_played(of_players, players, tmp_path):
    assert of_players.validation.balanced_accuracy == 1
    assert "it weighs the playing" in training_text(of_players)
    assert api.train(players, parts="melody").validation.balanced_accuracy < 0.85
    new = write_performances(tmp_path, files=2, seed=1)
    found = api.classify(of_players, new, explain=True)
    assert found.scores.by_piece["accuracy"]["value"] == 1
    assert "0:01-0:3" in files_table(found) and "passages of 32 seconds" not in files_table(found)
    words = [one["words"] for one in found.files[0]["explanation"]["reasons_for"]]
    assert any("loud" in one or "velocity" in one for one in words[:3])


def test_a_score_gets_no_confident_guess_from_a_model_of_playing(of_players, tmp_path):
    for seed in range(4):
        write_typed(tmp_path / f"{seed}.mid", seed)
    found = api.classify(of_players, tmp_path)
    for row in found.files:
        assert row["lacks"] == ["a free performance"]
        assert max(row["probabilities"].values()) < 0.7
    assert "can use a free performance, but had to do without for 4 pieces" in files_table(found)


def test_pieces_with_and_without_a_performance_train_together(players, tmp_path, caplog):
    mixed = shutil.copytree(players, tmp_path / "mixed")
    for seed in range(8):
        write_typed(mixed / ("soft", "loud")[seed % 2] / f"typed{seed}.mid", seed)
    model = api.train(mixed, jobs=1)
    assert 0.7 < model.validation.balanced_accuracy < 1 and "how the files" not in caplog.text
    rows = api.classify(model, write_performances(tmp_path / "new", files=2, seed=1)).files
    assert all(row["probabilities"][row["label"]] > 0.8 for row in rows)


def test_what_only_one_style_has_is_not_used_and_gets_a_warning(players, tmp_path, caplog):
    shutil.copytree(players / "soft", tmp_path / "played")
    for seed in range(6):
        write_typed(tmp_path / "typed" / f"{seed}.mid", seed)
    assert "playing" not in training_text(api.train(tmp_path, jobs=1))
    assert "100% of the pieces of played are free performances, but 0% of those of" in caplog.text


def test_it_finds_a_style_in_the_lowest_voice_and_explains_its_margin(tmp_path):
    model = api.train(write_scores(tmp_path / "scores", 10), jobs=1)
    assert model.validation.balanced_accuracy == 1
    new = api.load(write_scores(tmp_path / "new", 1, seed=1))
    table = describe_pieces(new, model.window, model.described)[0].select(model.columns)
    for row, margin in enumerate(model.scores(table) @ [1, -1]):
        found = model.learned.contributions(table.take(np.array([row])), np.array([1, -1]))
        assert found.sum() == pytest.approx(margin, rel=0.15)


def test_the_former_defaults_are_a_model_away():
    for given, model, classifier, parts in [
        ({}, "everything", "blend", "all"),
        ({"parts": "melody", "model": "broad"}, "broad", "kernel-ridge:alpha=0.3", "melody"),
        ({"model": "ngrams"}, "ngrams", "ridge", "melody"),
        ({"model": "ngrams+vertical"}, "ngrams+vertical", "ridge", "all"),
        ({"omega": 8}, "broad", "kernel-ridge:alpha=0.3", "melody"),
        ({"classifier": "nn"}, "broad", "nn", "melody"),
    ]:
        found = make_recipe(**given)
        assert (found.model, found.classifier, found.reading.parts) == (model, classifier, parts)


def test_a_sweep_takes_the_same_recipe(players, tmp_path):
    recipe = {"models": "everything", "classifiers": "blend", "parts": "all", "omega": "whole"}
    api.sweep(players, db=tmp_path / "a.db", progress=False, jobs=1, **recipe)
    assert api.results(db=tmp_path / "a.db")["balanced_accuracy"][0] == 1


def test_test_rows_and_doubtful_pieces_are_judged_and_never_learned(stylegrid, tmp_path):
    files = sorted(write_corpus(tmp_path / "tunes", files=8).glob("*/*.mid"))
    rows = [[f"{one.parent.name}/{one.name}", one.parent.name, "train"] for one in files]
    rows[0][1:], rows[1][2], rows[8][1], rows[9][2] = ["wild", "test"], "test", "?", "val"
    table = "\n".join(map(",".join, [["file", "style", "split"], *rows]))
    (tmp_path / "tunes/labels.csv").write_text(table)
    model = api.train(tmp_path / "tunes", jobs=1)
    assert len(model.melodies) == 13 and model.tested.scores.by_piece["accuracy"]["value"] == 0.5
    assert [(row["file"], row["style"]) for row in model.doubtful.files] == [(rows[8][0], "wild")]
    said = stylegrid("train", "tunes", "-o", "m").stdout
    assert "Scores on 2 files new to the model" in said and "\nwild/00.mid  " in said


def test_a_group_may_lose_its_first_piece():
    rng = np.random.default_rng(0)
    tunes = [melody_of([(0, 6, 60)]), *(melody_of(random_notes(rng, 8, at % 2)) for at in range(8))]
    pieces = labelled(tunes, "a" + "ab" * 4)
    pieces[1] = replace(pieces[1], group=pieces[0].name)
    assert fitting.fit(pieces, make_recipe()).validation.balanced_accuracy > 0.5


def test_held_out_scores_are_those_of_fits_without_the_rows():
    rng = np.random.default_rng(0)
    points, styles, units = rng.normal(size=(30, 40)), np.arange(30) % 3, rng.integers(0, 12, 30)
    problem, likeness = Problem(styles, units, np.array([units < 3]), 0.5), points @ points.T

    def refitted(trains):
        system = likeness[np.ix_(trains, trains)] + 1 + np.diag(problem.penalties[trains])
        return (likeness[:, trains] + 1) @ np.linalg.solve(system, problem.targets[trains])

    exact = solve_exactly(likeness.copy(), problem)
    on_all = solve_on_landmarks(
        likeness.astype(np.float32), likeness.diagonal(), likeness, problem, 0
    )
    np.testing.assert_allclose(exact.tested[0], refitted(units >= 3)[units < 3])
    np.testing.assert_allclose(on_all.duals, exact.duals, atol=1e-3)
    for unit in range(3, 12):
        inner = refitted((units >= 3) & (units != unit))
        np.testing.assert_allclose(exact.inner[0][units == unit], inner[units == unit], atol=1e-5)


def test_a_large_corpus_is_fitted_in_parts_about_as_well(monkeypatch):
    rng = np.random.default_rng(0)
    tunes = [melody_of(random_notes(rng, 6, at % 3)) for at in range(450)]
    pieces, recipe = labelled(tunes, "abc" * 150), make_recipe()
    exact = fitting.fit(pieces[:300], recipe)
    for module in (blend, fitting):
        monkeypatch.setattr(module, "MOST_EXACT", 200)
        monkeypatch.setattr(module, "MOST_LANDMARKS", 120)
    monkeypatch.setattr(blend, "_ROWS_AT_ONCE", 70)
    large = fitting.fit([*pieces[:300], replace(melody_of([(0, 6, 60)]), style="a")], recipe)
    assert len(large.reference.names) < 140 and len(large.melodies) == 300
    expected = exact.validation.balanced_accuracy
    assert 0.7 < large.validation.balanced_accuracy == pytest.approx(expected, abs=0.04)
    found = (predict_styles(model, pieces[300:]) for model in (exact, large))
    assert np.mean([one.style == other.style for one, other in zip(*found, strict=True)]) > 0.88
