import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError
from stylegrid.experiment.cross_validation import make_folds
from stylegrid.experiment.grid import make_windows
from stylegrid.experiment.result import pack, unpack
from stylegrid.experiment.study import make_study
from stylegrid.music.packing import pack_piece, unpack_piece
from tests.tunes import melody_of, named

TUNE = melody_of([(0, 12, 60), (12, 50, 62)], bar=22.5, beat=1.5, tonic=3, minor=True)


def pieces_of(styles, groups=None):
    first = {}
    return tuple(
        named(f"{i:03}", style, first.setdefault(group, f"{i:03}"), TUNE)
        for i, (style, group) in enumerate(zip(styles, groups or range(len(styles)), strict=True))
    )


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 3) | st.integers(0, 40)),
        min_size=1,
        max_size=80,
    ),
    st.sampled_from(["paper", "stratified"]),
)
def test_no_fold_splits_a_group_or_lacks_a_style_to_train_on(files, kind):
    pieces = pieces_of(*zip(*files, strict=True))
    try:
        held_out = make_folds(pieces, kind)
    except InputError:
        groups = [{piece.group for piece in pieces if piece.style == style} for style in "abc"]
        assert 1 in map(len, groups) or kind == "paper"
        return
    styles = np.array([piece.style for piece in pieces])
    assert all(set(styles[~fold]) == set(styles) for fold in held_out)
    assert set(styles[held_out.any(axis=0)]) == set(styles)
    np.testing.assert_array_equal(held_out, held_out[:, [int(piece.group) for piece in pieces]])
    assert kind == "paper" or (held_out.sum(axis=0) == 1).all()


@pytest.mark.parametrize("kind", ["paper", "stratified"])
def test_two_groups_that_each_hold_both_styles_take_turns(kind):
    held_out = make_folds(pieces_of("abab", [0, 1, 1, 0]), kind)
    assert {tuple(fold) for fold in held_out if fold.any()} == {(1, 0, 0, 1), (0, 1, 1, 0)}


def test_repeats_append_the_next_seeds():
    pieces = pieces_of("ab" * 30)
    expected = np.concatenate([make_folds(pieces, seed=seed) for seed in (4, 5, 6)])
    np.testing.assert_array_equal(make_folds(pieces, seed=4, repeats=3), expected)
    assert not np.array_equal(expected[:10], expected[10:20])


def test_a_style_on_one_group_is_refused():
    with pytest.raises(InputError, match="style 'b': all its files are copies"):
        make_study(pieces_of("aabb", [0, 1, 2, 2]), 1)


def test_the_papers_grid():
    windows = make_windows()
    assert len(windows) == 2275
    assert {Window(50, 50), Window(100, 20)} <= set(windows)
    assert Window(51, 21) not in windows


def test_listings():
    assert make_windows("2, 4-8:4,whole", ["1/2", 4, "0.5"]) == (
        WHOLE, (2, 0.5), (4, 0.5), (4, 4), (8, 0.5), (8, 4),
    )  # fmt: skip
    assert make_windows(1, 1 / 3) == make_windows("1", "1/3")


@pytest.mark.parametrize(
    ("omega", "delta", "cause"),
    [
        ("9-3", None, "runs backwards"),
        ("0", None, "from 1 to"),
        ("1-999999999", None, "from 1 to"),
        ("2.5", None, "whole bars"),
        ("", None, "whole bars"),
        ("4", "0.0", "above 0"),
        ("4", "0.333", "denominator"),
        ("4", "1/0", "as in"),
        ("4", "-1", "as in"),
        ("4", "nan", "as in"),
        ("4", "5", "nothing to run"),
        ("1-10000", "1-10000", "more than"),
    ],
)
def test_bad_ranges(omega, delta, cause):
    with pytest.raises(InputError, match=cause):
        make_windows(omega, delta)


@pytest.mark.parametrize("largest", [0, 255, 256, 65_535, 65_536])
def test_counts_survive_storage(largest):
    study = make_study(pieces_of("aabb"), 1)
    counts = np.ones((2, 2, len(study.test_files)), np.int64)
    counts[1, 1, 3] = largest
    np.testing.assert_array_equal(unpack(study, pack(counts)), counts)


def test_a_melody_survives_storage():
    copy = unpack_piece(pack_piece(TUNE))
    np.testing.assert_equal(vars(copy.melody), vars(TUNE.melody))
    np.testing.assert_equal(copy.columns, TUNE.columns)
