import contextlib
import json
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from stylegrid.arrays import from_ranges
from stylegrid.errors import InputError
from stylegrid.music.formats import format_of, read_sheets
from stylegrid.music.formats.repeats import RepeatSigns, playing_order
from stylegrid.music.formats.xml import tree_of
from tests.music.files import key, meter, midi, notes_of, played, read
from tests.music.scores import ABC, EXPECTED, KERN, XML, abc, kern, note, score, zipped

music21 = pytest.importorskip("music21")


CONTAINER = '<container><rootfiles><rootfile full-path="b.xml"/></rootfiles></container>'
FORMS = {
    "MusicXML": (XML, "musicxml"),
    "UTF-16": (XML.decode().encode("utf-16"), "musicxml"),
    "mxl": (
        zipped({"META-INF/container.xml": CONTAINER, "a.xml": "<a/>", "b.xml": XML}),
        "musicxml",
    ),
    "ABC": (ABC.encode(), "abc"),
    "ABC from Windows": (ABC.replace("\n", "\r\n").encode("cp1252"), "abc"),
    "ABC with brackets": (ABC.replace("|1", "|[1").replace("|2", "|\n[2").encode(), "abc"),
    "kern": (KERN.encode(), "kern"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_score_gives_the_melody_of_its_midi_file(form):
    melody, facts = read(*form)
    assert notes_of(melody) == EXPECTED
    assert melody.digest == read(midi([meter(0, 3, 4), key(0, 1)], played(EXPECTED)))[0].digest
    assert (facts["track"], facts["channel"], facts["key_source"]) == (0, None, "file")


def order(text):
    """The playing order of measures such as "|: . 1 :| 2", as a string of their indices."""
    measures = []
    for word in text.split():
        marks = word.split("+")
        signs = RepeatSigns(plays=2 * (":|" in marks) + 3 * ("x3" in marks))
        signs.starts_repeat = "|:" in marks
        signs.ending = {int(mark) for mark in marks if mark.isdigit()}
        for mark in filter(lambda mark: hasattr(signs, mark), marks):
            setattr(signs, mark, True)
        measures.append(signs)
    return "".join(map(str, playing_order(measures)))


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        (". :| . :|", "01012323"),
        (". |: x3 .", "01212123"),
        ("|: 1 :| 2 .", "012034"),
        ("|: 2+:| 2", "0102"),
        ("|: 1+2+:| 3", "010102"),
        ("|: 1+:| 2+:| 3", "010203"),
        ("|: 1+:| .", "0102"),
        ("|: 1+:| 2 double_bar . :|", "010234545"),
        ("|: 1+:| 2 |: 1+:| 2", "01023435"),
        (":| fine . da_capo", "0012301"),
        ("|: 1+:| 2+fine da_capo", "0102302"),
        (". segno to_coda dal_segno coda :|", "0123124545"),
        (". coda da_capo coda", "012013"),
        (". da_capo . :|", "01012323"),
        ("coda fine segno", "012"),
        (". 1+3+:| 2+da_capo 4", "01020103"),
        (". starts_movement+fine da_capo starts_movement+:|", "012133"),
        ("fine starts_movement+:| da_capo", "01120"),
        ("fine names_capo", "010"),
        (". names_capo", "01"),
    ],
)
def test_playing_order(measures, expected):
    assert order(measures) == expected


def test_any_signs_give_an_order_that_ends():
    rng = np.random.default_rng(0)
    marks = ["|:", ":|", "1", "2", "3", "segno", "coda", "to_coda", "fine", "da_capo", "dal_segno"]
    marks += ["starts_movement", "names_capo"]
    for _ in range(3000):
        text = " ".join("+".join([".", *rng.choice(marks, rng.integers(3))]) for _ in range(7))
        assert 0 < len(order(text)) < 200, text


def test_da_capo_in_words():
    words = "<direction><direction-type><words>{}</words></direction-type></direction>".format
    measures = [note("G4", 18) + words("Fine"), note("A4", 18) + words("D.C. al Fine")]
    assert read(score(measures), "musicxml").melody.pitch.tolist() == [67, 69, 67]


def test_a_transposing_instrument_is_read_as_it_sounds():
    clarinet = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    melody, facts = read(score([note("G4", 18)], attributes=clarinet), "musicxml", keys="file")
    assert (melody.pitch.tolist(), facts["key"]) == ([65], "F major")


