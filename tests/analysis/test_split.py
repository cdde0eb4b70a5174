"""A label table's split and its doubtful pieces, from the sweep to the summary."""

import logging
import shutil

import numpy as np
import pandas as pd
import pytest

from stylegrid import api
from stylegrid.analysis.text import methods
from stylegrid.analysis.text.summary import summary_text
from stylegrid.errors import InputError
from tests.tunes import random_notes, write_midi

GRID = {"omega": "8,whole", "delta": 8, "models": "6,22", "classifiers": "bayes", "jobs": 1}
SPLITS = ["train"] * 6 + ["Val"] * 3 + ["test"] * 3


@pytest.fixture
def table(tmp_path):
    """The styles are easy to tell, and the labels of the test rows are swapped."""
    rng, rows = np.random.default_rng(0), []
    for style in (0, 1):
        for number, split in enumerate(SPLITS):
            name = f"{style}-{number:02}.mid"
            write_midi(tmp_path / name, random_notes(rng, 24, 4 * style))
            rows.append([name, "ab"[style ^ (split == "test")], split])
    write_midi(tmp_path / "who.mid", random_notes(rng, 24, 4))
    frame = pd.DataFrame([*rows, ["who.mid", "?", ""]], columns=["file", "style", "split"])
    frame.attrs["folder"] = tmp_path
    return frame


@pytest.mark.parametrize("has_validation", [True, False])
def test_the_choice_is_made_without_the_test_rows_and_quoted_on_them(
    table, tmp_path, has_validation
):
    db = tmp_path / "sweep.db"
    api.sweep(table if has_validation else table.replace("Val", "train"), db=db, **GRID)
    found = api.summary(db=db)
    assert found["best"]["balanced_accuracy"] > 0.9
    assert found["best"]["corrected"] == found["best"]["by_piece"]["accuracy"]["value"] == 0
    assert (found["corpus"]["files"], found["corpus"]["test_rows"]) == (18, 6)
    assert found["reproduce"]["folds"] == (1 if has_validation else 10)
    assert "on the split's 6 test pieces" in found["answers"][0]["answer"]
    assert "scored on the test pieces" in methods.as_text(found)
    for corpus in (None, table):
        model = api.train_best(db=db, corpus=corpus)
        assert (len(model.melodies), len(model.tested.files), len(model.doubtful.files)) == (
            18,
            6,
            1,
        )


def test_a_doubtful_piece_gets_a_verdict_from_the_database_alone(table, tmp_path):
    db, copy = tmp_path / "sweep.db", tmp_path / "copy.db"
    api.sweep(
        table.drop(columns="split").query("file < '0-09' or '1' < file < '1-09' or style == '?'"),
        db=db,
        **GRID,
    )
    api.export(copy, db=db)
    api.delete(api.status(db=db)["name"], db=db)
    for path in tmp_path.glob("*.mid"):
        path.unlink()
    found = api.summary(db=copy)
    assert [(row["file"], row["style"]) for row in found["set_aside"]["doubtful"]] == [
        ("who.mid", "b")
    ]
    assert "who.mid: b" in summary_text(found).split("\n\n")[-1]
    api.report(tmp_path / "report.html", db=copy)
    assert "who.mid" in (tmp_path / "report.html").read_text("utf-8")


def test_copies_across_the_split_are_warned_of(table, tmp_path, caplog):
    shutil.copy(tmp_path / "0-00.mid", tmp_path / "0-11.mid")
    shutil.copy(tmp_path / "1-00.mid", tmp_path / "1-07.mid")
    with caplog.at_level(logging.WARNING):
        api.sweep(table, db=tmp_path / "sweep.db", **GRID)
    assert "2 of them, such as 0-00.mid (train) and 0-11.mid (test)" in caplog.text
    assert api.summary(db=tmp_path / "sweep.db")["set_aside"]["test_in_training"] == 1


def test_a_style_that_is_only_in_the_test_rows_is_refused(table, tmp_path):
    table.loc[9:11, "style"] = "c"
    with pytest.raises(InputError, match="style c has no readable file beside the test rows"):
        api.sweep(table, db=tmp_path / "sweep.db", **GRID)
