"""Habits of real collections give the clean file's notes, or a message that names the cause."""

import pytest

from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError
from stylegrid.music.formats import read_sheets
from tests.music.files import TUNE, meter, midi, notes_of, played, read
from tests.music.scores import abc, note, score


def spines(text, **options):
    """Kern with | between lines and a comma between fields. Each spine of the first is **kern."""
    lines = text.replace(",", "\t").split("|")
    count = lines[0].count("\t") + 1
    opening = [] if text.startswith("**") else ["\t".join(["**kern"] * count)]
    return read(
        "\n".join([*opening, *lines, "\t".join(["*-"] * count)]).encode(), "kern", **options
    )


def same(one, other):
    return notes_of(one.melody) == notes_of(other.melody)


@pytest.mark.parametrize(
    "words",
    ["verse 1", "Chorus", "2nd time", "Intro", "1.", "A", "Part 1", "D.C.", "a tempo", "3rd", "v2"],
)
@pytest.mark.parametrize("tune", ["*M2/4|4c|{}|=1|4d|{}|4e|=2|{}|2f", "*,*M2/4|2C,4c|{}|.,4d|=,="])
def test_kern_prose_takes_no_time(tune, words):
    if words == "A":
        tune = tune.replace("4c|{}|=1", "4c|=1")
    found = spines(tune.replace("{}", words))
    assert same(found, spines(tune.replace("{}|", "")))
    assert any(repair.startswith("passed over") for repair in found.facts["repairs"])


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("*M2/4|*tb8|4c|.|8d|8e|=|2f|.|.|.", "*M2/4|4c|8d|8e|=|2f"),
        ("*M2/4|*tb8|c|.|d|e|=|f|.|r|.|=|g", "*M2/4|4c|8d|8e|=|4f|4r|=|8g"),
        ("**recip,**kern|*,*M2/4|4.,c|8,d|=,=|2,e", "*M2/4|4.c|8d|=|2e"),
        ("*M2/4|r;|=1|2c|=2|r|=3|4d|r|=4|2e|r;|r;", "*M2/4|2c|=|2r|=|4d|4r|=|2e"),
        ("*M2/4,*M2/4|4C,cc|4D,.|=,=|2E,2dd", "*M2/4|2cc|=|2dd"),
        ("*M2/4|4c|4de|=|2f", "*M2/4|4c|4r|=|2f"),
        ("**kern,**dynam|*M2/4,*|4c,p|=1,.|2d,.", "*M2/4|4c|=|2d"),
        ("**dynam,**kern|*,*M2/4|p,4c|.,=1|=,2d|.,=2|.,2e", "*M2/4|4c|=|2d|=|2e"),
        ("**kern,**text|M3/4,*M3/4|4c,la|=,=|2.d,*", "*M3/4|4c|=|2.d"),
        ("**kern,**text,**dynam|4c,la|4d,,p|4e,.,.,.|4f !so,.,.", "4c|4d|4e|4f"),
        ("M3/4|G:|4c|=|2.d", "*M3/4|4c|=|2.d"),
        ("1c|=|r;|==", "1c"),
        ("*M2/4|2c|=|8c|d|8e|=|r|4f|=|2g", "*M2/4|2c|=|8c|4d|8e|=|4r|4f|=|2g"),
        ("*M2/4|2c|=|8|8d|[8|8e|=|4|2f", "*M2/4|2c|=|8r|8d|8r|8e|=|2f"),
        ("*M2/4|4c@16@|8va|4d 4f#4|=|f. 12r|4e|4gTR", "*M2/4|4c|4d|=|4e|4g"),
        ("*,*|2c,4Rcc|.,4Rdd", "2c"),
        ("*,*|1C,!!loud,1c", "1c"),
        ("*>[A A B|>A|1c|>B|1d", "1c|1c|1d"),
        ("**kern,text|1c,la", "1c"),
        ("**kern|1c|*-,*|The end", "1c"),
        ("**kern|*^,!!divisi|1c,1e|*v,*v|1d", "1e|1d"),
        ("*>[AA1AA2]|*>A|1c|*>A1|1d|*>A2|1e", "1c|1d|1c|1e"),
        ("*>[Verse Coda Verse]|*>Verse|1c|*>Coda|1d", "1c|1d|1c"),
        ("*M2/4+3/8|4c|=|2..d", "*M7/8|4c|=|2..d"),
        ("*MX|4c|=|4d|=|1e", "*M1/4|4c|=|4d|=|*M4/4|1e"),
        ("*M2/4|2c|=|*clefX|2bR|=|*clefG2|2d", "*M2/4|2c|=|2r|=|2d"),
    ],
)
def test_kern_habits(written, plain):
    assert same(spines(written), spines(plain))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("**kern **kern|4c 4e", "line 1: has spaces between its fields"),
        ("*,*|4c,4e|4d  4f", "line 4: has spaces between its fields"),
        ("*M2/4|2c|=|d|e|=|2f", "line 6: a note or rest has no duration"),
        ("c|d|e", "has no duration"),
        ("**mens|sc", r"\*\*mens is not read"),
    ],
)
def test_kern_that_is_not_plain_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        spines(text)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("|:C3|[1,3 D3:|[2,4 E3:|F3|", "C3|D3|C3|E3|C3|D3|C3|E3|F3|"),
        ("|:C3|[1,3 D3:|[2 E3:|F3|", "C3|D3|C3|E3|C3|D3|F3|"),
        ("|:C3|[1 D3:|[2-3 E3:|", "C3|D3|C3|E3|C3|E3|"),
        ("|:C3|[1,3 D3:|[2 E3:|[4 F3|", "C3|D3|C3|E3|C3|D3|C3|F3|"),
        ("|:C3|[1,3 D3:|[2,4 E3:|F3!D.C.!|", "C3|D3|C3|E3|C3|D3|C3|E3|F3|C3|E3|F3|"),
        ("K:F♯m\nCFG|\nK:E flat major\nEAB|", "^C^F^G|_E_A_B|"),
        ("K:D\n% a comment\n+:octave=-1\nFGc|", "^F,G,^C|"),
        ("V:1 clef=bass middle=d\ndef|", "D,E,F,|"),
        ("V:1 clef=bass middle=d transpose=-24\ndef|", "D,E,F,|"),
        ("I:linebreak !\nC!DE!|!fermata!F!ff!G!D.S.!A|", "CDE|FGA|CDE|FGA|"),
        ("C!z z!|F!G A!|", "Cz2|FGA|"),
        ("U:S=!trill!\nU:h=!fine!\nC3h|SD3!D.S.!|", "C3|D3|C3|"),
        ('C3"[Fine]"|D3"(D.C.)"|', "C3|D3|C3|"),
        ("|:C3|[1, 3 D3:|[2.4. E3:|", "C3|D3|C3|E3|C3|D3|C3|E3|"),
        ("| :C3| 1 D3: | 2 E3[:F3:]", "C3|D3|C3|E3|F3|F3|"),
        ("C3|[U:W=!segno!]WD3||!fine!\nE3!D.S.!|", "C3|D3|E3|D3|"),
        ('C3"^Fine (last time)"|D3"^Minuet da capo"|', "C3|D3|C3|"),
        ("K:B&flat;\nBEF|\nK:G moll\nBEF|", "_B_EF|_B_EF|"),
        ("V:1 bass3 middle=f\ndef|", "D,E,F,|"),
        ("{^f_b}fFb|f3|", "^f=F_b|=f3|"),
        ('m:~n3=n{o}mn\nm:J = CDE\n~c3|"J"J|~G2z|', "cBc|CDE|G2z|"),
        ("M:2.5/4\nC5/2|D5/2|", "M:5/8\nC5/2|D5/2|"),
        ("C-2C|[CE]-3/2[CE]3/2|", "C3|E3|"),
        ("CDE|\nverse 2, a bad face\nFGA|", "CDE|FGA|"),
        ("CDE|[K:clef=perc]FFF|[K:clef=treble]GAB|", "CDE|z3|GAB|"),
    ],
)
def test_abc_habits(written, plain):
    assert same(abc(written), abc(plain))


