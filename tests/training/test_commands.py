import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from stylegrid import api
from stylegrid.analysis.text.classification import files_table
from stylegrid.api import classify, train_best
from stylegrid.corpus.reading import read_files
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.settings import Settings
from stylegrid.training.classification import Classification
from stylegrid.training.model_file import load_model
from tests.plugin_packages import write_plugin
from tests.training.test_model_file import FORMAT_1
from tests.tunes import write_corpus, write_midi

PLUGIN = """
    from sklearn.naive_bayes import GaussianNB as naive

    def top_note(segment):
        return segment.pitch.max()
"""


def test_train_then_classify_new_files(stylegrid, training_folder, tmp_path):
    write_corpus(tmp_path / "new", files=3, bars=40, seed=1)
    stylegrid("train", training_folder, "-o", "styles.model", "--jobs", 1)
    done = stylegrid("classify", "styles.model", "new", "--json")
    rows = json.loads(done.stdout)
    assert [row["style"] for row in rows] == ["calm"] * 3 + ["wild"] * 3
    for row in rows:
        assert row["file"].split("/")[-2] == row["label"] == row["style"]
        assert sum(row["votes"].values()) == pytest.approx(1)
        assert len(row["bars"]) >= 20 and not row["in_training"]
    scores = " ".join(done.stderr.split())
    assert "6 files new to the model score 95% interval accuracy 100.0% 61.0 to 100.0%" in scores
    assert "macro-F1 100.0%" in scores and "recall of wild 100.0%" in scores


def test_the_default_model_needs_no_heavy_library(stylegrid, default_model, training_folder):
    file = training_folder / "wild/00.mid"
    done = stylegrid("classify", default_model, file, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "sklearn", "scipy.optimize", "pandas", "sqlalchemy"}
    assert "00.mid (trained on)  wild" in done.stdout


def test_training_files_and_other_labels_stay_out_of_the_scores(
    default_model, training_folder, tmp_path
):
    write_corpus(tmp_path, styles=("calm", "wild", "other"), files=2, bars=40, seed=2)
    known = read_files([training_folder / "calm/03.mid"]).pieces[0].melody
    transposed = np.column_stack([known.onset, known.duration, known.pitch + 2])
    write_midi(tmp_path / "calm/renamed.mid", transposed.tolist())
    found = classify(default_model, tmp_path, jobs=1)
    assert (len(found.files), found.scores.files, found.training_scores.files) == (7, 4, 1)
    (seen,) = [row["file"] for row in found.files if row["in_training"]]
    assert seen.endswith("calm/renamed.mid")


def test_the_table_joins_runs_of_bars_and_marks_an_outvoted_style():
    row = {"file": "x\n.mid", "style": "a", "votes": {"a": 0.25, "b": 0.75}, "in_training": False}
    row["bars"] = ["a", "b", "b", None, "b"]
    row["bar_numbers"] = [1, 2, 3, 4, 5]
    row |= {"probabilities": None, "typicality": None, "unfamiliar": None}
    row |= {"first_second": None, "lacks": [], "passages": None}
    old = load_model(FORMAT_1 / "solved.model")
    _, line, _, note = files_table(Classification(old, [row], None, None, [])).splitlines()
    assert " ".join(line.split()) == "x?.mid a * 25% 1 a, 2-3 b, 5 b"
    assert note.startswith("* ")


def test_files_of_one_name_are_told_apart(default_model, training_folder):
    paths = [training_folder / style / "00.mid" for style in ("calm", "wild")]
    rows = classify(default_model, paths, jobs=1).files
    assert [row["style"] for row in rows] == ["calm", "wild"]
    assert rows[0]["file"] != rows[1]["file"]


