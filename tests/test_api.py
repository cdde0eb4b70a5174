import pandas as pd
import pytest

from stylegrid import api
from tests.tunes import write_corpus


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
    assert "12 melodies" in (tmp_path / "report.html").read_text("utf-8")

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