@pytest.mark.parametrize(
    ("parts", "music", "expected"),
    [
        ("ABABA", "C3|[1 D3:|[2 E3:|[3 F3|]", "CDGCEGCF"),
        ("AAB", "C3|[1 D3:|[2 E3|]", "CDCEG"),
        ("BAA", "C3|[1 D3:|[2 E3|]", "GCDCE"),
        ("B, A, B", "C3!D.C.!|", "GCG"),
        ("ABA", "C3|[1 D3||[2 E3|]", "CDGCE"),
        ("ABA", "C3|[1 D3:|[2 E3|]", "CDCEGCDCE"),
    ],
)
def test_abc_parts_count_the_passes_of_their_endings(parts, music, expected):
    found = abc(f"P:A\n{music}\nP:B\nG3|", f"M:3/4\nL:1/4\nP:{parts}\nK:C")
    assert same(found, abc("3|".join(expected) + "3|"))


def steps(*signs):
    """The letters that are played of measures C, D, E and so on, each with these signs."""
    measures = [
        sign.replace("{}", note(step + "4", 18))
        for step, sign in zip("CDEFGAB", signs, strict=False)
    ]
    return "".join(
        "C.D.EF.G.A.B"[pitch - 60] for pitch in read(score(measures), "musicxml").melody.pitch
    )


