"""Engraved bars hold the piece's notes, written as a musician would."""

import re
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
import verovio

from stylegrid import api
from stylegrid.analysis.notation.engraver import engrave
from stylegrid.analysis.notation.mei import MARKED, as_mei
from stylegrid.descriptors.patterns import PITCH_NAMES
from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece
from tests.music.files import key, midi, played
from tests.tunes import melody_of

NONE = np.empty(0, np.int64)
SIGNS = {"s": "#", "f": "b", "n": "=", None: ""}


def abc(music, meter="4/4", key="C", parts="all"):
    (sheet,) = read_sheets(f"X:1\nM:{meter}\nL:1/8\nK:{key}\n{music}\n".encode(), "abc")
    return make_piece(sheet, ReadOptions("file", parts=parts))


def score(piece, bars=None, marked=NONE):
    text = as_mei(piece, bars or range(len(piece.beats)), marked)
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"|xml:', "", text))


def written(piece, bars=None):
    """For each layer: "c#4.~" is a dotted quarter that is tied, [ ] a beam and 3( ) a triplet."""
    root = score(piece, bars)
    tied = {tie.get("startid") for tie in root.iter("tie")}

    def words(element):
        inner = " ".join(map(words, element))
        length = element.get("dur", "") + "." * ("dots" in element.attrib)
        if element.tag == "note":
            name = element.get("pname") + SIGNS[element.get("accid")]
            return name + length + "~" * (f"#{element.get('id')}" in tied)
        forms = {"beam": f"[{inner}]", "tuplet": f"{element.get('num')}({inner})"}
        forms |= {"chord": f"<{inner}>{length}", "rest": f"r{length}", "mRest": "R"}
        return (forms | {"space": f"_{length}"}).get(element.tag, inner)

    return " | ".join(" & ".join(map(words, bar.iter("layer"))) for bar in root.iter("measure"))


@pytest.mark.parametrize(
    ("meter", "music", "expected"),
    [
        ("4/4", "c2 d4 e2- | e3 f g z z2", "c4 d2 e4~ | e4. f8 g8 r8 r4"),
        ("4/4", "c d2 e2 f2 g", "c8 d4 e8~ e8 f4 g8"),
        ("4/4", "(3cde c>d (3c2d2e2", "3([c8 d8 e8]) [c8. d16] 3(c4 d4 e4)"),
        ("2/4", "(3:2:2c2d (5:4:5c/d/e/f/g/", "3(c4 d8) 5([c16 d16 e16 f16 g16])"),
        ("6/8", "cde f2g | c4 z2 | z6 | c6", "[c8 d8 e8] f4 g8 | c4.~ c8 r8 r8 | R | c2."),
        ("3/4", "c2 z4 | c3 d e2", "c4 r4 r4 | c4. d8 e4"),
        ("5/4", "c10", "c4~ c4~ c4~ c4~ c4"),
        ("3/1", "c24 | d12 e4 f8", "cbreve. | d1. e2 f1"),
        ("4/4", "^c2 c2 =c2 _d2 | ^c8- | ^c4 ^c4", "c#4 c4 c=4 db4 | c#1~ | c2 c#2"),
        ("2/4", "[ceg]2 [df]2", "<c e g>4 <d f>4"),
    ],
)
def test_rhythms(meter, music, expected):
    assert written(abc(music, meter)) == expected


def test_voices_have_their_staves_clefs_signatures_and_printed_numbers():
    piece = abc("V:1\nb6|a6|g2f2e2|\nV:2\nB,6|A,6|G,6|\nV:3\nE,,6|z6|B,,6|", "3/4", "Eb")
    root = score(piece, [1, 2])
    assert [(one.get("shape"), one.get("dis")) for one in root.iter("clef")] == [
        ("G", None),
        ("G", "8"),
        ("F", None),
    ]
    assert root.find(".//scoreDef").attrib == {
        "meter.count": "3",
        "meter.unit": "4",
        "keysig": "3f",
    }
    assert [one.text for one in root.iter("dir")] == ["2", "3"]
    assert written(piece, [1, 2]) == "a2. & a2. & R | g4 f4 e4 & g2. & b2."


def test_bars_that_are_left_out_are_a_long_rest_or_a_dashed_line():
    root = score(abc("c8 | z8 | z8 | z8 | d8 | e8 | f8"), [0, 4, 6])
    assert [one.get("num") for one in root.iter("multiRest")] == ["3"]
    assert [one.get("right") for one in root.iter("measure")] == ["single", None, "dashed", "end"]


def test_midi_is_spelled_by_its_key_and_written_without_its_jitter():
    pitches = [62, 66, 67, 68, 69, 70, 69, 73]
    notes = [(12 * at + (0, 0.4, -0.3)[at % 3], 10.5, pitch) for at, pitch in enumerate(pitches)]
    (sheet,) = read_sheets(midi([key(0, 2)], played(notes)), "midi")
    piece = make_piece(sheet, ReadOptions("file"))
    assert written(piece) == "d4 f4 g4 g#4 | a4 bb4 a4 c4"


def test_the_whole_pulses_of_early_databases_become_32nds_again():
    onsets = [0, 2, 3, 5, 6, 12, 16, 20, 24, 48]
    piece = melody_of([(at, to - at, 72) for at, to in pairwise(onsets)])
    assert written(piece) == "[c32 c32 c32 c32 c8] 3([c8 c8 c8]) c2"


@pytest.mark.parametrize("seed", range(12))
def test_verovio_plays_back_exactly_the_notes(seed):
    rng = np.random.default_rng(seed)
    meter = ("4/4", "3/4", "6/8", "2/2")[seed % 4]
    grid = np.arange(0, 12, 1 / 4 if seed % 4 == 2 or seed < 6 else 1 / 3)
    rows = []
    for pitch in (43, 55, 64, 73):
        times = np.sort(rng.choice(grid, 16, replace=False))
        rows += [
            (a, b - a, pitch + at % 3, pitch // 60)
            for at, (a, b) in enumerate(times.reshape(-1, 2))
        ]
    notes = dict(zip(("onset", "duration", "pitch", "part"), zip(*rows, strict=True), strict=True))
    notes["spelling"] = [PITCH_NAMES[pitch][:-1] for pitch in notes["pitch"]]
    piece = api.Piece.from_notes(notes, meter=meter, key="C")
    toolkit = verovio.toolkit()
    assert toolkit.loadData(as_mei(piece, range(len(piece.beats)), NONE))
    heard = {}
    for event in toolkit.renderToTimemap():
        for name in event.get("on", []) + event.get("off", []):
            heard.setdefault(int(name[1:].split("-")[0]), []).append(event["qstamp"])
    found = [(min(heard[row]), max(heard[row])) for row in range(len(rows))]
    onset, duration = piece.columns["onset"] / 12, piece.columns["duration"] / 12
    np.testing.assert_allclose(found, np.column_stack([onset, onset + duration]), atol=1e-3)


def test_a_score_that_cannot_be_engraved_costs_only_itself():
    good = as_mei(abc("c2 d4 e2- | e8"), [0, 1], np.array([2]))
    # The second is refused, and the third, which is no text, ends verovio's process.
    first, refused, crashed, last = engrave([good, "<mei", 7, good])
    assert (refused, crashed) == (None, None)
    for svg in (first, last):
        marked = [one for one in ElementTree.fromstring(svg).iter() if one.get("color") == MARKED]
        assert len(marked) == svg.count("<circle") == 2
