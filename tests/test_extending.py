"""A family of descriptors, or a classifier, is one new file and one line of registration."""

from dataclasses import dataclass

import numpy as np
import pytest

from stylegrid import api
from stylegrid.classifiers import registry as classifiers
from stylegrid.classifiers.classifier import Classifier, Fitted
from stylegrid.descriptors import registry as families
from stylegrid.descriptors.family import Descriptor, Family
from stylegrid.descriptors.locators import having
from stylegrid.descriptors.notes import Series
from stylegrid.descriptors.units import SHARE
from tests.plugin_packages import write_plugin
from tests.tunes import write_corpus


def high(notes):
    return Series(notes.pitch > 66)


HEIGHT = Family(
    "height",
    "how high the melody lies",
    {"height_share": Descriptor(lambda s: s.of(high).mean, "high notes", SHARE, having(high, 1))},
)


@dataclass
class Centroids(Fitted):
    form = "centroids"
    means: np.ndarray

    def scores(self, table):
        return -np.linalg.norm(table.dense[:, None] - self.means, axis=2)

    def usual(self):
        return self.means.mean(axis=0)

    def to_arrays(self):
        return {"means": self.means}


class NearestCentroid(Classifier):
    about = "the style whose mean is nearest"

    def fit(self, training):
        values, styles = training.table.dense, training.row_styles
        return Centroids(np.array([values[styles == one].mean(0) for one in np.unique(styles)]))

    def load(self, saved):
        return Centroids(saved.array("means", np.float64, saved.styles, saved.columns.size))


def test_they_are_swept_reported_trained_saved_and_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(families, "FAMILIES", [*families.FAMILIES, HEIGHT])
    monkeypatch.setitem(classifiers.BUILT_IN, "centroid", f"{__name__}:NearestCentroid")
    api.check_classifier("centroid")
    corpus, db = write_corpus(tmp_path / "tunes"), tmp_path / "a.db"
    api.sweep(corpus, omega="4,whole", delta=4, models="height", classifiers="centroid", db=db)
    assert not api.results(db=db)["accuracy"].isna().any()
    api.report(tmp_path / "a.html", db=db)
    page = (tmp_path / "a.html").read_text("utf-8")
    assert HEIGHT.about in page and NearestCentroid.about in page

    api.save_model(api.train_best(db=db), tmp_path / "m")
    rows = api.classify(tmp_path / "m", corpus, explain=True).files
    reasons = [one for row in rows for one in row["explanation"]["reasons_for"]]
    assert {one["words"] for one in reasons} == {"high notes"}
    assert any(one["bars"] for one in reasons)


@pytest.mark.parametrize("option", ["--model=broad", "--model=6+notes", "--classifier=ridge"])
def test_a_plugin_with_a_built_in_name_is_refused(option, stylegrid, tmp_path):
    source = "def broad(segment): return 0\nnotes = ridge = broad"
    env = write_plugin(tmp_path / "plugin", source, ["broad", "notes"], ["ridge"])
    options = ["--model=6", option]
    said = stylegrid("train", "tunes", "-o", "m", *options, env=env, status=2).stderr
    assert "that name is built in" in said


@pytest.mark.parametrize("name", ["broad", "ngrams", "step", "22"])
def test_a_model_cannot_take_a_built_in_name(name):
    with pytest.raises(api.InputError, match="start it with a new name"):
        api.train("tunes", model=f"{name}=notes")


@pytest.mark.parametrize("model", ["top-line=ngrams_top", "top-5=ngrams_top", "top-x=6+ngrams"])
def test_a_model_loads_whatever_its_name(model, tmp_path):
    corpus = write_corpus(tmp_path / "tunes")
    api.save_model(trained := api.train(corpus, model=model), tmp_path / "m")
    assert api.classify(tmp_path / "m", corpus).files == api.classify(trained, corpus).files