def sound(attributes):
    return "{}" + f"<sound {attributes}/>"


BACK = '{}<barline><repeat direction="backward"/></barline>'
MIDDLE = '<barline location="middle"><repeat direction="{}"/></barline>'.format
ENDING = '<barline location="left"><ending number="{}" type="start">{}</ending></barline>'.format
CLEF = "<attributes><clef><sign>{}</sign></clef></attributes>".format
STYLE = "<attributes><measure-style>{}</measure-style></attributes>".format


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        (
            [
                '<sound segno="a"/>{}',
                '<sound segno="b"/>{}',
                sound('dalsegno="a"'),
                sound('dalsegno="b"'),
            ],
            "CDECDEFDEF",
        ),
        (
            [
                sound('tocoda="b"'),
                sound('dacapo="yes"'),
                '<sound coda="a"/>{}',
                '<sound coda="b"/>{}',
            ],
            "CDCF",
        ),
        (
            [
                sound('tocoda="a"'),
                sound('tocoda="b"'),
                sound('dacapo="yes"'),
                '<sound coda="a"/>' + sound('dacapo="yes"'),
                '<sound coda="b"/>{}',
            ],
            "CDECFCDG",
        ),
        (["{}<direction><segno/></direction>", "{}", sound('dalsegno="s"')], "CDEDE"),
        (
            [
                "{}",
                '<barline location="left"><coda/></barline>' + sound('dacapo="yes"'),
                "{}<barline><coda/></barline>",
                "{}",
            ],
            "CDCF",
        ),
        (["{}", sound('dacapo="yes" time-only="1,2"'), "{}"], "CDCDCDE"),
        (
            [
                "{}",
                STYLE('<measure-repeat type="start">1</measure-repeat>') + note("", 18),
                STYLE('<measure-repeat type="stop"/>') + "{}",
            ],
            "CCE",
        ),
        (["{}", note("D4", 18).replace("<note>", '<note time-only="2">') + BACK[2:]], "CCD"),
        (["{}", ENDING("", "1.-2.") + BACK, ENDING("", "3.") + "{}"], "CDCDCE"),
        (
            [
                "{}",
                ENDING(1, "") + BACK,
                ENDING(2, "") + note("E4", 18).replace("e>", 'e time-only="2">', 1),
            ],
            "CDCE",
        ),
        ([note("C4", 18, '<tie type="start" time-only="2"/>'), note("C4", 18) + BACK[2:]], "CCC"),
        ([sound('tocoda="a" time-only="2"'), BACK, '<sound coda="a"/>{}'], "CDCE"),
        ([sound('fine="yes" time-only="2"'), BACK], "CDC"),
        (
            [
                note("C4", 12) + MIDDLE("forward") + note("D4", 6),
                note("E4", 12) + MIDDLE("backward") + note("F4", 6),
                "{}",
            ],
            "CDEDEFE",
        ),
        ([CLEF("percussion") + note("B4", 3) * 6, CLEF("G") + "{}", "{}"], "DE"),
        (["{}", note("D4", 18).replace("<note>", '<note print-object="no">')], "CD"),
    ],
)
def test_musicxml_ways_through_a_score(signs, expected):
    assert steps(*signs) == expected


