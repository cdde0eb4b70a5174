"""Small scores for tests."""

import io
import re
import zipfile

from tests.music.files import read


def note(pitch, duration, extra=""):
    sound = (
        f"<pitch><step>{pitch[0]}</step><alter>{pitch.count('#')}</alter><octave>{pitch[-1]}</octave></pitch>"
        if pitch
        else "<rest/>"
    )
    return f"<note>{sound}<duration>{duration}</duration>{extra}</note>"


def score(*parts, attributes=""):
    """MusicXML in 3/4 with one sharp, at 6 divisions to the quarter."""
    opening = (
        "<attributes><divisions>6</divisions><key><fifths>1</fifths><mode>major</mode></key>"
        f"<time><beats>3</beats><beat-type>4</beat-type></time>{attributes}</attributes>"
    )
    listed = written = ""
    for index, (first, *rest) in enumerate(parts):
        listed += f'<score-part id="P{index}"><part-name>Part</part-name></score-part>'
        measures = [
            f'<measure number="{n}">{m}</measure>' for n, m in enumerate([opening + first, *rest])
        ]
        written += f'<part id="P{index}">{"".join(measures)}</part>'
    return f"<score-partwise><part-list>{listed}</part-list>{written}</score-partwise>".encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def abc(music, fields="M:3/4\nL:1/4\nK:C", **options):
    return read(f"X:1\n{fields}\n{music}\n".encode(), "abc", **options)


def kern(tokens):
    return read("\n".join(["**kern", *tokens.split(), "*-"]).encode(), "kern", keys="file")


def chord(pitch, value, extra="", more=""):
    """MuseScore's, with `extra` in its note."""
    length = f"<dots>{value.count('.')}</dots><durationType>{value.strip('.')}</durationType>"
    return f"<Chord>{length}<Note>{extra}<pitch>{pitch}</pitch></Note>{more}</Chord>"


def musescore_of(*measures):
    tags = {"composer": "Ann", "movementTitle": "Tune", "workTitle": "Suite"}
    header = "".join(f'<metaTag name="{name}">{text}</metaTag>' for name, text in tags.items())
    part = "<Part><Staff/><Instrument><longName>Flute</longName></Instrument></Part>"
    music = "".join(f"<Measure><voice>{measure}</voice></Measure>" for measure in measures)
    content = f"<Score>{header}{part}<Staff>{music}</Staff></Score>"
    return f'<museScore version="3.02">{content}</museScore>'.encode()


def mei_note(name, value, extra=""):
    return f'<note pname="{name[0]}" oct="{name[1]}" dur="{value}" {extra}/>'


def mei_measure(notes, attributes="", signs=""):
    return (
        f'<measure {attributes}><staff n="1"><layer n="1">{notes}</layer></staff>{signs}</measure>'
    )


def mei_of(music):
    """In 3/4 with one sharp."""
    titles = (
        '<title level="a">Tune<titlePart>for flute</titlePart></title>'
        '<title level="m">Suite</title>'
    )
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead><fileDesc>'
        f"<titleStmt>{titles}<composer><persName>Ann</persName></composer></titleStmt></fileDesc>"
        '</meiHead><music><body><mdiv><score><scoreDef meter.count="3" meter.unit="4" keysig="1s" '
        'key.mode="major"><staffGrp><staffDef n="1" lines="5"><label>Flute</label></staffDef>'
        f"</staffGrp></scoreDef><section>{music}</section></score></mdiv></body></music></mei>"
    ).encode()


