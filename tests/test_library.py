"""Pieces in memory, the estimators for scikit-learn, and objects in place of plug-ins."""

import pickle
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from stylegrid import api, processes
from tests.tunes import write_corpus, write_scores


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    return write_scores(tmp_path_factory.mktemp("scores"), 8)


@pytest.fixture
def tunes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_corpus(tmp_path / "tunes")


def rising(segment):
    return np.mean(np.diff(segment.pitch) > 0)


def test_pieces_come_in_the_order_given(tunes):
    files = ["wild/03.mid", "calm/05.mid", "wild/00.mid"]
    assert [one.name for one in api.load(*(f"tunes/{file}" for file in files))] == [
        f"tunes/{file}" for file in files
    ]
    table = pd.DataFrame({"file": [f"tunes/{one}" for one in files], "style": [*"bab"]})
    assert [one.style for one in api.load(table)] == [*"bab"]
    (tunes / "book.abc").write_text("".join(f"X:{n}\nK:C\nCDE|\n\n" for n in (9, 10, 2)))
    assert [one.name[9:] for one in api.load(tunes / "book.abc")] == ["9", "10", "2"]


def test_the_notes_of_a_score(tmp_path):
    (tmp_path / "a.abc").write_text("X:1\nM:6/8\nL:1/8\nK:D\nA|F/4E/4D/2 _B2 [DA]3|")
    notes = api.load(tmp_path / "a.abc")[0].notes
    assert notes["onset"].tolist() == [2.5, 3, 3.125, 3.25, 3.5, 4.5, 4.5]
    assert notes["spelling"].tolist() == ["A", "F#", "E", "D", "Bb", "D", "A"]
    assert notes["melody"].tolist() == [True] * 5 + [False, True]
    assert notes["bar"].tolist() == [0] + [1] * 6
    assert {*notes["meter"], *notes["key"]} == {"6/8", "D major"}
    assert notes["velocity"].isna().all()


@pytest.mark.parametrize("corpus", ["masses/Jos", "piano", "scores", "wild"])
def test_a_piece_made_from_its_notes_has_the_same_descriptors(corpus, shared):
    files = [path for path in sorted((shared / "corpora" / corpus).rglob("*")) if path.is_file()]
    pieces = api.load(*[path for path in files if path.suffix not in (".md", ".csv")][:6])
    again = [api.Piece.from_notes(piece.notes) for piece in pieces]
    describe = api.Describe("22+ngrams+vertical").fit(pieces)
    assert abs(describe.transform(pieces) - describe.transform(again)).max() < 1e-9


def test_notes_as_other_libraries_give_them():
    fields = [("onset_quarter", "f4"), ("duration_quarter", "f4"), ("pitch", "i4")]
    pickup = api.Piece.from_notes(np.array([(-1, 1, 67), (0, 3, 72)], fields), meter="3/4")
    assert pickup.notes[["onset", "bar_onset"]].to_numpy().tolist() == [[2, 0], [3, 3]]
    third = Fraction(1, 3)
    notes = {"onset": [0, third, 0], "duration": [third, 1, 0], "pitch": [60, 62, 40]}
    triplet = api.Piece.from_notes(notes | {"part": ["Flute"] * 3}, key="Dm")
    assert (triplet.melody.onset.tolist(), triplet.info["key"]) == ([0, 4], "D minor")
    played = {"onset_sec": [0, 2.5], "duration_sec": [1, 1], "pitch": [60, 61], "velocity": [9, 99]}
    assert api.Piece.from_notes(played).notes["velocity"].tolist() == [9, 99]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pitch": [60, 128]}, "row 1: its pitch is 128"),
        ({"pitch": [60.5, 61]}, "row 0: its pitch is 60.5"),
        ({"pitch": ["C4", "D4"]}, "its pitch is C4"),
        ({"onset": [0, np.nan]}, "row 1: its onset is nan"),
        ({"onset": [0, 900_000]}, "bars, which is the limit"),
        ({"duration": [0, 0]}, "has no notes"),
        ({"duration": None}, "needs notes with the columns"),
        ({"key": "H"}, "the key 'H'"),
    ],
)
def test_bad_notes_are_named(change, cause):
    with pytest.raises(api.InputError, match=f"^mine: .*{cause}"):
        api.Piece.from_notes({"onset": [0, 1], "duration": 1, "pitch": 60} | change, name="mine")


def test_pieces_serve_wherever_paths_do(scores, tmp_path):
    pieces = api.load(scores)
    for parts, model in {"melody": 22, "all": "6+vertical"}.items():
        tables = [api.features(one, 8, model=model, parts=parts) for one in (scores, pieces)]
        pd.testing.assert_frame_equal(*tables)
    for db, corpus in {"a.db": scores, "b.db": pieces}.items():
        api.sweep(corpus, omega=8, delta=8, jobs=1, db=tmp_path / db, progress=False)
    assert api.results(db=tmp_path / "a.db").equals(api.results(db=tmp_path / "b.db"))
    assert api.summary(db=tmp_path / "b.db")["sweep"]["name"] == "pieces"
    assert api.inspect(pieces)["key"].equals(api.inspect(scores)["key"])
    assert len(api.folds(pieces)) == len(api.folds(scores))
    model = api.train(pieces)
    assert api.classify(model, pieces).files == api.classify(api.train(scores), scores).files
    nameless = [replace(piece, name="") for piece in pieces[:11]]
    assert api.classify(model, nameless).files[10]["file"] == "piece 10"