@pytest.mark.parametrize("beats", ["2.5", "2 1/2", "2½", "(2+1/2)"])
def test_a_meter_with_half_a_beat(beats):
    data = score([note("C4", 15)] * 2).replace(b"<beats>3", f"<beats>{beats}".encode())
    assert read(data, "musicxml").facts["meter"] == "5/8"


def test_a_tie_lands_on_the_other_staff_of_its_part():
    tied = note("C4", 18, '<tie type="start"/><voice>1</voice><staff>1</staff>')
    data = score([tied, note("C4", 18, "<voice>5</voice><staff>2</staff>")])
    assert [part.end.tolist() for part in read_sheets(data, "musicxml")[0].parts] == [[72]]


def test_free_meter_has_no_pickup():
    data = score(
        [note("C4", 6), note("D4", 12), note("E4", 6)], attributes="<time><senza-misura/></time>"
    )
    melody = read(data, "musicxml").melody
    assert (melody.onset.tolist(), melody.bar_lines[:3].tolist()) == ([0, 12, 36], [0, 12, 36])


TITLED = score([note("C4", 18), note("D4", 18)]).decode()
TITLED = TITLED.replace("<part-list>", "<movement-title>{}</movement-title><part-list>")
DOCTYPE = '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 3.1 Partwise//EN" "a.dtd">'
DECLARED = '<?xml version="1.0" encoding="{}"?>'.format
PREFIXED = TITLED.replace("<", "<m:").replace("<m:/", "</m:").replace(">", ' xmlns:m="urn:m">', 1)


@pytest.mark.parametrize(
    ("data", "title"),
    [
        *(
            ((DECLARED(name) + TITLED.format(title)).encode(name), title)
            for name, title in (
                ("Shift_JIS", "春"),
                ("GBK", "春"),
                ("EUC-KR", "봄"),
                ("windows-1250", "Dvořák"),
            )
        ),
        ((DOCTYPE + TITLED.format("Dvo&rcaron;&aacute;k")).encode(), "Dvořák"),
        (TITLED.format("Air").encode() + b"\x1a\0", "Air"),
        (PREFIXED.format("Air").encode(), "Air"),
        (TITLED.format("Air & Dance\x01").encode(), "Air Dance"),
    ],
    ids=range(8),
)
def test_xml_as_it_declares_itself(data, title):
    (sheet,) = read_sheets(data, "musicxml")
    assert (sheet.title, sheet.parts[0].pitch.tolist()) == (title, [60, 62])


@pytest.mark.parametrize(
    "data",
    [
        TITLED.encode() * 2,
        TITLED.format("A & B").encode()[:-50],
        TITLED.format("Fauré").encode("latin-1"),
    ],
    ids=["two scores", "cut short after a flaw", "in an encoding that it does not declare"],
)
def test_xml_that_is_not_sound_is_refused(data):
    with pytest.raises(InputError, match="is not MusicXML: line 1"):
        read(data, "musicxml")