def test_a_piano_has_two_staves():
    hands = note("G4", 18, "<staff>1</staff>") + "<backup><duration>18</duration></backup>"
    hands += note("G2", 18, "<staff>2</staff>")
    data = score([hands] * 2, attributes="<staves>2</staves>")
    assert read(data, "musicxml").melody.pitch.tolist() == [67, 67]
    assert read(data, "musicxml", track=1).melody.pitch.tolist() == [43, 43]


def test_gaps_cue_notes_and_a_rest_in_a_pickup_keep_their_time():
    cue = note("C6", 6).replace("<note>", "<note><cue/>")
    tune = [
        note("D4", 6),
        note("G4", 6) + cue + "<forward><duration>6</duration></forward>",
        note("A4", 18),
    ]
    resting = ['<note><rest measure="yes"/><duration>6</duration></note>']
    assert notes_of(read(score(tune, resting), "musicxml").melody) == [
        (24, 12, 62),
        (36, 12, 67),
        (72, 36, 69),
    ]


def test_bar_lines_stay_where_the_score_has_them():
    assert abc("C|:DEF|G2:|G|ABc|").melody.bar_lines.tolist() == [0, 36, 72, 96, 132, 168, 204]
    assert abc("CDE|F|GAB|cde|").melody.bar_lines.tolist() == [0, 36, 48, 84, 120]


def test_abc_fields_and_voices():
    melody, facts = abc("CDF|[K:G]FGA|[M:2/4]FG|AB|", keys="file")
    assert (melody.pitch[[2, 3, 6]].tolist(), facts["meter"]) == ([65, 66, 66], "3/4, 2/4")
    voices = "V:1\ncde|fga|\nV:2\nC,3|F,3|\n[V:1]gfe|dcB|\n[V:2]G,3|C,3|"
    assert abc(voices).facts["notes"] == 12
    assert abc("CDE|Z2|FGA|").melody.onset[3] == 108
    assert abc("CDEFG").facts["notes"] == 5
    assert abc("DEF|GAB|", "M:3/4\nK:Ddor", keys="file").facts["key"] == "D minor"
    assert abc("CDE|FGA|\n\nSome prose.\n").facts["notes"] == 6


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("HC ~D .E|(F>)G !trill!A|", "CDE|F3/2G/A|"),
        ("C>{ag}D x|[CE]-[CE]F|[C-E-][CE]G|", "C3/2D/z|E2F|E2G|"),
        ("CDE||:FGA:|:Bcd:||efg|]", "CDE|FGA|FGA|Bcd|Bcd|efg|"),
        ("|:CDE|1,2 FGA:|3 Bcd|", "CDE|FGA|CDE|FGA|CDE|Bcd|"),
        ("CDE||FGA:|Bcd||efg|fed[|]:|", "CDE|FGA|FGA|Bcd|efg|fed|efg|fed|"),
        ("|:CDE||FGA:|", "CDE|FGA|CDE|FGA|"),
        ("CDE||1 FGA:|2 Bcd|", "CDE|FGA|CDE|Bcd|"),
        ("[K:D]FGc|[K:clef=bass]FGc|", "^FG^c|^FG^c|"),
        ("V:1 octave=-1\ncde|\nV:1\nfga|", "CDE|FGA|"),
        ("%%propagate-accidentals not\n^FFf|", "^F=F=f|"),
        ("%%propagate-accidentals octave\n^FFf|", "^F^F=f|"),
        ("%%MIDI nobarlines\n^FFf", "^F=F=f|"),
        ("^FFf|", "^F^F^f|"),
        ("C3!fine!|D3!D.C.!|", "C3|D3|C3|"),
        ('C3|!segno!D3|E3"D.S."|', "C3|D3|E3|D3|E3|"),
        ("L:1\nC3/4|D/E/4|", "C3|D2E|"),
        ("(3:2:2C2DE|^F3-|F2F|", "C4/3D2/3E|^F3-|^F2=F|"),
    ],
)
def test_abc_as_people_write_it(written, plain):
    assert notes_of(abc(written).melody) == notes_of(abc(plain).melody)


@pytest.mark.parametrize(
    ("field", "scale", "key"),
    [
        ("K:C middle=d", "CDE|FGA|Bc2", "C major"),
        ("K:D =c", "CDE|^FGA|Bc2", "D major"),
        ("K:D Phr ^f", "CD_E|^FGA|_Bc2", "D major"),
        ("K:D exp _b", "CDE|FGA|_Bc2", "D minor"),
        ("K:B loc", "CDE|FGA|Bc2", "B minor"),
        ("K:HP", "^CDE|^FGA|B^c2", "A major"),
        ("K:Bbm", "C_D_E|F_G_A|_Bc2", "Bb minor"),
        ("K:F# Minor", "^CDE|^F^GA|B^c2", "F# minor"),
        ("K:C treble-8", "C,D,E,|F,G,A,|B,C2", "C major"),
        ('V:1 name="Clarinet in Bb" transpose=-2\nK:G', "_B,CD|EFG|A_B2", "F major"),
    ],
)
def test_abc_key_fields(field, scale, key):
    melody, facts = abc("V:1\nCDE|FGA|Bc2|", f"M:3/4\nL:1/4\n{field}", keys="file")
    assert (notes_of(melody), facts["key"]) == (notes_of(abc(scale).melody), key)


