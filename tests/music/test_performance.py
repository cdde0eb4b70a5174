import csv

import numpy as np
import pytest

from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import make_piece
from tests.performances import performed, write_performance

NOTES, PEDAL = performed(np.random.default_rng(0))


def read(path, parts="all"):
    return make_piece(read_sheets(path.read_bytes(), "midi")[0], ReadOptions(parts=parts))


@pytest.mark.parametrize("parts", ["melody", "all"])
def test_the_same_sound_gives_the_same_piece(tmp_path, parts):
    first = read(write_performance(tmp_path / "a.mid", NOTES, PEDAL), parts)
    assert first.is_free
    for bpm, ticks, wait in [(60, 1000, 0), (240, 250, 0), (75, 1600, 0), (120, 500, 3.21)]:
        notes, pedal = NOTES + np.array([wait, wait, 0, 0]), PEDAL + np.array([wait, 0])
        other = read(write_performance(tmp_path / "b.mid", notes, pedal, bpm, ticks), parts)
        assert other.melody.digest == first.melody.digest
        assert other.voices.content() == first.voices.content()


def test_a_steady_player_is_free_though_the_header_has_the_tempo(tmp_path):
    rng, steady = np.random.default_rng(1), NOTES.copy()
    chord = np.append(0, np.cumsum(np.diff(NOTES[:, 0]) > 0.05))
    steady[:, :2] += (1 + chord / 4 + rng.uniform(0, 0.015, len(chord)) - NOTES[:, 0])[:, None]
    assert read(write_performance(tmp_path / "played.mid", steady)).is_free
    steady[:, :2] = (1 + chord / 4)[:, None] + [0, 0.125]
    assert not read(write_performance(tmp_path / "typed.mid", steady)).is_free


def test_its_places_are_times(tmp_path):
    piece = unpack_piece(pack_piece(read(write_performance(tmp_path / "a.mid", NOTES))))
    assert piece.first_second == pytest.approx(1.5, abs=0.03)
    assert piece.bars == pytest.approx((NOTES[:, 1].max() - 1.5) / 2, abs=0.05)
    assert piece.place_words([2, 3, 4]) == "0:03-0:09"


@pytest.mark.parametrize(
    ("table", "is_free"),
    [("emotions/labels", True), ("performances/labels", True), ("performances/scores", False)],
)
def test_real_performances_are_told_from_scores(shared, table, is_free):
    path = shared / "corpora" / f"{table}.csv"
    files = [row["file"] for row in csv.DictReader(path.read_text().splitlines())]
    assert {read(path.parent / file).is_free for file in files[:: len(files) // 15]} == {is_free}
