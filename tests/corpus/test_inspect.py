import json

import numpy as np
from matplotlib.colors import to_hex

from stylegrid.analysis.plots.piano_roll import piano_roll
from stylegrid.corpus.reading import read_files
from stylegrid.music.making import ReadOptions
from tests.music.files import TUNE, key, midi, name, played
from tests.tunes import write_corpus

DUET = midi([key(0, 1)], played([(0, 384, 43)], 1), [name("Melody"), *played(TUNE, 4)])


def test_one_file(stylegrid, tmp_path):
    (tmp_path / "$a_$.mid").write_bytes(DUET)
    lines = stylegrid("inspect", "$a_$.mid", "--roll", "roll.png").stdout.splitlines()
    assert 'melody   track 2, channel 4 ("Melody")' in lines
    assert "length   8 bars, 29 notes" in lines
    assert (tmp_path / "roll.png").read_bytes().startswith(b"\x89PNG")


def test_a_corpus(stylegrid, tmp_path):
    write_corpus(tmp_path / "corpus", files=1)
    (tmp_path / "corpus/wild/empty.mid").touch()
    rows = json.loads(stylegrid("inspect", "corpus", "--json", "--keys", "file").stdout)
    assert [(row["file"], row["key"], row["skipped"]) for row in rows] == [
        ("calm/00.mid", "C major", None),
        ("wild/00.mid", "C major", None),
        ("wild/empty.mid", None, "is empty"),
    ]
    text = stylegrid("inspect", "corpus", "--roll", "rolls.pdf").stdout
    assert text.endswith("skipped: is empty\n\n2 files read, 1 skipped\n")
    assert b"/Count 2" in (tmp_path / "rolls.pdf").read_bytes()


def test_nothing_to_read(stylegrid, tmp_path):
    (tmp_path / "a.mid").write_text("not music")
    assert "is not a MIDI file" in stylegrid("inspect", "a.mid", status=1).stdout
    assert stylegrid("inspect", "b", status=2).stderr == "stylegrid: b: no such file or folder\n"


def test_the_roll_shows_each_note_in_its_bar_and_marks_those_outside_the_key(tmp_path):
    (tmp_path / "a.mid").write_bytes(midi([key(0, 0)], played(TUNE)))
    (piece,) = read_files([tmp_path / "a.mid"], ReadOptions("file")).pieces
    (notes,) = piano_roll(piece).axes[0].collections
    corners = [path.vertices[0] for path in notes.get_paths()]
    assert np.allclose(corners, [(on / 48, pitch - 0.5) for on, _, pitch in TUNE])
    marked = [to_hex(colour) == "#d55e00" for colour in notes.get_facecolors()]
    assert marked == [pitch % 12 == 6 for _, _, pitch in TUNE]
