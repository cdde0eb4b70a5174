"""What holds for every format: its record, and the columns that its sheets carry."""

import contextlib
import re

import numpy as np
import pytest

from stylegrid.corpus.cache import ReadingCache
from stylegrid.corpus.label_rules import label_rows
from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError
from stylegrid.music.formats import FORMATS, read_sheets
from stylegrid.music.formats.format import Format
from stylegrid.music.sheet import Part, Sheet
from tests.music.files import meta, midi, played, read
from tests.music.scores import ABC, KERN, MEI, MUSESCORE, MUSESCORE_2, XML


def letter_sheets(data):
    """A tune on each line: its author, and a pitch for each letter."""
    sheets = []
    for number, line in enumerate(data.splitlines(), 1):
        author, pitches = line.split()
        start = 12.0 * np.arange(len(pitches))
        part = Part(0, None, "", start, start + 12, np.array(list(pitches)), np.empty(0))
        sheets.append(Sheet([part], tune=str(number), header={"by": author.decode()}))
    return sheets


@pytest.fixture
def letters():
    fields = {"composer": ("by",)}
    FORMATS.append(Format("Letters", (".ltr",), letter_sheets, 1_000_000, fields, has_books=True))
    yield
    FORMATS.pop()


def test_a_new_format_is_one_record(letters, tmp_path):
    with pytest.raises(InputError, match="or Letters file"):
        read_files([tmp_path])
    (tmp_path / "book.LTR").write_bytes(b"Ann ABCD\nBen HGFE")
    rows = label_rows(tmp_path, {"style": "composer"}, tmp_path)
    assert [row[:2] for row in rows] == [("book.LTR#1", "Ann"), ("book.LTR#2", "Ben")]
    (tmp_path / "large.ltr").write_bytes(b"A" * 1_000_001)
    (tmp_path / "labels.csv").write_text("file,style\nbook.LTR#2,a\nlarge.ltr,b")
    corpus = read_files([tmp_path])
    assert [piece.melody.pitch.tolist() for piece in corpus.pieces] == [list(b"HGFE")]
    assert "larger than 1 MB" in corpus.skipped[0]["skipped"]


def tempo(pulse, microseconds):
    return pulse, meta(0x51, microseconds.to_bytes(3))


PERFORMANCE = [
    [tempo(12, 1_000_000), (36, b"\xb0\x40\x00"), (0, b"\xb9\x40\x7f")],
    [*played([(0, 24, 60), (24, 12, 62)]), tempo(24, 250_000), (12, b"\xb0\x40\x70")],
    [(0, b"\x91\x30\x21"), (6, b"\x81\x30\x00"), (18, b"\xb1\x43\x7f"), (0, b"\xb1\x07\x7f")],
]


def test_midi_keeps_seconds_velocities_and_pedals():
    (sheet,) = read_sheets(midi(*PERFORMANCE), "midi")
    assert sheet.parts[0].seconds == pytest.approx(np.array([[0, 1.5], [1.5, 1.75]]))
    assert [part.velocity.tolist() for part in sheet.parts] == [[80, 80], [33]]
    assert sheet.pedal == pytest.approx(np.array([[0.5, 64, 112], [1, 67, 127], [1.75, 64, 0]]))


def test_each_track_of_format_2_has_its_own_tempo():
    (sheet,) = read_sheets(midi(*PERFORMANCE, layout=2), "midi")
    assert sheet.parts[0].seconds == pytest.approx(np.array([[0, 1], [1, 1.25]]))


def test_smpte_time_is_seconds_whatever_the_tempo():
    (sheet,) = read_sheets(midi(*PERFORMANCE, division=(256 - 25) << 8 | 40), "midi")
    assert sheet.parts[0].seconds == pytest.approx(np.array([[0, 0.96], [0.96, 1.44]]))


