import numpy as np
import pytest

from tests.music.files import TUNE, midi, notes_of, played, read


def line(notes):
    return notes_of(read(midi(played(notes))).melody)


def test_onset_and_end_are_rounded_apart_with_halves_up():
    assert line([(0.475, 2.025, 60), (4.5, 0.1, 62), (7.4, 1.2, 64)]) == [
        (0, 3, 60),
        (5, 1, 62),
        (7, 2, 64),
    ]


def test_the_highest_note_of_a_pulse_stays():
    assert line([(0, 0.2, 72), (0.3, 6, 60), (12, 6, 55), (12.2, 3, 67)]) == [
        (0, 1, 72),
        (12, 3, 67),
    ]


def test_notes_of_one_pitch_pair_first_in_first_out():
    assert line([(0, 15, 60), (12, 6, 60)]) == [(0, 12, 60), (12, 6, 60)]


def test_accompaniment_under_a_held_note_is_dropped():
    tune = [(0, 24, 76), (24, 24, 74), (48, 48, 72)]
    alberti = [(6 * step, 6, [48, 55, 52, 55][step % 4]) for step in range(16)]
    assert line(tune + alberti) == tune
    assert line(tune + alberti[1::2]) == tune


def test_accompaniment_in_a_rest_stays():
    assert line([(0, 12, 76), (0, 12, 48), (12, 12, 55)]) == [(0, 12, 76), (12, 12, 55)]


@pytest.mark.parametrize("overlap", [1, 3, 5])
@pytest.mark.parametrize("chords", [False, True])
def test_legato_is_no_accompaniment(overlap, chords):
    legato = [(on, length + overlap, pitch) for on, length, pitch in TUNE[:-1]] + TUNE[-1:]
    bass = [(on, 24, 43) for on in range(0, 336, 24)]
    assert line(legato + bass * chords) == TUNE


def test_one_long_overlap_in_a_single_line_drops_nothing():
    held = [(on, 40 if pitch == 79 else length, pitch) for on, length, pitch in TUNE]
    assert line(held) == TUNE


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("below", [(0,), (12,), (4, 9)], ids=["doubled", "octaves", "chords"])
def test_a_chord_that_is_not_quite_together_is_one_note(seed, below):
    rng = np.random.default_rng(seed)
    hands = [
        (48 + on + rng.uniform(-0.2, 1.2), length - 2, pitch - interval)
        for on, length, pitch in TUNE
        for interval in (0, *below)
    ]
    onsets, _, pitches = np.array(line(hands)).T
    assert pitches.tolist() == [pitch for _, _, pitch in TUNE]
    assert (onsets // 2 * 2).tolist() == [on for on, _, _ in TUNE]


def test_a_late_bass_does_not_cut_a_short_note_and_a_grace_note_stays():
    assert line([(0.3, 6, 72), (0.6, 24, 48), (24, 1, 69), (25, 11, 71)]) == [
        (0, 6, 72),
        (24, 1, 69),
        (25, 11, 71),
    ]
