"""The families that look at every note: texture, harmony, figures and a performer's playing."""

import numpy as np
import pytest

from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.registry import family_of, label_of, locate
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.table import Columns
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece
from tests.performances import performed, write_performance
from tests.tunes import described, melody_of

MEASURED = "texture+harmony+performance"


def read(data, file_format):
    return make_piece(read_sheets(data, file_format)[0], ReadOptions(parts="all"))


def abc(notes):
    return read(f"L:1/4\nK:C\n{notes}|".encode(), "abc")


def performance(tmp_path, notes, pedal=()):
    return read(write_performance(tmp_path / "a.mid", notes, pedal).read_bytes(), "midi")


def by_words(piece, model, window=WHOLE, row=0):
    """Shares as shares, and other descriptors as they are."""
    names = resolve_descriptor_set(model).descriptors
    values = described([piece], model, window)[row]
    return {
        family_of(name).words(name): value ** (2 if name[-1].isdigit() else 1)
        for name, value in zip(names, values, strict=True)
    }


def test_chords_are_named_and_held_notes_sound_in_them():
    found = by_words(abc("[CEG] [DFA] [G,B,DF] [CEG]"), "texture+harmony")
    assert found["moments at which a major triad sounds"] == pytest.approx(1 / 2)
    assert found["moments at which a dominant seventh sounds"] == pytest.approx(1 / 4)
    assert found["a minor third over the bass"] == pytest.approx(1 / 4)
    assert found["the notes struck together"] == pytest.approx(13 / 4)
    assert found["the bass moving down a fourth or fifth"] == pytest.approx(1 / 3)
    found = by_words(abc("V:1\nc d e f|\nV:2\nC4"), "texture")
    assert found["notes sounding 2 at a time"] == 1
    assert found["the top voice rising, with the bass keeping its pitch"] == 1


def test_playing_is_measured_in_seconds_and_velocity(tmp_path):
    notes, pedal = performed(np.random.default_rng(0))
    found = by_words(performance(tmp_path, notes, pedal), "performance")
    start, end, _, velocity = notes.T
    assert found["loudness"] == pytest.approx(velocity.mean())
    held = np.mean((end - start >= 0.125) & (end - start < 0.18))
    assert found["keys held for 0.125 to 0.18 s"] == pytest.approx(held, abs=0.02)
    down = [any((pedal[::2, 0] <= one) & (one < pedal[1::2, 0])) for one in end]
    unheld = found["notes that ring on in the pedal for no time"]
    assert 0.5 < unheld == pytest.approx(1 - np.mean(down), abs=0.01)
    assert found["chords spread over 35 to 60 ms"] == 0


def test_a_segment_is_measured_alone(tmp_path):
    notes, _ = performed(np.random.default_rng(1))
    late = notes[:, 0] - notes[:, 0].min() > 15.97
    notes[late, 3] += 30
    found = by_words(performance(tmp_path, notes), "dynamics", Window(8, 8.0), row=1)
    assert found["loudness"] == pytest.approx(notes[late, 3].mean(), abs=0.3)


@pytest.mark.parametrize("window", [WHOLE, Window(2, 1.5)])
def test_no_piece_changes_another(tmp_path, window):
    rng = np.random.default_rng(2)
    pieces = [performance(tmp_path, *performed(rng, seconds=12)) for _ in range(3)]
    pieces[1:1] = [abc("[CEG]"), melody_of([(0, 6, 60), (6, 6, 62)]), abc("[CE] [DF]8")]
    alone = np.vstack([described([piece], MEASURED, window) for piece in pieces])
    assert np.isfinite(alone).all()
    assert np.array_equal(described(pieces, MEASURED, window), alone)


def test_what_a_piece_lacks_is_zero():
    assert not described([abc("C D E F")], MEASURED).any()
    assert not described([abc("[CE] [DF]")], "performance").any()


def test_a_share_is_found_in_the_piece():
    places = locate(abc("[CEG] [DFA] [CEG] [EGB]"), Columns(("chord_1", "struck_mean")))
    assert (places.column.tolist(), places.first.tolist()) == ([0, 0], [12, 36])


def patterns(piece, model):
    table = resolve_descriptor_set(model).describe(cut(Notes([piece]), WHOLE), plain=True)
    return dict(zip(map(label_of, table.codes.tolist()), table.sparse.toarray()[0], strict=True))


def test_a_tune_keeps_its_patterns_in_another_key():
    tune = [(12 * at, 12, pitch) for at, pitch in enumerate([60, 62, 62, 64, 65, 67, 60])]
    moved = melody_of([(on, length, pitch + 5) for on, length, pitch in tune], tonic=5)
    assert patterns(moved, "tune") == patterns(melody_of(tune), "tune")
    assert patterns(moved, "tune")["scale degrees, leaving out repeats: 1, 2, 3, 4"] == 1


def test_figures_read_chords_upwards():
    found = patterns(abc("[CG] E [CG] E"), "figures")
    assert found["through all the notes: with a fifth above it, down a minor third"] == 2