@pytest.mark.parametrize(
    ("data", "name"), [(midi(*PERFORMANCE), "midi"), (b"!!!OPR: Mass\n**kern\n4f#\n*-", "kern")]
)
def test_the_cache_keeps_every_column(data, name):
    (sheet,) = read_sheets(data, name)
    ReadingCache().save_sheets(name, [sheet])
    (kept,) = ReadingCache().load_sheets(name)
    np.testing.assert_equal(list(map(vars, kept.parts)), list(map(vars, sheet.parts)))
    np.testing.assert_equal(kept.pedal, sheet.pedal)
    assert kept.work == {"midi": "", "kern": "Mass"}[name]


def xml_note(step, alter):
    pitch = f"<step>{step}</step><alter>{alter}</alter><octave>4</octave>"
    return f"<note><pitch>{pitch}</pitch><duration>1</duration></note>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kern", "**kern\n4f#\n[4g-\n4g-]\n4cn\n*-"),
        ("abc", "K:G\nF _G-|G C"),
        ("abc", "K:A transpose=-2\nG _A-|A D"),
        (
            "musicxml",
            "<score-partwise><part><measure><attributes><transpose><chromatic>-2</chromatic>"
            f"</transpose></attributes>{xml_note('G', 1)}{xml_note('A', -1)}{xml_note('D', 0)}"
            "</measure></part></score-partwise>",
        ),
    ],
)
def test_scores_keep_the_spelling_of_what_sounds(name, text):
    (part,) = read_sheets(text.encode(), name)[0].parts
    assert (part.pitch.tolist(), part.spelling.tolist()) == ([66, 66, 60], [6, -6, 0])


def test_labels_come_from_the_headers_of_musescore_and_mei(tmp_path):
    for name, data in {"a.mscx": MUSESCORE, "b.mei": MEI, "c.xml": MEI}.items():
        (tmp_path / name).write_bytes(data)
    rows = label_rows(tmp_path, {"style": "composer", "group": "work", "source": "title"}, tmp_path)
    assert [row[1:] for row in rows] == [("Ann", "Suite", "Tune", "Tune")] * 3


def mutated(text, rng):
    """With a few words or numbers swapped, or for XML also whole elements lost or doubled."""
    odd = ["", "0", "-1", "1e9", "nan", "99999999999", "1/0", "x", "é", " "]
    is_xml = text.startswith("<")
    words = r'(?<=>)[^<]+|(?<==")[^"]+' if is_xml else r"\w+|\W"
    for _ in range(rng.integers(1, 4)):
        by_element = is_xml and rng.random() < 0.4
        found = list(
            re.finditer(r"<\w+[^<>]*/>|<(\w+)[^<>]*>[^<]*</\1>" if by_element else words, text)
        )
        one, other = (found[at] for at in rng.integers(len(found), size=2))
        new = rng.choice(
            ["", other[0], one[0] + other[0], *([] if by_element else rng.choice(odd, 3))]
        )
        text = text[: one.start()] + new + text[one.end() :]
    return text.encode()


@pytest.mark.parametrize(
    ("name", "text", "rounds"),
    [
        ("musicxml", XML.decode(), 300),
        ("musescore", MUSESCORE.decode(), 300),
        ("musescore", MUSESCORE_2.decode(), 300),
        ("mei", MEI.decode(), 20),
        ("kern", KERN, 300),
        ("abc", ABC, 300),
    ],
    ids=["MusicXML", "MuseScore 3", "MuseScore 2", "MEI", "kern", "ABC"],
)
def test_mutations_give_a_sound_melody_or_a_clean_error(name, text, rounds):
    rng, melodies = np.random.default_rng(0), []
    for _ in range(rounds):
        with contextlib.suppress(InputError):
            melodies.append(read(mutated(text, rng), name).melody)
    assert len(melodies) > rounds / 5
    for melody in melodies:
        assert melody.onset[0] >= 0
        assert (melody.duration > 0).all()
        assert (np.diff(melody.onset) > 0).all()
