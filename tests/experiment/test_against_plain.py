"""The tuned path gives what the plain reading of the method gives."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from stylegrid.descriptors.cache import DescriptorCache
from stylegrid.descriptors.paper import MODELS
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.experiment.grid import Batch, Configuration, make_windows
from stylegrid.experiment.result import NO_FOLD
from stylegrid.experiment.study import make_study
from stylegrid.worker.runner import Runner
from tests import plain
from tests.tunes import melody_of, named, random_notes


def in_mixed_meters(rng, melody):
    """The same notes under changing meters and keys, with bars that a change cuts short."""
    lines, beats = [0.0], []
    while lines[-1] < melody.end:
        bar, beat = rng.choice([(48, 12), (36, 18), (30, 6), (40, 12), (22.5, 1.5), (48, 24)])
        lines.append(lines[-1] + bar)
        beats.append(beat)
    notes = melody.melody_notes
    keys = {"tonic": rng.integers(12, size=notes), "minor": rng.random(notes) < 0.5}
    grid = {"bar_lines": np.array(lines), "beats": np.array(beats)}
    return replace(melody, columns=melody.columns | keys, **grid)


def rows_of(piece, window):
    melody, omega = piece.melody, None if window.is_whole else window.omega
    delta = Fraction(window.delta).limit_denominator(100)
    return [plain.describe(melody, notes) for notes in plain.segments(melody, omega, delta)]


def compare(labelled, window, models=("6", "13", "22"), classifiers=("bayes", "nn"), **splitting):
    pieces = [
        named(f"{i:03}", style, f"{i:03}", melody) for i, (style, melody) in enumerate(labelled)
    ]
    study = make_study(pieces, 1, **splitting)
    configs = tuple(
        Configuration(resolve_descriptor_set(model).key, one)
        for model in models
        for one in classifiers
    )
    results = Runner(study, [melody for _, melody in labelled]).run(Batch(window, configs))
    files = [(style, rows_of(melody, window)) for style, melody in labelled]
    folds = [np.flatnonzero(fold).tolist() for fold in study.held_out]
    assert len(results) == len(configs)
    for result in results:
        model = resolve_descriptor_set(result.model)
        expected = plain.scores(files, folds, result.classifier, model.descriptors, model.top)
        assert result.segments == sum(len(rows) for _, rows in files)
        if expected is None:
            assert (result[5:9], result.reason, result.failed) == ((None,) * 4, NO_FOLD, False)
        else:
            assert result[5:9] == pytest.approx(expected, abs=1e-12), result[:4]
    return results


@pytest.mark.parametrize(("most_bytes", "most_notes"), [(0, 10**6), (2**20, 10**6), (2**19, 30)])
def test_descriptors_in_any_order_of_points(most_bytes, most_notes):
    rng = np.random.default_rng(most_bytes)
    melodies = [melody_of(random_notes(rng, bars)) for bars in (1, 3, 7, 9)]
    melodies += [in_mixed_meters(rng, melody) for melody in melodies]
    melodies += [melody_of([(0, 500, 60)]), melody_of([(5, 1, 60), (400, 80, 61), (480, 96, 0)])]
    windows = [*make_windows("1,3,6,whole", "1/3,0.5,1,1.5,2,4,6")]
    tables = DescriptorCache(melodies, most_bytes, most_notes)
    for index in rng.permutation(len(windows)):
        expected = [rows_of(melody, windows[index]) for melody in melodies]
        table = tables.at(windows[index])
        rows, sizes = table.select(windows[index])
        assert sizes.tolist() == [len(own) for own in expected]
        wanted = [[row[name] for name in MODELS["22"]] for own in expected for row in own]
        np.testing.assert_allclose(
            table.describe(resolve_descriptor_set("22"), windows[index], rows).dense,
            wanted,
            atol=1e-11,
        )


@pytest.mark.parametrize(
    ("styles", "window", "splitting"),
    [
        ("ab", Window(1, 1), {}),
        ("abc", Window(3, 2), {"folds": "stratified"}),
        ("ab", WHOLE, {"repeats": 2, "seed": 5}),
        ("ba", Window(4, 1.5), {}),
    ],
)
def test_scores_of_generated_melodies(styles, window, splitting):
    rng = np.random.default_rng(len(styles))
    labelled = [
        (style, melody_of(random_notes(rng, rng.integers(2, 9), number)))
        for number, style in enumerate(styles)
        for _ in range(4 + number)
    ]
    compare(labelled, window, classifiers=("bayes", "nn", "nn-raw"), **splitting)


def test_named_lists_and_top_n():
    rng = np.random.default_rng(7)
    labelled = [("abc"[i % 3], melody_of(random_notes(rng, 6, i % 3))) for i in range(9)]
    compare(labelled, Window(2, 2), ["top-1", "top-4", "top-2=6", "mine=notes+pitch_min", "notes"])


def test_ties_go_to_the_first_style():
    rng = np.random.default_rng(1)

    def from_few_bars():
        bars = rng.choice([60, 62, 64], size=(6, 2))
        return melody_of([(24 * i, 24, pitch) for i, pitch in enumerate(bars.ravel())])

    compare([(style, from_few_bars()) for style in "ccbbbaa"], Window(1, 1))


def test_nothing_varies():
    same = melody_of([(12 * i, 12, 60 + i % 3) for i in range(12)])
    results = compare([(style, same) for style in "bbbaa"], Window(3, 1))
    assert {result.balanced_accuracy for result in results} == {0.5}


def test_a_descriptor_that_varies_only_in_a_held_out_file():
    rng = np.random.default_rng(2)

    def legato(rest):
        pitches = rng.integers(55, 75, size=21)
        return melody_of([(7 * i + rest * (i > 9), 7, pitch) for i, pitch in enumerate(pitches)])

    compare(
        [(style, legato(rest)) for style, rest in zip("aaabbb", [0, 0, 0, 0, 0, 19], strict=True)],
        Window(2, 1),
    )


@pytest.mark.parametrize("with_segments", [0, 1, 2])
def test_folds_without_segments_are_left_out(with_segments):
    sparse = melody_of([(48 * i, 12, 60) for i in range(3)])
    rng = np.random.default_rng(3)
    melodies = [melody_of(random_notes(rng, 3)) for _ in range(with_segments)] + [sparse] * 4
    results = compare(list(zip("abab", melodies, strict=False)), Window(1, 1), folds="stratified")
    assert with_segments == 2 or {result.reason for result in results} == {NO_FOLD}
