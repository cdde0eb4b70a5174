import multiprocessing

import pytest

from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats import mei, read_sheets
from tests.music.files import notes_of, read
from tests.music.scores import EXPECTED, MEI, mei_measure, mei_note, mei_of


@pytest.mark.parametrize("name", ["mei", "musicxml"])
def test_the_tune_of_the_other_formats(name):
    melody, facts = read(MEI, name)
    assert (notes_of(melody), facts["key"], facts["meter"]) == (EXPECTED, "G major", "3/4")
    assert facts["track_name"] == "Flute"


C, D, F = (mei_note(name, 4) for name in ("c4", "d4", "f4"))
SHARP = mei_note("c4", 4, 'accid="s"')
OCTAVE = '<octave staff="1" dis="8" dis.place="above" startid="#g" tstamp2="0m+2"/>'
SECTIONS = (
    f'<section xml:id="a">{mei_measure(C)}</section><section xml:id="b">{mei_measure(D)}</section>'
)


@pytest.mark.parametrize(
    ("music", "pitches"),
    [
        (mei_measure(F + SHARP + C) + mei_measure(mei_note("c4", 4, 'dots=""')), [66, 61, 61, 60]),
        (mei_measure(mei_note("f4", 4, 'accid.ges="s"') * 2 + F), [66, 66, 65]),
        (mei_measure(mei_note("c4", 4, 'accid.ges="s"') + F + F), [61, 66, 66]),
        (
            '<scoreDef><keySig><keyAccid pname="d" accid="f"/></keySig></scoreDef>'
            + mei_measure(D + F),
            [61, 65],
        ),
        (
            mei_measure(
                f"<choice><sic>{C}</sic><corr>{D}</corr></choice><del>{C}</del>"
                f"<app><rdg>{C}</rdg><lem>{F}</lem></app>"
            ),
            [62, 66],
        ),
        (
            mei_measure(
                mei_note("c5", 4, 'xml:id="a"') + '<note pname="d" dur="4"/><note sameas="#a"/>'
            ),
            [72, 74, 72],
        ),
        (
            mei_measure(mei_note("d4", 8, 'xml:id="g" grace="acc"') + C + D + C, signs=OCTAVE),
            [72, 74, 60],
        ),
        (
            '<scoreDef><staffGrp><staffDef n="1" trans.semi="-2"/></staffGrp></scoreDef>'
            + mei_measure(D),
            [60],
        ),
        (
            mei_measure(f"<app><lem>{C}</lem><rdg>{D}</rdg></app>" + D * 2, 'xml:id="m"')
            + mei_measure("<mRpt/>")
            + '<measure copyof="#m"/>',
            [60, 62, 62] * 3,
        ),
        (f'<expansion xml:id="x" plist="#b #a #b"/>{SECTIONS}', [62, 60, 62]),
        (
            mei_measure(C, signs='<dir tstamp="1">Fine</dir>')
            + mei_measure(D, signs='<repeatMark tstamp="1" func="daCapo"/>'),
            [60, 62, 60],
        ),
    ],
    ids=[
        "implied accidentals",
        "stated accidentals",
        "a stray stated accidental",
        "unusual signature",
        "editorial choices",
        "implied octave",
        "octave line",
        "transposition",
        "copies",
        "expansion",
        "jump",
    ],
)
def test_what_is_played(music, pitches):
    assert read(mei_of(music), "mei").melody.pitch.tolist() == pitches


def test_time_that_verovio_does_not_count():
    dotted = '<note pname="c" oct="4" dur="2"><dot/></note>'
    tie = '<tie staff="1" tstamp="1" tstamp2="1m+1"/>'
    music = mei_measure(dotted, signs=tie) + "".join(map(mei_measure, (dotted, "<mSpace/>", D)))
    assert notes_of(read(mei_of(music), "mei").melody) == [(0, 72, 60), (108, 12, 62)]


def test_a_header_alone_says_why():
    with pytest.raises(InputError, match="no <score>"):
        read(b"<mei><meiHead/></mei>", "mei")


@pytest.mark.parametrize("fault", ["os.abort()", "while True: pass"], ids=["crash", "hang"])
def test_a_file_that_stops_verovio_costs_only_that_file(fault, tmp_path, monkeypatch):
    # The real engine, with a toolkit that fails on one file.
    (tmp_path / "engine.py").write_text(
        "import os, runpy, verovio\n"
        "load = verovio.toolkit.loadData\n"
        "def failing(toolkit, text):\n"
        f"    if 'Oboe' in text:\n        {fault}\n"
        "    return load(toolkit, text)\n"
        "verovio.toolkit.loadData = failing\n"
        f"runpy.run_path({str(mei._ENGINE)!r}, run_name='__main__')\n"
    )
    monkeypatch.setattr(mei, "_ENGINE", tmp_path / "engine.py")
    monkeypatch.setattr(limits, "VEROVIO_SECONDS", 1)
    (tmp_path / "bad.mei").write_bytes(MEI.replace(b"Flute", f"Oboe {fault}".encode()))
    (tmp_path / "good.mei").write_bytes(MEI)
    corpus = read_files([tmp_path])
    assert [notes_of(piece.melody) for piece in corpus.pieces] == [EXPECTED]
    assert "verovio" in corpus.skipped[0]["skipped"]


def test_mei_is_read_in_a_spawned_daemon():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        (sheet,) = pool.apply(read_sheets, (MEI, "mei"))
    assert len(sheet.parts[0]) == len(EXPECTED) + 1


def test_the_sample_collection_is_read_without_doubts(shared):
    files = sorted((shared / "corpora/formats/mei").glob("*.mei"))
    sheets = {path.name: read_sheets(path.read_bytes(), "mei")[0] for path in files}
    assert len(sheets) == 18
    assert all(one.title and one.header["composer"] and not one.remarks for one in sheets.values())
    chorale = sheets["Bach-JS_Herzliebster_Jesu_BWV244-46.mei"].parts
    assert (len(chorale), chorale[0].pitch[:5].tolist()) == (4, [71, 71, 71, 70, 66])
