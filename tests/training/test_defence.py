"""Probabilities, unfamiliar music and explanations."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from stylegrid import api
from stylegrid.corpus.reading import read_files
from stylegrid.descriptors import histograms, registry
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.table import Columns
from stylegrid.descriptors.window import WHOLE, Window
from tests.tunes import described, melody_of, random_notes, write_corpus, write_midi, write_scores


@pytest.fixture
def scores(tmp_path):
    return write_scores(tmp_path / "scores", 10), write_scores(tmp_path / "new", 2, seed=1)


def test_train_expects_what_a_sweep_gets(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", ("a", "b", "c"), 7, bars=6)
    recipe = {"models": "broad", "classifiers": "kernel-ridge:alpha=0.3", "db": tmp_path / "a.db"}
    api.sweep(corpus, omega="whole", folds="stratified", progress=False, **recipe)
    api.save_model(api.train(corpus, model="broad"), tmp_path / "m")
    expected = api.load_model(tmp_path / "m").validation.balanced_accuracy
    assert expected == pytest.approx(api.results(db=recipe["db"])["melody_accuracy"][0])
    assert expected < 1


@pytest.mark.parametrize(
    "recipe",
    [
        {"model": "ngrams+vertical"},
        {"parts": "all", "omega": 8},
        {"part": "2", "model": "broad"},
        {"part": "2", "model": 22, "classifier": "bayes"},
    ],
    ids=str,
)
def test_removing_a_reason_moves_the_margin_by_its_weight(scores, recipe):
    model, path = api.train(scores[0], **recipe), scores[1] / "falling/01.krn"
    (row,) = api.classify(model, path, explain=True).files
    why = row["explanation"]
    assert (row["style"], why["rival"], why["similar"][0]["style"]) == (
        "falling",
        "plain",
        "falling",
    )
    segments = cut(Notes(read_files([path], model.reading).pieces), model.window)
    table = model.described.describe(segments).select(model.columns)
    names = [registry.label_of(table.columns.key(at)) for at in range(table.columns.size)]
    for reason in [*why["reasons_for"][:3], *why["reasons_against"][:1]]:
        changed = np.hstack([table.dense, *([table.sparse.toarray()] if len(table.codes) else [])])
        changed[:, names.index(reason["name"])] = reason["usual"]
        left, right = np.hsplit(changed, [len(table.keys)])
        usual = replace(table, dense=left, sparse=csr_array(right) if right.size else None)
        own, rival = model.scores(usual).mean(axis=0)
        assert own - rival == pytest.approx(why["margin"] - reason["weight"])


def test_a_planted_pattern_is_the_top_reason_with_its_bars(scores):
    model = api.train(scores[0], parts="all", model="ngrams")
    (row,) = api.classify(model, scores[1] / "falling/01.krn", explain=True).files
    reasons = row["explanation"]["reasons_for"]
    assert "fifth" in reasons[0]["words"]
    planted = next(one for one in reasons if one["name"] == "lowest: down a fifth, up a step")
    assert planted["bars"] == [beat // 4 + 1 for beat in range(0, 93, 6)]


def test_every_descriptor_has_words_and_counts_the_notes_that_it_shows():
    melody = melody_of(random_notes(np.random.default_rng(0), 20))
    for family in registry.FAMILIES:
        words = [*map(family.words, family.descriptors)]
        assert len(set(words)) == len(words) and "_" not in "".join(words)
    for histogram, names in histograms.FAMILY.models.items():
        roots = described([melody], histogram)[0]
        counts = np.bincount(registry.locate(melody, Columns(names)).column, minlength=len(names))
        np.testing.assert_allclose(counts / counts.sum(), roots**2)


def test_traits_depend_on_their_segment_alone():
    rng = np.random.default_rng(0)
    melodies = [melody_of(random_notes(rng, bars)) for bars in (9, 1, 30, 5)]
    names, window = "traits", Window(4, 1.0)
    apart = [described([one], names, window) for one in melodies]
    np.testing.assert_allclose(described(melodies, names, window), np.concatenate(apart))
    twice = melody_of([(12 * beat, 12, 60 + beat % 8) for beat in range(16)])
    assert described([twice], "trait_phrases+trait_density", window)[0] ** 2 == pytest.approx(
        [1 / 9, 4]
    )


def test_the_commands_say_what_to_expect_what_is_unfamiliar_and_why(scores, stylegrid, tmp_path):
    said = stylegrid("train", "scores", "--parts", "all", "-o", "m").stderr
    assert "Expect 100.0% balanced accuracy (95% interval 72.2 to 100.0%; chance is 50%)" in said
    write_midi(tmp_path / "<jig>.mid", random_notes(np.random.default_rng(0), 16))
    lines = stylegrid(
        "classify", "m", "<jig>.mid", "new", "--explain", "-o", "why.html"
    ).stdout.splitlines()
    assert lines[0].split() == ["file", "style", "probability", "typicality", "bars"]
    assert "none of these (nearest: " in lines[1]
    assert "%" not in lines[1].partition(" like ")[0]
    page = (tmp_path / "why.html").read_text("utf-8")
    assert "&lt;jig&gt;" in page and "<jig>" not in page
    (group,) = json.loads(stylegrid("classify", "m", "new/falling", "--together", "--json").stdout)
    assert (group["style"], len(group["files"])) == ("falling", 2)
    assert (
        0.8
        < group["probabilities"]["falling"]
        == pytest.approx(1 - group["probabilities"]["plain"])
    )


def test_a_jig_is_unfamiliar_among_masses(shared):
    model, folk = api.train(shared / "corpora/masses"), shared / "corpora/sources/folk/nottingham"
    assert model.validation.balanced_accuracy > 0.94
    assert all(
        row["unfamiliar"] for row in api.classify(model, sorted(folk.glob("*.mid"))[::4]).files
    )


@pytest.mark.parametrize("window", [Window(4, 1.0), Window(3, 0.5), Window(2, 2.0), WHOLE])
def test_shares_and_recurrences_equal_a_plain_count(window):
    rng = np.random.default_rng(0)
    tunes = [[(6 * at, 6, rng.integers(60, 63)) for at in range(size)] for size in (90, 2, 41)]
    segments = cut(Notes([*map(melody_of, tunes)]), window)
    found = described(segments.notes.pieces, "trait_cells+step_up1", window) ** 2
    for row, first, stop in zip(found, segments.first, segments.stop, strict=True):
        pitches = segments.notes.pitch[first:stop].tolist()
        cells = [pitches[at : at + 3] for at in range(len(pitches) - 2)]
        again = [cell in cells[at + 1 : at + 17] for at, cell in enumerate(cells)]
        assert row == pytest.approx([np.mean(again or 0), np.mean(np.diff(pitches) == 1)])


def test_several_jobs_train_as_one_does(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path)
    expected = api.train(corpus, jobs=1).learned.to_arrays()
    monkeypatch.setattr("stylegrid.descriptors.sets.NOTES_AT_ONCE", 200)
    for name, array in api.train(corpus, jobs=3).learned.to_arrays().items():
        np.testing.assert_array_equal(array, expected[name])


def test_several_jobs_classify_as_one_does(tmp_path, monkeypatch):
    model, new = api.train(write_corpus(tmp_path / "a")), write_corpus(tmp_path / "b", seed=1)
    expected = api.classify(model, new, jobs=1)
    monkeypatch.setattr("stylegrid.training.prediction._NOTES_AT_ONCE", 200)
    monkeypatch.setattr("stylegrid.descriptors.batches._BATCHES_FOR_A_JOB", 2)
    assert api.classify(model, new, jobs=3).files == expected.files
