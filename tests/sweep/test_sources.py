import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stylegrid import api
from stylegrid.errors import InputError
from tests.tunes import write_corpus

SWEEP = {"omega": "whole", "models": 22, "classifiers": "nn", "progress": False}


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Three sources, and a tune that two of them have."""
    monkeypatch.chdir(write_corpus(tmp_path, files=9))
    shutil.copy("calm/00.mid", "calm/01.mid")
    files = [
        (f"{style}/{n:02}.mid", style, "<b>ac"[n % 3 * 2 :])
        for style in ("calm", "wild")
        for n in range(9)
    ]
    return pd.DataFrame(files, columns=["file", "style", "source"])


def answer(found):
    return next(one for one in found["answers"] if one["topic"] == "sources")


def test_a_copy_is_left_out_of_training_and_merges_no_sources(table):
    api.sweep(table, folds="sources", **SWEEP)
    split = api.results(per="split")
    assert (
        split.query("role == 'test'").groupby("fold")["source"].agg(set).map(len).tolist()
        == [1] * 3
    )
    assert split.query("role == 'left out'")["file"].tolist() == ["calm/01.mid", "calm/00.mid"]
    features = api.features(table, "whole")
    splits = api.folds(features, "sources")
    assert [(len(train), len(test)) for train, test in splits] == [(11, 6), (11, 6), (12, 6)]
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    given = cross_val_predict(peer, features.loc[:, "pitch_range":], features["style"], cv=splits)
    assert api.results(per="file")["predicted_calm"].tolist() == (given == "calm").tolist()


def test_a_sweep_from_an_earlier_scikit_learn_is_still_looked_into(table, stylegrid, tmp_path):
    table.loc[[2, 3], "style"] = "wild"
    table.to_csv(tmp_path / "labels.csv", index=False)
    program = "import sklearn; sklearn.__version__ = '1.6.0'; from stylegrid import api\n"
    program += f"api.sweep('labels.csv', folds='stratified', **{SWEEP | {'classifiers': 'svm'}})"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(api.summary()["sources"]["by_source"]) == 3
    stylegrid("report", "-o", "report.html")
    assert re.search(r'"explained":\[[^]]', (tmp_path / "report.html").read_text("utf-8"))


def test_the_summary_holds_out_sources_whatever_the_folds(table, tmp_path):
    api.sweep(table, folds="sources", name="own", **SWEEP)
    api.sweep(table, folds="stratified", name="other", **SWEEP)
    own, other = api.summary("own"), api.summary("other")
    assert other["sources"] == own["sources"] | {"own_folds": False}
    assert own["sources"]["balanced_accuracy"] == own["best"]["balanced_accuracy"]
    assert [row["files"] for row in other["sources"]["by_source"]] == [6, 6, 6]
    assert "With each source held out" in other["answers"][0]["answer"]
    api.report("report.html")
    assert '<th scope="row">&lt;b&gt;ac</th>' in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (lambda _: None, "no source is named"),
        (lambda table: table["style"], "all of the style calm is in the source calm"),
        (lambda table: table["source"].mask(table.index == 3), "such as calm/03.mid"),
    ],
)
def test_sources_that_cannot_be_held_out(table, sources, cause):
    table = table.assign(source=sources)
    with pytest.raises(InputError, match=cause):
        api.sweep(table, folds="sources", **SWEEP)
    api.sweep(table, **SWEEP)
    assert "cannot be told apart" in answer(api.summary())["answer"]
    assert cause in answer(api.summary())["detail"]
    assert api.train(table).validation.held_out == "groups"


def test_folds_for_scikit_learn_are_the_sweeps_own(table):
    table = table[["file", "style"]]
    api.sweep(table, folds="stratified", seed=3, **SWEEP)
    features = api.features(table, 4).sample(frac=1, random_state=0)
    ours = [sorted(set(features["file"].iloc[test])) for _, test in api.folds(features, seed=3)]
    assert ours == api.results(per="split").groupby("fold")["file"].agg(list).tolist()
    assert sorted(np.concatenate([test for _, test in api.folds(table)])) == [*range(18)]


@pytest.mark.parametrize(
    "given", [None, 3, [{"file": "a.mid"}], np.zeros(3), pd.Series([3]), pd.DataFrame({"a": [1]})]
)
@pytest.mark.parametrize(
    "call", [api.sweep, api.train, api.features, api.rank, api.inspect, api.folds]
)
def test_other_objects_are_refused(call, given):
    with pytest.raises(InputError, match=r"a path is wanted|columns file and style"):
        call(given)