# One tune in every format: a pickup, a triplet, a tie, a grace note, a chord and two endings.
FIRST_PASS = [(36, 4, 67), (40, 4, 69), (44, 4, 71), (48, 36, 74), (84, 12, 73), (96, 12, 73)]
EXPECTED = [(24, 12, 62), *FIRST_PASS, (108, 36, 69)]
EXPECTED += [(on + 108, length, pitch) for on, length, pitch in FIRST_PASS] + [(216, 36, 67)]
TRIPLET = "<time-modification><actual-notes>3</actual-notes>"
TRIPLET += "<normal-notes>2</normal-notes></time-modification>"
XML = score(
    [
        "<harmony><root><root-step>B</root-step></root><kind>major</kind></harmony>"
        + note("D4", 6),
        '<barline location="left"><repeat direction="forward"/></barline>'
        + "".join(note(pitch, 2, TRIPLET) for pitch in ("G4", "A4", "B4"))
        + note("D5", 12, '<tie type="start"/>'),
        note("D5", 6, '<tie type="stop"/>')
        + "<note><grace/><pitch><step>E</step><octave>5</octave></pitch></note>"
        + note("C#5", 6) * 2,
        '<barline location="left"><ending number="1" type="start"/></barline>'
        + note("F#4", 18)
        + note("A4", 18).replace("<note>", "<note><chord/>")
        + '<barline><repeat direction="backward"/></barline>',
        '<barline location="left"><ending number="2" type="start"/></barline>' + note("G4", 18),
    ]
)
ABC = 'X:1\nT:Tüne\nM:3/4\nL:1/4\nK:G\n"B"D|:(3G/A/B/ d2-|d {e}^c c|1 [FA]3:|2 G3|]\n'
KERN = (
    "!!!OTL: Tune\n**kern\n*>[I,A,A1,A,A2]\n*k[f#]\n*G:\n*M3/4\n"
    "*>I\n4d\n=1!|:\n*>A\n12g\n12a\n12b\n"
    "[2dd\n=2\n4dd]\n8eeq\n4cc#\n4cc#\n=3\n*>A1\n2.f# 2.a\n=4:|!\n*>A2\n2.g\n==\n*-\n"
)
MEI = mei_of(
    mei_measure(mei_note("d4", 4), 'n="0"')
    + mei_measure(
        '<tuplet num="3" numbase="2">'
        + "".join(mei_note(name, 8) for name in ("g4", "a4", "b4"))
        + "</tuplet>"
        + mei_note("d5", 2, 'tie="i"'),
        'left="rptstart"',
    )
    + mei_measure(
        mei_note("d5", 4, 'tie="t"')
        + mei_note("e5", 8, 'grace="acc"')
        + mei_note("c5", 4, 'accid="s"')
        + mei_note("c5", 4)
    )
    + '<ending n="1">'
    + mei_measure(
        f'<chord dur="2" dots="1">{mei_note("f4", 2)}{mei_note("a4", 2)}</chord>'.replace(
            ' dur="2" /', "/"
        ),
        'right="rptend"',
    )
    + '</ending><ending n="2">'
    + mei_measure(mei_note("g4", 2, 'dots="1"'))
    + "</ending>"
)
MUSESCORE = musescore_of(
    "<KeySig><accidental>1</accidental></KeySig><TimeSig><sigN>3</sigN><sigD>4</sigD></TimeSig>"
    + chord(62, "quarter"),
    "</voice><startRepeat/><voice><Tuplet><normalNotes>2</normalNotes><actualNotes>3</actualNotes></Tuplet>"
    + "".join(chord(pitch, "eighth") for pitch in (67, 69, 71))
    + "<endTuplet/>"
    + chord(74, "half", '<Spanner type="Tie"><Tie/></Spanner>'),
    chord(74, "quarter")
    + chord(76, "eighth", more="<acciaccatura/>")
    + chord(73, "quarter")
    + "</voice><voice><location><fractions>1/2</fractions></location>"
    + chord(73, "quarter"),
    '<Spanner type="Volta"><Volta><endings>1</endings></Volta></Spanner>'
    + chord(66, "half.", more="<Note><pitch>69</pitch></Note>")
    + "</voice><endRepeat>2</endRepeat><voice>",
    '<Spanner type="Volta"><Volta><endings>2</endings></Volta></Spanner>' + chord(67, "half."),
).replace(b"<Measure>", b'<Measure len="1/4">', 1)
MUSESCORE_2 = re.sub(rb"</?(voice|Spanner|endTuplet)[^>]*>", b"", MUSESCORE).replace(
    b"3.02", b"2.06"
)
MUSESCORE_2 = (
    re.sub(b"<location>.*</location>", b"<tick>2880</tick>", MUSESCORE_2)
    .replace(b"<Tuplet>", b'<Tuplet id="1">')
    .replace(b"eighth</durationType>", b"eighth</durationType><Tuplet>1</Tuplet>")
)
