"""The user's own descriptors, from a table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from stylegrid import api
from stylegrid.errors import InputError
from tests.tunes import random_notes, write_midi

GRID = {"classifiers": "bayes", "folds": "stratified", "jobs": 1, "progress": False}


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Two styles whose music is alike, and a table whose column `telling` tells them."""
    monkeypatch.chdir(tmp_path)
    rng, names = (
        np.random.default_rng(0),
        [f"{style}/{n}é.mid" for style in "ab" for n in range(10)],
    )
    for name in names:
        write_midi(tmp_path / "tunes" / name, random_notes(rng, 8))
    telling = np.arange(20) // 10 + rng.normal(0, 0.05, 20)
    return pd.DataFrame({"file": names, "telling": telling, "noise": rng.normal(size=20)})


def scores():
    return api.results().set_index("model")["balanced_accuracy"].to_dict()


def test_a_table_is_a_model_alone_or_joined_and_is_stored(table, tmp_path):
    table.iloc[::-1].to_parquet("t.parquet")
    api.sweep("tunes", descriptors="mine=t.parquet", models="6,mine,mine+6,top-1=mine", **GRID)
    (tmp_path / "t.parquet").unlink()
    found = scores()
    assert found["mine"] == found["mine+6"] == found["top-1"] == 1 > found["6"]
    assert "--descriptors mine=t.parquet" in api.summary()["reproduce"]["command"]
    api.report("report.html")
    assert "telling in mine" in (tmp_path / "report.html").read_text("utf-8")
    assert api.train_best().validation.balanced_accuracy > 0.8


def test_other_values_make_another_study(table, tmp_path):
    (tmp_path / "sweep.toml").write_text('corpus = "tunes"\ndescriptors = { mine = "t.csv" }')
    table.to_csv("t.csv", sep=";", encoding="utf-8-sig")
    api.sweep("sweep.toml", **GRID)
    assert scores()["mine"] == 1
    # Neither the row's number nor the style may stand in for the lost column.
    table.assign(telling=0, style=np.arange(20) // 10).to_csv("t.csv")
    api.sweep("sweep.toml", **GRID)
    assert scores()["mine"] < 0.8


def test_train_weighs_a_table_with_the_music(table):
    assert api.train("tunes", descriptors={"mine": table}).validation.balanced_accuracy >= 0.9


def test_a_saved_model_takes_the_table_in_another_process(table):
    api.save_model(api.train("tunes", model="mine", descriptors={"mine": table}), "m.model")
    swapped = table.assign(telling=1 - table["telling"])
    swapped[["noise", "telling", "file"]].to_csv("new.csv", index=False)
    command = ["classify", "m.model", "tunes", "--descriptors", "mine=new.csv", "--explain"]
    done = subprocess.run(
        [sys.executable, "-m", "stylegrid", *command],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "telling in mine" in done.stdout
    files = api.classify("m.model", "tunes", descriptors="mine=new.csv").files
    assert [row["style"] for row in files] == [*"b" * 10, *"a" * 10]
    for descriptors in (None, {"mine": table.rename(columns={"noise": "other"})}):
        with pytest.raises(InputError, match="needs --descriptors mine=TABLE"):
            api.classify("m.model", "tunes", descriptors=descriptors)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[2:], "no row for 2 of the pieces, such as a/0é.mid"),
        (lambda table: table.assign(noise=table["noise"][1:]), "a/0é.mid, the column 'noise'"),
        (lambda table: table.assign(noise="1,5"), "a/0é.mid, the column 'noise'"),
        (lambda table: table.assign(noise=np.inf), "a/0é.mid, the column 'noise'"),
        (lambda table: pd.concat([table, table[:1]]), "two rows for a/0é.mid"),
        (lambda table: table.drop(columns="file"), "needs a column named file"),
    ],
)
def test_a_bad_table_gets_a_message_that_names_it(table, change, message):
    change(table).to_csv("t.csv", index=False)
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        api.sweep("tunes", descriptors="mine=t.csv", **GRID)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"descriptors": "t.csv"}, "give a name and a table"),
        ({"descriptors": "broad=t.csv"}, "the name of a model"),
        ({"descriptors": "mine=gone.csv"}, "gone.csv: cannot be read"),
        ({"descriptors": "mine=t.csv", "omega": 8}, "give --omega whole"),
    ],
)
def test_a_bad_option_gets_a_message(table, options, message):
    table.to_csv("t.csv")
    with pytest.raises(InputError, match=message):
        api.sweep("tunes", **options, **GRID)