def test_abc_without_a_key_is_estimated():
    facts = abc("A^ce|d^FB|A^G^F|E^GB|A3|", "M:3/4\nL:1/4\nK:none", keys="file").facts
    assert (facts["key"], facts["key_source"]) == ("A major", "estimate")


@pytest.mark.parametrize("signature", ["2+3/8", "(2+3)/8"])
def test_abc_additive_meter(signature):
    facts = abc("C2D3|E5|", f"M:{signature}\nL:1/8\nK:C").facts
    assert (facts["meter"], facts["bars"]) == ("5/8", 2)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [("ABA", "CDDC"), ("(A.B)2A2", "CDDCDDCC"), ("Play it slowly", "CDCD"), ("AC", "CDCD")],
)
def test_abc_parts_are_played_in_their_order(parts, expected):
    melody = abc("P:A\nC3|\n[P:B]D3:|", f"M:3/4\nL:1/4\nP:{parts}\nK:C").melody
    assert notes_of(melody) == notes_of(abc("3|".join(expected) + "3|").melody)


@pytest.mark.parametrize(("mode", "key"), [("*d:dor", "D minor"), ("*g:mix", "G major")])
def test_kern_church_modes(mode, key):
    assert kern(f"*k[] {mode} *M4/4 =1 1a =2 1e").facts["key"] == key


def test_a_signature_before_the_bar_line_is_for_the_next_bar():
    after = kern("*C: *M4/4 =1 1c =2 *M3/4 *G: 2.d =3 2.g").melody
    assert kern("*C: *M4/4 =1 1c *M3/4 *G: =2 2.d =3 2.g").melody.digest == after.digest
    assert (after.bar_lines.tolist(), after.tonic.tolist()) == ([0, 48, 84, 120], [0, 7, 7])


def test_drawn_ties_hold_and_slashes_are_silent():
    tied = '<notations><tied type="{}"/></notations>'.format
    slashes = note("B4", 6, "<notehead>slash</notehead>") * 3
    measures = [
        note("G4", 18, tied("start")),
        note("G4", 18, tied("stop")),
        slashes,
        note("A4", 18),
    ]
    assert notes_of(read(score(measures), "musicxml").melody) == [(0, 72, 67), (108, 36, 69)]


def test_figured_bass_is_not_sung():
    corpus = Path(music21.__file__).parent / "corpus"
    facts = read((corpus / "corelli/opus3no1/1grave.xml").read_bytes(), "musicxml").facts
    assert facts["track_name"] == "Violino I."


def test_kern_with_two_spines_and_repeat_signs():
    rows = ["**kern\t**kern", "*M2/4\t*M2/4", "=1\t=1", "2C\t4e", ".\t4f", "=2:|!\t=2:|!", "2G\t2g"]
    data = "\n".join([*rows, "==\t==", "*-\t*-"]).encode()
    assert read(data, "kern").melody.pitch.tolist() == [64, 65, 64, 65, 67]


ENDLESS = '<barline><repeat direction="backward" times="999999999"/></barline>'


