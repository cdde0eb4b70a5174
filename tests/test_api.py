import hashlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from stylegrid import api
from tests.tunes import write_corpus, write_midi


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_corpus(tmp_path / "tunes")


def test_a_sweep_from_start_to_deletion(corpus, tmp_path, stylegrid):
    status = api.sweep("tunes", omega=range(2, 5), delta=[0.5, 2], models=[6, 22], progress=False)
    assert (status["name"], status["state"], status["done"]) == ("tunes", "done", 24)
    assert api.status() == status
    assert api.list_sweeps()["total"].tolist() == [24]

    results = api.results()
    stylegrid("export", "-o", "command.csv")
    api.export("api.csv", "tunes")
    assert (tmp_path / "api.csv").read_text() == (tmp_path / "command.csv").read_text()
    assert results["accuracy"].tolist() == pytest.approx(
        pd.read_csv("api.csv")["accuracy"].tolist()
    )
    assert len(api.results(per="fold")) == 240
    assert api.summary()["best"]["balanced_accuracy"] == results["balanced_accuracy"].max()
    assert "ω" in api.figures(model=6)["plane"].axes[0].get_xlabel()
    api.report("report.html")
    assert "12 pieces" in (tmp_path / "report.html").read_text("utf-8")

    assert api.cancel() is False
    api.delete("tunes")
    assert api.list_sweeps().empty
    with pytest.raises(api.InputError, match="no sweep named 'tunes'"):
        api.results("tunes")


def test_files_without_a_sweep(corpus):
    files = api.inspect("tunes")
    assert files["notes"].tolist() == api.features("tunes", omega="whole")["notes"].tolist()
    assert api.rank("tunes")["separability"].round(9).is_monotonic_decreasing
    api.save_model(api.train("tunes"), "styles.model")
    labelled = api.classify(api.load_model("styles.model"), "tunes").files
    assert [file["style"] for file in labelled] == files["style"].tolist()


@pytest.mark.parametrize("groups", ["each across both styles", "one across both styles"])
def test_groups_that_span_styles(corpus, groups):
    rows = [
        f"{style}/{number:02}.mid,{style},{number if groups[0] == 'e' or number < 4 else ''}"
        for style in ("calm", "wild")
        for number in range(6)
    ]
    (corpus / "labels.csv").write_text("\n".join(["file,style,group", *rows]))
    api.sweep("tunes", omega=[4, 8], delta=4, progress=False)
    best = api.summary()["best"]
    assert best["interval"][0] < best["corrected"] <= best["balanced_accuracy"]
    assert best["corrected"] > 0.7
    api.report("report.html")


def test_a_model_replaces_only_a_model(corpus, stylegrid):
    model, tune = api.train("tunes"), corpus / "calm/00.mid"
    api.save_model(model, "styles")
    api.save_model(model, "styles")
    before = tune.read_bytes()
    with pytest.raises(api.InputError, match="is not a model"):
        api.save_model(model, tune)
    assert "is not a model" in stylegrid("train", "tunes", "-o", tune, status=2).stderr
    assert tune.read_bytes() == before


def test_options_may_be_iterators_and_numpy_numbers(corpus):
    api.sweep(
        "tunes",
        name=2024,
        omega=np.array([4]),
        delta=(2**power for power in (0, 2)),
        models=iter([6]),
        seed=np.int64(3),
        repeats=np.int64(2),
        progress=False,
    )
    assert api.results("2024")["delta"].tolist() == [1, 1, 4, 4]
    assert api.summary()["reproduce"]["command"] == (
        "stylegrid sweep tunes --name 2024 --omega 4 --delta 1,4 --models 6 --seed 3 --repeats 2"
    )
    api.save_model(api.train("tunes", seed=np.int64(3)), "styles.model")
    assert api.load_model("styles.model").seed == 3
    for name, value in (("delta", []), ("seed", 1.5), ("repeats", "2")):
        with pytest.raises(api.InputError, match=name):
            api.sweep("tunes", omega=4, **{name: value})


def test_a_tilde_is_the_home_folder(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    api.save_model(api.train("~/tunes"), "~/styles.model")
    assert (tmp_path / "styles.model").is_file()
    assert len(api.classify("~/styles.model", "~/tunes").files) == 12
    with pytest.raises(api.InputError, match=r"~old\.db: no such database"):
        api.status(db="~old.db")


@pytest.mark.parametrize("calm_segments", ["none", "only in a file that is never tested"])
def test_the_best_experiment_tested_every_style(tmp_path, monkeypatch, stylegrid, calm_segments):
    monkeypatch.chdir(tmp_path)
    # Of eleven files, the paper's folds test ten.
    names = [f"calm/{number}.mid" for number in range(11)]
    untested = max(names, key=lambda name: hashlib.sha256(f"0:{name}".encode()).digest())
    rng = np.random.default_rng(0)
    for name in [*names, *(f"wild/{number}.mid" for number in range(6))]:
        quick = name.startswith("wild") or (name == untested and calm_segments != "none")
        length, low = (12, 40) if name == untested and quick else (12 if quick else 48, 60)
        notes = [(at, length, low + int(rng.integers(12))) for at in range(0, 12 * 48, length)]
        write_midi(tmp_path / "tunes" / name, notes)
    options = ("--delta", 1, "--models", "pitch_mean", "--classifiers", "nn")
    closing = stylegrid("sweep", "tunes", "--omega", "1,4", *options).stdout
    assert api.results()["balanced_accuracy"].idxmax() == 0
    assert "Best by balanced accuracy: ω=4 δ=1" in closing
    assert api.train_best().window.omega == api.summary()["best"]["omega"] == 4

    api.sweep("tunes", omega=1, delta=1, models="pitch_mean", classifiers="nn")
    with pytest.raises(api.InputError, match="no experiment with a score for every style"):
        api.train_best()


def test_two_groups_that_each_hold_both_styles(corpus):
    files = sorted(path.relative_to(corpus) for path in corpus.glob("*/*"))
    rows = [f"{file},{file.parent},{at % 2}" for at, file in enumerate(files)]
    (corpus / "labels.csv").write_text("\n".join(["file,style,group", *rows]))
    api.sweep("tunes", omega=[4, 8], delta=4, progress=False)
    assert api.summary()["best"]["corrected"] > 0.7


def test_retry_is_an_option_as_on_the_command_line(corpus):
    with pytest.raises(api.InputError, match="for a sweep on the queue"):
        api.sweep("tunes", retry=False)


def test_folds_keep_copies_together_after_a_merge_and_a_csv_file(tmp_path):
    corpus = write_corpus(tmp_path / "tunes", files=4)
    for path in list(corpus.glob("*/*.mid")):
        path.with_stem(f"{path.stem}-again").write_bytes(path.read_bytes())
    table = api.features(corpus, "whole", model=6)
    table.merge(table[["file"]].assign(group=range(16)), on="file").to_csv(tmp_path / "table.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    tunes, folds = table["file"].str[:7], api.folds(table)
    assert sum(len(tested) for _, tested in folds) == 16
    assert all(set(tunes[trained]).isdisjoint(tunes[tested]) for trained, tested in folds)


def test_a_sweep_beside_pandas_raises_no_warning(tmp_path):
    write_corpus(tmp_path / "tunes")
    program = "import pandas; from stylegrid import api; api.sweep('tunes', omega='2-3', jobs=2)"
    subprocess.run([sys.executable, "-W", "error", "-c", program], cwd=tmp_path, check=True)