def test_an_unreadable_file_does_not_stop_the_others(
    stylegrid, default_model, training_folder, tmp_path
):
    (tmp_path / "bad.mid").write_text("not music")
    good = shutil.copy(training_folder / "calm/00.mid", tmp_path / "good.mid")
    done = stylegrid("classify", default_model, tmp_path / "bad.mid", good, "--json", status=1)
    bad, good = json.loads(done.stdout)
    assert bad["skipped"] and (bad["style"], good["style"]) == (None, "calm")
    assert "bad.mid" in stylegrid("classify", default_model, "bad.mid", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "CORPUS"), (["--best", "--omega", 4], "--omega"), (["absent"], "absent")],
)
def test_a_refused_training_keeps_the_old_model(arguments, message, stylegrid, tmp_path):
    old = (Path(__file__).with_name("format-1") / "solved.model").read_bytes()
    (tmp_path / "m").write_bytes(old)
    assert message in stylegrid("train", *arguments, "-o", "m", status=2).stderr
    assert (tmp_path / "m").read_bytes() == old


def test_the_best_experiment_of_a_sweep(stylegrid, training_folder, tmp_path):
    db = tmp_path / "stylegrid.db"
    grid = {"omega": "1,20", "delta": "1", "models": "silence_min,6", "classifiers": "bayes"}
    run_sweep(Settings(training_folder, "first", seed=3, keys="file", **grid), db, 1, False)
    stylegrid("train", "--sweep", "first", "-o", "best.model")
    best = load_model(tmp_path / "best.model")
    assert (best.window, best.model, best.classifier) == ((20, 1), "6", "bayes")
    assert (best.seed, best.reading.keys, len(best.melodies)) == (3, "file", 24)
    other = write_corpus(tmp_path / "other", styles=("x", "y"), files=2)
    assert train_best(db=db, corpus=other, jobs=1).styles == ("x", "y")


def test_the_best_of_many_does_not_expect_its_luck(tmp_path):
    db = tmp_path / "a.db"
    for seed, style in enumerate("abcd"):
        # All four are written alike, so any lead is luck.
        write_corpus(tmp_path / ("swept" if seed < 2 else "new"), [style], files=12, seed=seed)
    api.sweep(tmp_path / "swept", omega="2-8", folds="stratified", db=db, progress=False)
    best = api.summary(db=db)["best"]
    luck = best["balanced_accuracy"] - best["corrected"]
    recipe = {name: best[name] for name in ("omega", "delta", "model", "classifier")}
    assert luck > 0.03
    for corpus, lowered in (("swept", luck), ("new", 0)):
        plain = api.train(tmp_path / corpus, **recipe).validation.balanced_accuracy
        picked = train_best(db=db, corpus=tmp_path / corpus).validation.balanced_accuracy
        assert picked == pytest.approx(plain - lowered)


def test_a_missing_or_changed_plugin_is_said(stylegrid, training_folder, tmp_path):
    env = write_plugin(tmp_path / "plugin", PLUGIN, ["top_note"], ["naive"])
    choices = ["--model", "top_note+interval_mean", "--classifier", "naive", "--jobs", 1]
    stylegrid("train", training_folder, "-o", "m", *choices, env=env)
    command = ["classify", "m", training_folder / "wild/00.mid", "--json"]
    assert json.loads(stylegrid(*command, env=env).stdout)[0]["style"] == "wild"
    assert "m: needs the descriptor 'top_note'" in stylegrid(*command, status=2).stderr
    write_plugin(tmp_path / "plugin", PLUGIN.replace("max", "min"), ["top_note"], ["naive"])
    assert "top_note has changed" in stylegrid(*command, env=env, status=2).stderr


def test_a_piece_grouped_with_a_training_file_is_not_new(default_model, training_folder, tmp_path):
    write_corpus(tmp_path, files=1, seed=3)
    shutil.copy(training_folder / "calm/00.mid", tmp_path / "old.mid")
    (tmp_path / "labels.csv").write_text(
        "file,style,group\ncalm/00.mid,calm,x\nwild/00.mid,wild,y\nold.mid,calm,x"
    )
    found = classify(default_model, tmp_path, jobs=1)
    assert [row["file"] for row in found.files if row["in_training"]] == ["calm/00.mid", "old.mid"]
    assert found.scores.files == 1
