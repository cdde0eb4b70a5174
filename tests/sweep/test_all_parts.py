import numpy as np
import pytest

from stylegrid import api
from stylegrid.errors import InputError
from tests.tunes import write_corpus, write_scores

STUDY = {"parts": "all", "classifiers": "ridge", "folds": "leave-one-out", "progress": False}


@pytest.fixture
def scores(tmp_path):
    return write_scores(tmp_path / "scores", files=15)


def test_the_other_voices_help_where_the_style_is_in_them(scores, db, tmp_path):
    api.sweep(scores, omega="8,whole", delta=8, models="ngrams_top,ngrams+vertical", db=db, **STUDY)
    found = api.summary(db=db)
    answers = {one["question"]: one["answer"] for one in found["answers"]}
    assert answers["Do the other voices help?"] == "Yes, by a measurable margin."
    assert (found["best"]["balanced_accuracy"], found["reproduce"]["folds"]) == (1, 30)
    split = api.results(per="split", db=db)
    assert (split["fold"].tolist(), split["file"].nunique()) == ([*range(30)], 30)
    api.report(tmp_path / "report.html", db=db)
    assert "Do the other voices help?" in (tmp_path / "report.html").read_text("utf-8")
    assert api.classify(api.train_best(db=db), scores).training_scores.melody_accuracy == 1


def test_a_toml_file_and_any_classifier_take_all_parts(scores, tmp_path):
    (tmp_path / "a.toml").write_text(
        'corpus = "scores"\nparts = "all"\nomega = "whole"\n'
        'models = ["top-5=ngrams", "span+vertical"]\n'
        'classifiers = ["bayes", "nn"]\nfolds = "leave-one-out"'
    )
    assert api.sweep(tmp_path / "a.toml", db=tmp_path / "a.db", progress=False)["done"] == 4
    assert api.results(db=tmp_path / "a.db").query("model == 'top-5'")["accuracy"].min() > 0.9
    with pytest.raises(InputError, match="give --parts all"):
        api.sweep(tmp_path / "a.toml", parts="melody", db=tmp_path / "a.db")


def test_features_and_rank_name_the_patterns(scores):
    table = api.features(scores, "whole", model="ngrams+pitch_mean", parts="all")
    counts = table.groupby("style")["lowest: down a fifth, up a step"].agg(set)
    assert counts.to_dict() == {"falling": {16}, "plain": {0}}
    assert api.rank(scores, "whole", model="ngrams", parts="all")["descriptor"][0].startswith(
        "lowest"
    )


def test_masses_are_attributed_and_shuffled_labels_give_chance(shared, tmp_path):
    options = STUDY | {"omega": "whole", "models": "ngrams+vertical", "db": tmp_path / "a.db"}
    api.sweep(shared / "corpora/masses", **options)
    assert api.results(db=options["db"])["balanced_accuracy"][0] > 0.95
    table = api.inspect(shared / "corpora/masses")[["file", "style", "group"]]
    table.attrs["folder"] = shared / "corpora/masses"
    api.sweep(table.assign(style=np.random.default_rng(0).permutation(table["style"])), **options)
    assert api.results(db=options["db"])["balanced_accuracy"][0] == pytest.approx(0.5, abs=0.1)


def test_a_model_whose_patterns_never_occur_says_so(tmp_path):
    tunes, options = (
        write_corpus(tmp_path / "tunes"),
        STUDY | {"classifiers": "ridge,nn", "db": tmp_path / "a.db"},
    )
    (failure,) = api.sweep(tunes, omega="whole", models="ngrams_inner", **options)["failures"]
    assert failure == {
        "cause": "none of the model's patterns occurs in the training pieces",
        "experiments": 2,
    }
    with pytest.raises(InputError, match=failure["cause"]):
        api.train(tunes, model="ngrams_inner", parts="all")
