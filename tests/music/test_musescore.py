import csv
from collections import Counter
from fractions import Fraction

import pytest

from stylegrid.errors import InputError
from stylegrid.music.formats import format_of, musescore, read_sheets
from tests.music.files import notes_of, read
from tests.music.scores import EXPECTED, MUSESCORE, MUSESCORE_2, chord, musescore_of, zipped

WHOLE = chord(60, "whole")


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (MUSESCORE, "musescore"),
        (MUSESCORE_2, "musescore"),
        (zipped({"Excerpts/a/a.mscx": musescore_of(WHOLE), "b.mscx": MUSESCORE}), "musescore"),
        (MUSESCORE, "musicxml"),
    ],
    ids=["3", "2", "zipped with a part", "under the suffix of MusicXML"],
)
def test_the_tune_of_the_other_formats(data, name):
    melody, facts = read(data, name)
    assert (notes_of(melody), facts["key"], facts["meter"]) == (EXPECTED, "G major", "3/4")


def span(kind, content, measures, fractions="0/1"):
    end = f"<location><measures>{measures}</measures><fractions>{fractions}</fractions></location>"
    return f'<Spanner type="{kind}"><{kind}>{content}</{kind}><next>{end}</next></Spanner>'


def marker(label):
    return f"</voice><Marker><label>{label}</label></Marker><voice>"


def jump(to, until, on="", extra=""):
    fields = f"<jumpTo>{to}</jumpTo><playUntil>{until}</playUntil><continueAt>{on}</continueAt>"
    return f"</voice><Jump>{fields}{extra}</Jump><voice>"


AGAIN = "</voice><endRepeat>2</endRepeat><voice>"
C, D, E, F = (chord(pitch, "whole") for pitch in (60, 62, 64, 65))


@pytest.mark.parametrize(
    ("measures", "pitches"),
    [
        ([C, span("Ottava", "<subtype>8vb</subtype>", 2) + D, E, F], [60, 50, 52, 65]),
        (
            [C, D, "<MeasureRepeat><subtype>2</subtype></MeasureRepeat>", "", "<RepeatMeasure/>"],
            [60, 62, 60, 62, 62],
        ),
        (
            [C, marker("a") + D + marker("b"), E + jump("a", "b", "c"), C, marker("c") + F],
            [60, 62, 64, 62, 65],
        ),
        ([C, D, chord(60, "whole", "<PartialTie/>") + AGAIN, E], [60, 62, 60, 62, 60, 64]),
        ([C + AGAIN + marker("fine"), D + jump("start", "fine")], [60, 60, 62, 60]),
        (
            [C + AGAIN, D + jump("start", "end", extra="<playRepeats>1</playRepeats>")],
            [60, 60, 62] * 2,
        ),
        (
            [
                C,
                chord(62, "whole", "<small>1</small><play>0</play>"),
                chord(64, "whole", "<head>slash</head>"),
                F,
            ],
            [60, 65],
        ),
    ],
    ids=[
        "octave line",
        "measure repeats",
        "coda",
        "partial tie",
        "fine",
        "repeats after a jump",
        "cues and slashes",
    ],
)
def test_what_is_played(measures, pitches):
    assert read(musescore_of(*measures), "musescore").melody.pitch.tolist() == pitches


def test_a_transposing_instrument_has_the_key_that_sounds():
    data = musescore_of("<KeySig><accidental>2</accidental><mode>major</mode></KeySig>" + WHOLE)
    data = data.replace(
        b"</Instrument>", b"<transposeChromatic>-2</transposeChromatic></Instrument>"
    )
    assert read(data, "musescore", keys="file").facts["key"] == "C major"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'<museScore version="1.14"><Part/></museScore>', "save it again"),
        (b"<score/>", "not MuseScore"),
        (musescore_of(WHOLE, chord(60, "longest")), "measure 2: a pitch, duration"),
        (musescore_of(WHOLE + AGAIN.replace("2", "99999")), "20,000 bars"),
        (musescore_of(WHOLE * 300, *["<RepeatMeasure/>"] * 999), "200,000 notes"),
    ],
    ids=range(5),
)
def test_a_bad_file_says_why(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data, "musescore")


def sounds(path):
    (sheet,) = read_sheets(path.read_bytes(), format_of(path).name)
    columns = [(part.start.round(2), part.end.round(2), part.pitch) for part in sheet.parts]
    return Counter(
        note for start, end, pitch in columns for note in zip(start, end, pitch, strict=True)
    )


def test_songs_give_the_notes_of_their_exports(shared):
    songs = sorted((shared / "corpora/formats/musescore").glob("lc*.msc[zx]"))
    different = [one.name for one in songs if sounds(one) != sounds(one.with_suffix(".mxl"))]
    # Its voice has a time signature of its own, whose stretch the export leaves out.
    assert (len(songs), different) == (54, ["lc6984553.mscz"])


def test_movements_give_the_notes_of_their_tables(shared, monkeypatch):
    monkeypatch.setattr(musescore, "playing_order", lambda bars: [*range(len(bars))])
    movements = sorted((shared / "corpora/formats/musescore").glob("K*.mscx"))
    assert len(movements) == 4
    for path in movements:
        (sheet,) = read_sheets(path.read_bytes(), "musescore")
        rows = csv.DictReader(
            path.with_suffix(".notes.tsv").read_text().splitlines(), delimiter="\t"
        )
        assert Counter(
            (round(start - sheet.measures[0][0], 2), pitch, spelling)
            for part in sheet.parts
            for start, pitch, spelling in zip(part.start, part.pitch, part.spelling, strict=True)
        ) == Counter(
            (
                round(float(12 * Fraction(row["quarterbeats_all_endings"])), 2),
                int(row["midi"]),
                int(row["tpc"]),
            )
            for row in rows
            if not row["gracenote"] and row["tied"] in ("", "1")
        )
        assert sheet.work.startswith("Piano Sonata")


def test_a_meter_at_the_end_of_a_measure_is_for_the_next_unless_it_is_a_courtesy():
    meter = "<TimeSig><sigN>2</sigN><sigD>4</sigD>{}</TimeSig>".format
    data = musescore_of(
        C + meter("<isCourtesy>1</isCourtesy>"), D + meter(""), chord(64, "half"), chord(65, "half")
    )
    assert read(data, "musescore").melody.onset.tolist() == [0, 48, 96, 120]