@pytest.mark.parametrize(
    ("make", "file_format", "cause"),
    [
        (lambda: b"<notes>buy milk</notes>", "musicxml", "not MusicXML"),
        (lambda: XML[:-40], "musicxml", "not MusicXML"),
        (lambda: b'<!DOCTYPE a [<!ENTITY b "c">]>' + XML * 999, "musicxml", "entities"),
        (lambda: zipped({"a.xml": XML})[:-30], "musicxml", "damaged archive"),
        (lambda: zipped({"a.txt": ""}), "musicxml", "no MusicXML"),
        (lambda: zipped({"a.xml": bytes(33_000_000)}), "musicxml", "32 MB unpacked"),
        (lambda: score([note("C4", 1) * 200_001]), "musicxml", "200,000 notes"),
        (lambda: score([note("", 10**9), note("C4", 6)]), "musicxml", "20,000 bars"),
        (lambda: score([note("C4", 18) + ENDLESS]), "musicxml", "20,000 bars"),
        (lambda: score([note("", 18)]), "musicxml", "no notes"),
        (lambda: score([note("H4", 18)]), "musicxml", "measure 0: a pitch"),
        (lambda: XML.replace(b"<beats>3", b"<beats>3000000"), "musicxml", "255 beats"),
        (lambda: b"M:3000000/4\nK:C\nC|", "abc", "255 beats"),
        (lambda: b"**kern\n*M3000000/4\n4c\n*-", "kern", "255 beats"),
        (lambda: score([note("C4", -6)]), "musicxml", "negative"),
        (lambda: b"P:((A999)999)999\nK:C\nP:A\nC|", "abc", "20,000 bars"),
        (lambda: b"K:C\nC,,,,,,,,|", "abc", "beyond the range"),
        (lambda: b"Dear diary", "abc", "not ABC"),
        (lambda: b"K:C\nC999999999|D|", "abc", "20,000 bars"),
        (lambda: b"K:C\nZ9999|Z9999|Z9999|D|", "abc", "20,000 bars"),
        (lambda: b"https://127.0.0.1/tune.krn", "kern", "not kern"),
    ],
)
def test_a_bad_score_says_why(make, file_format, cause):
    with pytest.raises(InputError, match=cause):
        read(make(), file_format)


def test_a_damaged_archive_gives_only_clean_errors():
    rng, whole, trees = np.random.default_rng(0), FORMS["mxl"][0], 0
    for _ in range(1500):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.integers(256)
        with contextlib.suppress(InputError):
            trees += len(tree_of(bytes(data), "MusicXML", ("score-partwise",), [])) == 2
    assert 0 < trees < 1500


@pytest.mark.parametrize(
    ("file", "bars"),
    [("mean-to-me", 65), ("swingin-down-the-lane", 66), ("the-man-with-the-horn", 34)],
)
def test_lead_sheets_with_tangled_repeats(shared, file, bars):
    melody = read((shared / f"corpora/scores/jazz/{file}.mxl").read_bytes(), "musicxml").melody
    assert bars - 1 <= len(melody.beats) <= bars


def test_a_song_with_piano_gives_its_voice(shared):
    file = shared / "corpora/scores/classical/mayer-der-erlkonig.mxl"
    facts = read(file.read_bytes(), "musicxml").facts
    assert facts["track"] == 0
    assert "next best" in facts["choice"]


@pytest.mark.parametrize(("name", "count"), [("odd-scores", 19), ("more-odd-scores", 35)])
def test_odd_scores_give_their_right_notes(shared, name, count):
    folder = shared / name
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert len(expected) == count
    for name, right in expected.items():
        melody = read((folder / name).read_bytes(), format_of(Path(name)).name).melody
        notes = np.array(right["notes"], float)
        found = [(melody.onset - melody.onset[0]) / 12, melody.pitch, melody.duration / 12]
        assert np.allclose(np.transpose(found), notes - [notes[0, 0], 0, 0]), name
        assert melody.bars == pytest.approx(right.get("bars", melody.bars)), name


def test_ragged_kern_lines_are_read_with_a_repair():
    rows = ["**kern\t**kern", "*M2/4", "! a comment", "=1\t=1", "2C\t4e", ".\t4f", "*-\t*-"]
    melody, facts = read("\n".join(rows).encode(), "kern")
    assert (melody.pitch.tolist(), facts["meter"]) == ([64, 65], "2/4")
    assert "ragged" in facts["repairs"][0]
    with pytest.raises(InputError, match="line 6: has 3 fields"):
        read("\n".join(rows).replace(".\t4f", "4c\t4d\t4e").encode(), "kern")


def test_timewise_musicxml_gives_what_partwise_gives():
    root = ElementTree.fromstring(XML)
    timewise = ElementTree.Element("score-timewise")
    timewise.append(root.find("part-list"))
    for measure in root.iterfind("part/measure"):
        holder = ElementTree.SubElement(timewise, "measure", measure.attrib)
        ElementTree.SubElement(holder, "part", id="P0").extend(measure)
    assert notes_of(read(ElementTree.tostring(timewise), "musicxml").melody) == EXPECTED


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        (["", '<sound forward-repeat="yes"/>', "{back}/></barline>"], [60, 62, 64, 62, 64]),
        (['{back} after-jump="yes"/></barline>', '<sound dacapo="yes"/>'], [60, 60, 62] * 2),
        (["{back}/></barline>", '<sound dacapo="yes"/>'], [60, 60, 62, 60, 62]),
    ],
)
def test_musicxml_repeats(measures, expected):
    written = [
        note(step + "4", 18) + signs.format(back='<barline><repeat direction="backward"')
        for step, signs in zip("CDE", measures, strict=False)
    ]
    assert read(score(written), "musicxml").melody.pitch.tolist() == expected