def test_a_missing_duration_and_a_bad_meter_are_mended():
    drawn = note("C4", 0, "<type>half</type><dot/>").replace("<duration>0</duration>", "")
    time = "<time><beats>C</beats><beat-type>4</beat-type></time>"
    melody, facts = read(score([drawn, note("D4", 18)], attributes=time), "musicxml")
    assert (notes_of(melody), len(facts["repairs"])) == ([(0, 36, 60), (36, 36, 62)], 2)


def test_a_format_that_is_not_read_is_told_so(tmp_path):
    (tmp_path / "a.sib").write_bytes(b"\x0fSIBELIUS" * 500_000)
    (tmp_path / "b.dat").write_bytes(midi(played(TUNE)))
    corpus = read_files([tmp_path / "a.sib", tmp_path / "b.dat"])
    assert "is a .sib file, a format that is not read" in corpus.skipped[0]["skipped"]
    assert len(corpus.pieces) == 1


@pytest.mark.parametrize(
    ("bars", "doubt"),
    [
        ("|".join(f"={n}|4c" for n in range(1, 9)), "6 of 8 measures do not fit their meter"),
        ("=1|1c|=9|1d|=20|1e", "bar numbers count 19 bars where the notes fill 2"),
        ("4c|" + "|".join(f"={n}|2.c|=|4d" for n in range(1, 9)), ""),
        ("|".join(f"={n % 4 + 50}|1c" for n in range(12)), ""),
    ],
)
def test_a_score_that_disagrees_with_itself_gets_a_remark(bars, doubt):
    found = [one for one in spines(f"*M4/4|{bars}").facts["remarks"] if "misread" in one]
    assert [doubt in one for one in found] == [True] * bool(doubt)


# A lively line under a plain one, which only its name or role can make the melody.
DUET = "|".join(
    f"8{a},4{c}|8{b},."
    for a, b, c in zip("gaba" * 4, "abag" * 4, ["cc", "b", "cc", "g"] * 4, strict=True)
)


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        ("ALTVS", "CANTVS"),
        ("Alt.", "Cant."),
        ("Altus I", "SVPERIVS"),
        ("Contratenor 1", "Disc."),
        ("Alto primo", "Sopr."),
        ("Ct", "C"),
        ("Tenor I", "Alto"),
        ("Viola 1", "Violin"),
        ("Altus primus", "Suprema vox"),
    ],
)
def test_the_top_voice_by_any_of_its_names(lower, upper):
    assert spines(f'*I"{lower},*I"{upper}|{DUET}').facts["track_name"] == upper


@pytest.mark.parametrize("name", ["Corno 1 in A", "Clarinetto 1 in B", "Tromba 1 in C"])
def test_an_instruments_key_makes_no_singer(name):
    assert spines(f'*I"Soprano,*I"{name}|{DUET}').facts["track_name"] == "Soprano"


@pytest.mark.parametrize(
    ("roles", "track"),
    [
        ("*VRlead,*VRbacking", 1),
        ("*VRharmony,*VRlead", 0),
        ("*,*VRresponse", 1),
        ("*VRlead,*VRlead|*Hstimme,*Nstimme", 1),
        ("*VRbacking,*VRlead|4g,4g|*VRlead,*VRbacking", 1),
    ],
)
def test_the_role_that_a_file_gives_outranks_the_rest(roles, track):
    facts = spines(f'*I"Bass,*I"Melody|{roles}|{DUET}').facts
    assert (facts["track"], facts["confidence"]) == (track, 1)


@pytest.mark.parametrize(("rest", "is_doubted"), [(0, True), (24, False)])
def test_an_unpadded_pickup_gets_a_remark_and_stays(rest, is_doubted):
    notes = [
        (rest + 36 * bar + on, length, 60 + on // 6)
        for bar in range(8)
        for on, length in ((0, 12), (12, 24))
    ]
    melody, facts = read(midi([meter(0, 3, 4)], played(notes)))
    assert notes_of(melody) == notes
    assert any("pickup" in remark for remark in facts["remarks"]) == is_doubted
