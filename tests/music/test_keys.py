from dataclasses import replace

import pytest

from stylegrid.music.analysis.key_estimation import KEYS
from stylegrid.music.formats.midi import midi_sheet
from stylegrid.music.key import Key
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece
from stylegrid.music.sheet import KeyEvent
from tests.music.files import TUNE, key, midi, played, read

LONG_TUNE = TUNE + [(on + 384, length, pitch) for on, length, pitch in TUNE]
_TO_E_MINOR = {62: 59, 66: 63, 67: 64, 69: 66, 71: 67, 72: 69, 74: 71, 76: 72, 78: 75, 79: 76}
MINOR_TUNE = [(on, length, _TO_E_MINOR[pitch]) for on, length, pitch in LONG_TUNE]


def found(events, notes=LONG_TUNE, **options):
    facts = read(midi(events, played(notes)), **options).facts
    return facts["key"], facts["key_source"]


def test_names():
    assert all(Key.named(str(one)) == one for one in KEYS)
    spellings = {"bb": (10, False), "Bbm": (10, True), "F♯ MINOR": (6, True), "CM": (0, False)}
    spellings |= {"E- major": (3, False), "b- minor": (10, True), "E-major": (4, False)}
    assert {name: Key.named(name) for name in spellings} == spellings
    with pytest.raises(ValueError, match="not a key"):
        Key.named("D dorian")


def test_the_three_modes():
    assert found([key(0, 0)], keys="file") == ("C major", "file")
    assert found([key(0, 0)], keys="auto") == ("G major", "estimate")
    assert found([key(0, 1)], keys="auto") == ("G major", "file")
    assert found([key(0, 1)], keys="estimate") == ("G major", "estimate")
    assert found([], keys="file") == ("G major", "estimate")
    assert found([key(0, 1)], key=Key(2, True)) == ("D minor", "table")


def test_major_written_for_a_minor_piece():
    facts = read(midi([key(0, 1)], played(MINOR_TUNE))).facts
    assert facts["key"] == "E minor"
    assert facts["remarks"] == ["overruled the key G major: the notes are in E minor"]


def test_a_few_notes_overrule_nothing():
    assert found([key(0, 0)], TUNE[:4]) == ("C major", "file")


@pytest.mark.parametrize("shift", range(12))
def test_the_estimate_follows_a_transposition(shift):
    notes = [(on, length, pitch + shift) for on, length, pitch in MINOR_TUNE]
    assert found([], notes)[0] == str(Key((4 + shift) % 12, True))


def test_each_note_has_the_last_key_before_it_or_else_the_first():
    melody = read(midi([key(30, 2), key(48, -1, True), key(50, 1)], played(TUNE)), keys="file")[0]
    assert melody.tonic[:7].tolist() == [2, 2, 2, 2, 2, 7, 7]
    assert melody.minor[:7].tolist() == [False] * 4 + [True, False, False]


def test_only_the_wrong_key_of_a_modulating_piece_is_overruled():
    notes = LONG_TUNE + [(on + 768, length, pitch + 3) for on, length, pitch in LONG_TUNE]
    melody = read(midi([key(0, 0), key(768, -2)], played(notes))).melody
    assert melody.tonic.tolist() == [7] * len(LONG_TUNE) + [10] * len(LONG_TUNE)


def test_the_melodys_own_track_wins_a_conflict():
    assert read(midi([key(0, 1), *played(TUNE)], [key(0, 3)]), keys="file")[1]["key"] == "G major"


@pytest.fixture(scope="module")
def sheets(shared):
    files = sorted((shared / "corpora/paper-shaped").glob("*/*.mid"))
    assert len(files) == 110
    return [midi_sheet(file.read_bytes()) for file in files]


def key_of(sheet, events):
    return make_piece(replace(sheet, keys=events), ReadOptions()).info["key"]


def test_estimates_on_real_melodies(sheets):
    assert sum(key_of(sheet, []) == str(sheet.keys[0].key) for sheet in sheets) >= 90


def test_auto_keeps_true_keys_and_catches_planted_ones(sheets):
    assert sum(key_of(sheet, sheet.keys) != str(sheet.keys[0].key) for sheet in sheets) <= 3
    planted = [KeyEvent(0, 0, Key(0, False))]
    others = [sheet for sheet in sheets if sheet.keys[0].key != planted[0].key]
    mended = sum(key_of(sheet, planted) == str(sheet.keys[0].key) for sheet in others)
    assert mended >= 0.8 * len(others)
