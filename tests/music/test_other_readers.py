"""Our notes beside those of music21, verovio and abc2midi. EVERY_FILE=1 takes more than a sample.

Where they differ, the specification decides, and that kind is taken out of the comparison here.
"""

import base64
import io
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import mido
import pytest

from stylegrid.music.formats import format_of, kern, musicxml, read_sheets
from tests.music.files import read

music21 = pytest.importorskip("music21")
BUNDLED = Path(music21.__file__).parent / "corpus"


def sample(items, step):
    return items[:: 1 if os.environ.get("EVERY_FILE") else step]


def from_the_first(notes):
    first = min(notes, default=[0])[0]
    return {(round(12 * (quarters - first)), int(pitch)) for quarters, pitch in notes}


def ours(sheet):
    parts = sheet.parts
    return from_the_first([n for p in parts for n in zip(p.start / 12, p.pitch, strict=True)])


def of_midi(data):
    file, notes = mido.MidiFile(file=io.BytesIO(data), clip=True), []
    for track in file.tracks:
        now = 0
        for message in track:
            now += message.time
            if message.type == "note_on" and message.velocity:
                notes.append((now / file.ticks_per_beat, message.note))
    return from_the_first(notes)


def of_music21(path):
    score = music21.converter.parse(path, forceSource=True).toSoundingPitch()
    return from_the_first(
        [
            (float(event.offset), note.pitch.midi)
            for part in score.parts
            for event in part.flatten().getElementsByClass(["Note", "Chord"])
            if event.quarterLength and "Harmony" not in event.classes
            for note in (event.notes if event.isChord else [event])
            if not note.tie or note.tie.type not in ("stop", "continue")
        ]
    )


def of_verovio(path):
    toolkit = pytest.importorskip("verovio").toolkit()
    toolkit.setOptions({"breaks": "none", "expandNever": True})
    # It plays grace notes, arpeggios and ornaments, which take no time in the score.
    lines = path.read_text(encoding="latin-1").splitlines()
    data = [re.sub("[:TtMmWwS$O]", "", line) if line[0] not in "!*=" else line for line in lines]
    toolkit.loadData("\n".join(one for one in data if "q" not in one.lower() or one[0] in "!*"))
    return of_midi(base64.b64decode(toolkit.renderToMIDI()))


@pytest.fixture
def as_printed(monkeypatch):
    """The others do not unfold repeats."""
    monkeypatch.setattr(kern.Reader, "_playing_order", lambda _, bars: [*range(len(bars))])
    monkeypatch.setattr(musicxml, "playing_order", lambda bars: [*range(len(bars))])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("corpus", "other", "step", "least"),
    [
        ("masses", of_music21, 48, 0.999),
        ("piano", of_verovio, 3, 0.99),
        ("scores", of_music21, 19, 0.95),
    ],
)
def test_scores_agree(shared, as_printed, corpus, other, step, least):
    files = sorted(
        one for one in (shared / "corpora" / corpus).rglob("*.*") if format_of(one).name != "MIDI"
    )
    shares = {}
    for path in sample(files, step):
        found, expected = ours(read_sheets(path.read_bytes(), format_of(path).name)[0]), other(path)
        shares[path.name] = len(found & expected) / len(found | expected)
    print(corpus, len(shares), {name: share for name, share in shares.items() if share < 1})
    # After a measure that one part leaves short, music21 lets the parts drift apart.
    drifting = ("barnby-to-england", "guest-marion", "paradis-da-eben")
    assert min(share for name, share in shares.items() if not name.startswith(drifting)) >= least


@pytest.mark.skipif(not shutil.which("abc2midi") and not os.environ.get("CI"), reason="no abc2midi")
def test_abc_agrees_with_abc2midi(tmp_path):
    tunes = [
        tune
        for book in sorted(BUNDLED.rglob("*.abc"))
        for tune in re.split(rb"(?m)^(?=X:)", book.read_bytes())[1:]
    ]
    agreed = Counter()
    for tune in sample(tunes, 40):
        # It swings hornpipes and broken rhythms, plays ornaments, and follows no D.C. or D.S.
        tune = re.sub(rb'(?m)^[Rw]:.*\n|\{[^}]*\}|"[^"\n]*"|![^!|\n]*!', b"", tune)
        tune = re.sub(
            rb"(?m)^(?![A-Za-z]:|%).*", lambda m: re.sub(rb"[~H-WY](?!:[^|:])", b"", m[0]), tune
        )
        tune = re.sub(rb"(?m)^K:", b"%%MIDI ratio 3 1\n%%MIDI chordattack 0\nK:", tune, count=1)
        (tmp_path / "a.abc").write_bytes(tune)
        (tmp_path / "a.mid").write_bytes(b"")
        subprocess.run(
            ["abc2midi", "a.abc", "-o", "a.mid"], cwd=tmp_path, capture_output=True, check=False
        )
        played = (tmp_path / "a.mid").read_bytes()
        if b"K:" in tune and played and not (sheet := read_sheets(tune, "abc")[0]).problem:
            found, expected = ours(sheet), of_midi(played)
            pitches = [[pitch for _, pitch in sorted(notes)] for notes in (found, expected)]
            kind = (
                "times"
                if pitches[0] == pitches[1]
                else "pitches"
                if len(found) == len(expected)
                else "repeats"
            )
            agreed["same" if found == expected else kind] += 1
    print(agreed)
    assert agreed["same"] > 0.95 * agreed.total() > 250


def test_the_melody_of_a_quartet_is_the_first_violin():
    files = [*BUNDLED.glob("haydn/*/*.mxl"), *BUNDLED.glob("mozart/k[148]*/*.mxl")]
    for path in sample(sorted(files), 3):
        assert read(path.read_bytes(), "musicxml").facts["track"] == 0, path
