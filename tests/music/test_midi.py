import contextlib
import io
import json
import struct
import tracemalloc

import mido
import numpy as np
import pytest

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats import file_bytes
from stylegrid.music.formats.midi.parser import parse
from tests.music.files import (
    END,
    TUNE,
    body,
    chunk,
    header,
    key,
    meta,
    meter,
    midi,
    name,
    notes_of,
    number,
    played,
    read,
)

CONDUCTOR = body([meter(0, 4, 4), key(0, 1)]) + END
NOTES = body(played(TUNE))
CLEAN = header(2) + chunk(CONDUCTOR) + chunk(NOTES + END)


def with_event(event):
    return header(2) + chunk(CONDUCTOR) + chunk(body([*played(TUNE), (30, event)]) + END)


def with_lengths(first=None, second=None):
    return header(2) + chunk(CONDUCTOR, first) + chunk(NOTES + END, second)


def with_running_status(between):
    events = [(pulse, bytes([event[1], event[2]])) for pulse, event in played(TUNE)]
    events += [(pulse, between) for pulse, _ in events]
    return header(2) + chunk(CONDUCTOR) + chunk(b"\x00\x90\x00\x00" + body(events) + END)


ODD = {
    "RIFF with other chunks": b"RIFF\0\0\0\0RMIDLIST\4\0\0\0INFOdata\0\0\0\0"
    + CLEAN
    + b"\0DLS junk",
    "MacBinary": bytes(128) + CLEAN + bytes(77),
    "long header": b"MThd" + struct.pack(">IHHHH", 8, 1, 2, 480, 0) + CLEAN[14:],
    "too few tracks declared": header(1) + CLEAN[14:],
    "too many tracks declared": header(9) + CLEAN[14:],
    "format 0 with two tracks": header(2, layout=0) + CLEAN[14:],
    "unknown chunk": header(2) + b"XFIH\0\0\0\x10" + chunk(b"\0\x90\x7f\x50" + END) + CLEAN[14:],
    "padding between chunks": header(2) + chunk(CONDUCTOR) + bytes(3) + chunk(NOTES + END),
    "padding inside a chunk": header(2) + chunk(CONDUCTOR + bytes(9)) + chunk(NOTES + END),
    "zero lengths": with_lengths(0, 0),
    "lengths too short": with_lengths(len(CONDUCTOR) - 5, len(NOTES) // 2),
    "lengths too long": with_lengths(len(CONDUCTOR) + 11, 10**6),
    "lengths unknown": with_lengths(2**32 - 1, 2**32 - 1),
    "length over the next track": with_lengths(len(CLEAN) - 22),
    "no end of track": header(2) + chunk(CONDUCTOR[:-4]) + chunk(NOTES),
    "cut in the last event": CLEAN[:-2],
    "two files joined": CLEAN + midi(played([(0, 500, 99)])),
    "early end of track": with_event(END[1:]),
    "unknown meta event": with_event(meta(0x60, b"abc")),
    "text that says MTrk": with_event(meta(0x01, b"MTrk\0\0\0\4MThd")),
    "long text": with_event(meta(0x03, b"x" * 300)),
    "empty tempo": with_event(meta(0x51, b"")),
    "impossible SMPTE offset": with_event(meta(0x54, b"\xff" * 5)),
    "impossible key": with_event(meta(0x59, b"\x09\x00")),
    "impossible mode": with_event(meta(0x59, b"\x00\xff")),
    "short key": with_event(meta(0x59, b"\x03")),
    "meter 0/4": with_event(meta(0x58, b"\x00\x02\x18\x08")),
    "meter over 2**200": with_event(meta(0x58, b"\x03\xc8\x18\x08")),
    "controller over 127": with_event(b"\xb0\x07\xff"),
    "program over 127": with_event(b"\xc0\xff"),
    "pitch over 127": with_event(b"\x90\xc8\x40"),
    "system exclusive with wide bytes": with_event(b"\xf0\x03\xff\x90\xf7"),
    "escape": with_event(b"\xf7\x01\xf8"),
    "clock message": with_event(b"\xf8"),
    "song position": with_event(b"\xf2\x00\x00"),
    "note-off for no note": with_event(b"\x80\x20\x00"),
    "running status after meta": with_running_status(meta(0x06, b"A")),
    "running status after sysex": with_running_status(b"\xf0\x01\xf7"),
    "velocity over 127": CLEAN.replace(b"\x90\x43\x50", b"\x90\x43\xff"),
}


@pytest.mark.parametrize("data", ODD.values(), ids=ODD)
def test_an_odd_file_gives_the_clean_melody(data):
    assert read(data, keys="file").melody.digest == read(CLEAN, keys="file").melody.digest


def test_repairs_are_told_and_a_clean_file_has_none():
    melody, facts = read(CLEAN)
    assert (notes_of(melody), facts["repairs"], facts["remarks"]) == (TUNE, [], [])
    assert read(ODD["lengths too long"]).facts["repairs"] == ["corrected the length of a track"]
    assert read(ODD["impossible key"]).facts["repairs"] == ["ignored an impossible key event"]


def test_every_shared_odd_file_gives_the_same_notes(shared):
    expected = json.loads((shared / "odd-midi/expected.json").read_text())
    files = list((shared / "odd-midi").glob("*.mid"))
    assert len(files) == 20
    for file in files:
        melody, facts = read(file.read_bytes())
        assert notes_of(melody) == list(map(tuple, expected["notes_onset_duration_pitch"])), file
        assert facts["key"] == expected["key"], file


def test_the_walk_finds_the_notes_that_mido_finds(shared):
    files = sorted((shared / "corpora/wild").glob("*/*"))[::5]
    assert files
    for file in files:
        data = file.read_bytes()
        theirs = mido.MidiFile(file=io.BytesIO(data)).tracks
        for ours, track in zip(parse(data).tracks, theirs, strict=True):
            ticks = np.cumsum([event.time for event in track])
            struck = [
                (tick, event.channel, event.note)
                for tick, event in zip(ticks, track, strict=True)
                if event.type == "note_on" and event.velocity
            ]
            assert [(note[0], note[2], note[3]) for note in ours.notes] == struck
            assert ours.end == ticks[-1]


def test_smpte_time_follows_tempo_changes():
    # 1,000 ticks a second: a quarter is 500 ticks, and from tick 1,000 on it is 250.
    faster = 1000 / 40, meta(0x51, (250_000).to_bytes(3))
    ticks = [(0, 500), (500, 500), (1000, 250), (1250, 500)]
    notes = [(on / 40, length / 40, 60) for on, length in ticks]
    melody = read(midi([faster], played(notes), division=0xE728)).melody
    assert notes_of(melody) == [(0, 12, 60), (12, 12, 60), (24, 12, 60), (36, 24, 60)]


def test_a_lost_note_off_hides_nothing():
    events = played(TUNE)
    events.remove((228 + 12, b"\x80\x4f\x00"))
    events.remove((8 * 12, b"\x80\x4a\x00"))
    melody, facts = read(midi(events))
    assert notes_of(melody) == TUNE
    assert "ended notes that are never released" in facts["repairs"]


def test_a_format_2_track_has_its_own_meter_and_key():
    other = [meter(0, 3, 4), key(0, -3), *played([(0, 36, 36), (36, 36, 43)])]
    facts = read(midi(other, [key(0, 1), *played(TUNE)], layout=2), keys="file").facts
    assert (facts["track"], facts["meter"], facts["key"]) == (1, "4/4", "G major")
    assert "format-2" in facts["remarks"][0]


XG_ON = 0, b"\xf0\x08\x43\x10\x4c\x00\x00\x7e\x00\xf7"
GS_DRUMS_ON_11 = 0, b"\xf0\x0a\x41\x10\x42\x12\x40\x1a\x15\x02\x0f\xf7"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"<html>Not found. A MIDI file starts with MThd, then a length.</html>", "not a MIDI"),
        (CLEAN[:10], "ends inside its MIDI header"),
        (CLEAN[:14], "no track"),
        (midi([name("Silence")]), "has no notes"),
        (midi(played(TUNE), division=0), "0 ticks"),
        (midi(played(TUNE, 9)), "only drums"),
        (midi([name("Drums 2"), *played(TUNE)]), "only drums"),
        (midi([XG_ON, (0, b"\xb3\x00\x7f"), *played(TUNE, 3)]), "only drums"),
        (midi([GS_DRUMS_ON_11], played(TUNE, 10)), "only drums"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_melody_says_why(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_title_or_a_bank_alone_makes_no_drums():
    events = [name("The Little Drummer Boy"), (0, b"\xb0\x00\x7f"), *played(TUNE)]
    assert notes_of(read(midi(events)).melody) == TUNE


LATE_NOTE = number(10**9) + b"\x90\x3c\x50\x10\x80\x3c\x00"


@pytest.mark.parametrize(
    ("make", "what"),
    [
        (lambda: header(1) + chunk(NOTES + LATE_NOTE + END), "20,000 bars"),
        (lambda: header(1) + chunk(LATE_NOTE + END), "20,000 bars"),
        (lambda: midi(played([(0, 10**8, 60)])), "20,000 bars"),
        (lambda: header(1) + chunk(b"\0\x90\x3c\x50" * 300_000 + END), "200,000 notes"),
        (lambda: header(1) + chunk(END) * 2000, "1,000 tracks"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_bounded_memory(make, what):
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"more than {what}"):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 50 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.mid").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(InputError, match="larger than 4 MB"):
        file_bytes(tmp_path / "huge.mid")


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.integers(1, 6)):
        at = rng.integers(len(data))
        new = rng.choice([0, 1, 0x2F, 0x51, 0x58, 0x59, 0x7F, 0x80, 0xF0, 0xFF, *rng.bytes(6)], 3)
        data[at : at + rng.integers(3)] = bytes(new[: rng.integers(4)].tolist())
    return bytes(data[: rng.integers(len(data))] if rng.random() < 0.1 else data)


@pytest.mark.filterwarnings("error")
def test_damage_gives_a_sound_melody_or_a_clean_error():
    rng = np.random.default_rng(0)
    chords = [(on, 30, pitch - drop) for on, _, pitch in TUNE[::3] for drop in (12, 15)]
    changes = [meter(0, 3, 32), meter(9, 6, 8), key(0, 1), key(99, -2, True), name("Bass")]
    seeds = [
        CLEAN,
        midi(changes, played(TUNE[:9]), played(chords, 1)),
        midi(changes + played(TUNE[:3]), division=0xE728),
    ]
    survivors = 0
    for turn in range(2000):
        with contextlib.suppress(InputError):
            melody, facts = read(damaged(rng, seeds[turn % 3]))
            survivors += 1
            json.dumps(facts, allow_nan=False)
            assert (melody.duration >= 1).all()
            assert (np.diff(melody.onset) >= melody.duration[:-1]).all()
            assert melody.bar_lines[0] == 0 <= melody.onset[0] < melody.bar_lines[1]
            assert melody.bar_lines[-2] < melody.end <= melody.bar_lines[-1]
            assert len(melody.beats) == len(melody.bar_lines) - 1
            assert (np.diff(melody.bar_lines) > 0).all()
    assert 1000 < survivors < 2000


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Mélodie", "utf-8"), ("Mélodie", "latin-1"), ("Flöte 1", "utf-8"), ("主旋律", "utf-8")],
)
def test_a_track_name_keeps_its_letters(text, encoding):
    named = midi([(0, meta(0x03, text.encode(encoding))), *played(TUNE)])
    assert read(named).facts["track_name"] == text