def test_a_signature_without_a_mode_is_not_the_files_key():
    assert kern("*k[f#] *M4/4 =1 2g 4b 4dd =2 2f# 2g").facts["key_source"] == "signature"


def test_bars_have_their_printed_numbers():
    facts = kern("*M2/4 4c =1 2d =2:|! 2e =7 2f").facts
    assert from_ranges(facts["bar_numbers"])[-2:] == [2, 7]
    assert facts["repairs"][0].startswith("unfolded the repeats")


@pytest.mark.parametrize(
    ("part", "pitch", "name"),
    [(None, 72, "Superius"), ("top", 72, "Superius"), ("tenor", 60, "Tenor"), ("1", 60, "Tenor")],
)
def test_parts_are_chosen_by_their_names(part, pitch, name):
    rows = ["**kern\t**kern", '*I"Tenor\t*I"Superius', "2c\t2cc", "2d\t2dd", "*-\t*-"]
    voices = 'L:1/2\nV:1 name="Superius"\nV:2 name="Tenor"\nK:C\nV:1\ncd|\nV:2\nCD|'
    for form in (("\n".join(rows).encode(), "kern"), (voices.encode(), "abc")):
        melody, facts = read(*form, track=part)
        assert (melody.pitch[0], facts["track_name"]) == (pitch, name)
        with pytest.raises(InputError, match="Superius"):
            read(*form, track="Oboe")


def random_voices(rng):
    """Voices of whole 4/4 bars, as (letter, octave, sharp or rest, eighths) for each note."""
    rhythms = [[8], [4, 4], [2, 2, 4], [6, 2], [1, 1, 2, 3, 1], [3, 1, 3, 1]]
    bars = rng.integers(1, 5)
    return [
        [
            [
                (rng.choice(list("CDEFGAB")), rng.integers(3, 6), rng.integers(-1, 3 - (not at)), n)
                for at, n in enumerate(rhythms[rng.integers(len(rhythms))])
            ]
            for _ in range(bars)
        ]
        for _ in range(rng.integers(1, 5))
    ]


def as_abc(voices):
    def token(letter, octave, alter, length):
        sign = "=^z_"[alter]
        return (sign if alter == 2 else sign + letter + ["", "'", ","][octave - 4]) + str(length)

    lines = ["|".join("".join(token(*one) for one in bar) for bar in bars) for bars in voices]
    return "M:4/4\nL:1/8\nK:E\n" + "".join(f"V:{n}\n{v}|\n" for n, v in enumerate(lines, 1))


def as_kern(voices):
    rows = {}
    for spine, bars in enumerate(voices[::-1]):
        now = 0
        for letter, octave, alter, length in chain.from_iterable(bars):
            name = [letter.lower(), letter.lower() * 2, letter][octave - 4] + "n#r-"[alter]
            row = rows.setdefault(now, ["."] * len(voices))
            row[spine], now = f"8%{length}" + ("r" if alter == 2 else name), now + length
    lines = [["**kern"] * len(voices), ["*M4/4"] * len(voices)]
    for time in sorted(rows):
        lines += [["="] * len(voices)] * (time % 8 == 0) + [rows[time]]
    return "\n".join(map("\t".join, [*lines, ["*-"] * len(voices)]))


def as_musicxml(voices):
    def element(letter, octave, alter, length):
        written = note("" if alter == 2 else f"{letter}{octave}", 3 * length)
        return written.replace("<alter>0", f"<alter>{alter}")

    parts = [["".join(element(*one) for one in bar) for bar in bars] for bars in voices]
    return score(*parts).decode().replace("<beats>3", "<beats>4")


@pytest.mark.parametrize("write", [as_abc, as_kern, as_musicxml])
def test_random_scores_are_read_back(write):
    rng = np.random.default_rng(0)
    semitones = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
    for _ in range(60):
        voices = random_voices(rng)
        (sheet,) = read_sheets(write(voices).encode(), write.__name__[3:])
        for part, bars in zip(sheet.parts, voices, strict=True):
            now, expected = 0, []
            for letter, octave, alter, length in chain.from_iterable(bars):
                pitch = 12 * (octave + 1) + semitones[letter] + alter
                expected += [(now, now + 6 * length, pitch)] * int(alter != 2)
                now += 6 * length
            assert list(zip(part.start, part.end, part.pitch, strict=True)) == expected
