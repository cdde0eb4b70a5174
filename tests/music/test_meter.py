import numpy as np
import pytest

from stylegrid.music.formats.midi.writer import write_melody
from tests.music.files import TUNE, key, meter, midi, played, read
from tests.tunes import random_notes


def bars(*tracks, notes=((0, 144, 60),)):
    melody = read(midi(*tracks, played(notes))).melody
    return melody.bar_lines.tolist(), melody.beats.tolist()


def test_a_change_starts_a_bar_and_a_restatement_does_not():
    assert bars([meter(60, 3, 4)])[0] == [0, 48, 60, 96, 132, 168]
    assert bars([meter(0, 3, 4), meter(60, 3, 4)])[0] == [0, 36, 72, 108, 144]


@pytest.mark.parametrize(
    ("signature", "beat"),
    [((6, 8), 18), ((12, 8), 18), ((9, 16), 9), ((3, 8), 6), ((6, 4), 12), ((2, 2), 24)],
)
def test_the_beat(signature, beat):
    assert set(bars([meter(0, *signature)])[1]) == {beat}


def test_1_4_is_a_placeholder_only_throughout():
    assert bars([meter(0, 1, 4)])[0] == [0, 48, 96, 144]
    assert bars([meter(0, 1, 4), meter(12, 4, 4)])[0] == [0, 12, 60, 108, 156]


@pytest.mark.parametrize(
    "tracks",
    [
        [[meter(0, 4, 4), meter(0, 3, 4)]],
        [[meter(0, 3, 4), meter(0, 1, 4)]],
        [[meter(0, 3, 4)], [meter(0, 4, 4)]],
        [[meter(0, 4, 4)], [meter(0, 3, 4)]],
    ],
)
def test_conflicting_events(tracks):
    facts = read(midi(*tracks, played(TUNE))).facts
    assert facts["meter"] == "3/4"
    assert "conflict" in facts["repairs"][0]


def test_bar_0_holds_the_first_onset():
    melody, facts = read(midi([meter(0, 4, 4), meter(96, 3, 4)], played([(156, 30, 60)])))
    assert (melody.onset[0], melody.bar_lines.tolist()) == (24, [0, 36, 72])
    assert (facts["meter"], facts["bars"]) == ("3/4", 1.5)


def test_a_change_on_a_bar_line_between_pulses_makes_no_sliver():
    assert bars([meter(0, 3, 32), meter(4.5, 4, 4)])[0] == [0, 4.5, 52.5, 100.5, 148.5]


def remarks(warp):
    notes = random_notes(np.random.default_rng(1), 32)
    data = midi(played([(warp(on), length / 2, pitch) for on, length, pitch in notes]))
    return " ".join(read(data).facts["remarks"])


def test_a_free_performance_is_told_from_a_loose_one():
    rng = np.random.default_rng(0)
    assert "free performance" in remarks(lambda on: on * 1.137 + 3 * np.sin(on / 50))
    assert "beside the beat grid" in remarks(lambda on: on + 1.7)
    assert remarks(lambda on: on + 48 + rng.normal(0, 0.3)) == ""
    assert remarks(lambda on: on + 1.4 * (on % 12 == 6)) == ""


def test_a_written_melody_reads_back_the_same(tmp_path):
    changes = [meter(0, 6, 8), meter(72, 2, 2), meter(168, 5, 8), key(0, 1), key(96, 6, True)]
    melody = read(midi(changes, played(TUNE)), keys="file").melody
    write_melody(melody, tmp_path / "tune.mid")
    assert read((tmp_path / "tune.mid").read_bytes(), keys="file").melody.digest == melody.digest