def test_a_loaded_piece_has_the_group_that_it_is_held_out_with(tunes):
    original = min(tunes.glob("*/*.mid"))
    original.with_name("again.mid").write_bytes(original.read_bytes())
    pieces = api.load(tunes)
    assert len({piece.group for piece in pieces}) == len(pieces) - 1
    assert not api.classify(api.train(pieces), pieces).groups
    paired = [replace(piece, group=f"pair {at // 2}") for at, piece in enumerate(pieces)]
    assert api.classify(api.train(pieces), paired[:4]).groups[1]["group"] == "pair 1"


def test_two_folders_get_the_columns_of_the_first(scores):
    plain, falling = api.load(scores / "plain"), api.load(scores / "falling")
    describe = api.Describe("6+ngrams").fit(plain)
    names, again = describe.get_feature_names_out(), pickle.loads(pickle.dumps(describe))
    assert again.transform(falling).shape == (8, len(set(names)))
    np.testing.assert_allclose(
        describe.transform(falling[:1]).toarray(), describe.transform(falling).toarray()[:1]
    )
    frame = api.Describe("ngrams", sparse=False).set_output(transform="pandas").fit_transform(plain)
    assert frame.shape == (8, 500)
    assert repr(clone(describe)) == "Describe(model='6+ngrams')"


def test_both_estimators_work_in_cross_validation(scores):
    pieces = api.load(scores)
    styles, groups = [10 if one.style == "plain" else 2 for one in pieces], np.arange(16) % 4
    pipeline = make_pipeline(api.Describe("top-20=ngrams"), LogisticRegression(alpha=1e-4))
    for estimator in (pipeline, api.StyleClassifier(parts="all")):
        assert (
            cross_val_score(estimator, pieces, styles, cv=GroupKFold(2), groups=groups).min() > 0.8
        )
    search = GridSearchCV(api.StyleClassifier(parts="all"), {"model": [6, "ngrams"]}, cv=2)
    fitted = search.fit(pieces, styles).best_estimator_
    fitted = pickle.loads(pickle.dumps(fitted.fit(pieces, styles, groups=groups)))
    assert repr(fitted) == "StyleClassifier(model='ngrams', parts='all')"
    assert fitted.model_.validation.held_out == "groups"
    assert fitted.classes_[fitted.predict_proba(pieces).argmax(axis=1)].tolist() == styles
    assert fitted.predict(sorted(scores.glob("plain/*"))[:2]).tolist() == [10, 10]


def test_importing_the_api_does_not_import_scikit_learn():
    check = "import sys; from stylegrid import api; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("forks", [True, False])
def test_a_sweep_takes_objects(tunes, forks, monkeypatch):
    monkeypatch.setattr(processes, "FORKS", forks)
    trees = [DecisionTreeClassifier(max_depth=1), DecisionTreeClassifier(max_depth=3), "nn"]
    models = {"up": lambda segment: np.ptp(segment.pitch), "mine": [6, rising]}
    status = api.sweep(tunes, omega=8, delta=8, models=models, classifiers=trees, progress=False)
    assert (status["done"], status["failed"]) == (6, 0)
    names = api.results()["classifier"].tolist()[:3]
    assert names == ["DecisionTreeClassifier", "DecisionTreeClassifier-2", "nn"]


def test_a_changed_object_gets_no_old_result(tunes):
    scores = []
    for weight in (0, 1, 1):

        def spread(segment, weight=weight):
            return weight * segment.pitch.std()

        api.sweep(tunes, omega=8, delta=8, models=spread, classifiers="nn", jobs=1, progress=False)
        scores.append(api.results()["balanced_accuracy"][0])
    assert scores[0] == 0.5 != scores[1]
    assert len(api.list_sweeps()) == 2


def test_train_takes_objects_which_no_file_or_worker_can_hold(tunes):
    pipeline = make_pipeline(LogisticRegression())
    model = api.train(tunes, model={"mine": [6, rising]}, classifier=pipeline)
    assert pickle.loads(pickle.dumps(model)).descriptors[-1] == "rising"
    assert api.classify(model, tunes).training_scores.melody_accuracy > 0.7
    with pytest.raises(api.InputError, match="rising is an object"):
        api.save_model(model, "mine.model")
    with pytest.raises(api.InputError, match="Pipeline is an object"):
        api.sweep(tunes, classifiers=pipeline, detach=True)
    with pytest.raises(api.InputError, match="not a function of a segment"):
        api.train(tunes, model=pipeline)
    with pytest.raises(api.InputError, match="--parts all"):
        api.features(tunes, model=lambda segment: segment.notes["velocity"].mean())
