"""Whether a piece is in any of the styles at all, and the evidence along it."""

from dataclasses import replace

import numpy as np
import pytest

from stylegrid.analysis.text.classification import files_table
from stylegrid.analysis.text.training import training_text
from stylegrid.corpus.corpus import Corpus
from stylegrid.training.classification import classify_corpus
from stylegrid.training.fit import fit
from stylegrid.training.recipe import make_recipe
from tests.tunes import labelled, melody_of

STEPS = {"a": [-2, 2], "b": [-3, 3], "c": [-4, 4], "d": [-5, 5]}


def notes_in(rng, style, bars=8, start=0):
    """A walk in which one kind of step is commoner than the others."""
    steps = rng.choice([*range(-5, 6), *STEPS[style] * 4], 8 * bars)
    pitches = 60 + np.cumsum(steps) % 24
    return [(48 * start + 6 * at, 6, pitch) for at, pitch in enumerate(pitches)]


def drawn(rng, styles, bars=8):
    return labelled([melody_of(notes_in(rng, style, bars)) for style in styles], styles)


def in_threes(pieces):
    """Of pieces whose three styles take turns."""
    groups = (f"{9 * (at // 9) + at % 3:03}" for at in range(len(pieces)))
    return [
        replace(one, group=own, info={"group": own})
        for one, own in zip(pieces, groups, strict=True)
    ]


def judged(model, pieces, **options):
    return classify_corpus(model, Corpus(tuple(pieces), ()), **options)


@pytest.fixture(scope="module")
def model():
    return fit(drawn(np.random.default_rng(0), "abc" * 30), make_recipe())


@pytest.mark.parametrize("recipe", [{}, {"model": "broad"}], ids=str)
def test_a_tenth_of_a_styles_new_pieces_and_groups_are_under_a_tenth(recipe):
    rng, of_pieces, of_groups, flagged = np.random.default_rng(1), [], [], []
    for _ in range(5):
        trained = fit(in_threes(drawn(rng, "abc" * 27, 4)), make_recipe(**recipe))
        found = judged(trained, in_threes(drawn(rng, "abc" * 45, 4)))
        of_pieces += [row["typicality"][row["label"]] for row in found.files]
        of_groups += [row["typicality"]["abc"[int(row["group"]) % 3]] for row in found.groups]
        flagged += [row["unfamiliar"] for row in found.files]
    # With 27 pieces and 9 groups, these are steps that typicality has.
    assert np.mean(np.less_equal(of_pieces, 3 / 28)) == pytest.approx(3 / 28, abs=0.04)
    assert np.mean(np.less_equal(of_groups, 0.1)) == pytest.approx(0.1, abs=0.06)
    assert 0.03 < np.mean(flagged) < 0.1


def test_a_stranger_is_none_of_these(model):
    found = judged(model, drawn(np.random.default_rng(2), "d" * 20))
    assert np.mean([row["unfamiliar"] for row in found.files]) > 0.8
    assert np.median([max(row["typicality"].values()) for row in found.files]) < 0.1
    line = next(one for one in files_table(found).splitlines() if "none of these" in one)
    assert line.count("%") == 1 and "less like" in line


def test_train_says_how_well_it_tells_strangers(model):
    assert list(model.validation.strangers) == ["a", "b", "c"]
    assert min(model.validation.strangers.values()) > 0.5
    assert "left out of training is called none of these" in training_text(model)
    rng = np.random.default_rng(3)
    alike = fit(labelled(drawn(rng, "a" * 120), "abc" * 40), make_recipe())
    assert np.mean([*alike.validation.strangers.values()]) < 0.2
    two = fit(drawn(rng, "ab" * 4), make_recipe())
    assert "contemporaries" in training_text(two)
    assert "With 4 known pieces of a" in files_table(judged(two, drawn(rng, "a")))


def test_the_evidence_along_a_shared_work_changes_hands(model):
    rng = np.random.default_rng(4)
    shared = melody_of(notes_in(rng, "a", 32) + notes_in(rng, "c", 32, start=32))
    found = judged(model, labelled([shared], [""]))
    passages = found.files[0]["passages"]
    assert min(passages["by_bar"]["a"][:16]) > 0.8 and min(passages["by_bar"]["c"][48:]) > 0.8
    np.testing.assert_allclose(np.sum([*passages["by_bar"].values()], axis=0), 1, atol=0.002)
    assert passages["width"] == 16 and passages["balanced_accuracy"] > 0.9
    assert "passages of 16 bars, and about" in files_table(found)


def test_passages_of_styles_that_are_alike_are_right_by_chance():
    pieces = labelled(drawn(np.random.default_rng(5), "a" * 40, 48), "ab" * 20)
    assert fit(pieces, make_recipe()).validation.passages.balanced_accuracy == pytest.approx(
        0.5, abs=0.15
    )
