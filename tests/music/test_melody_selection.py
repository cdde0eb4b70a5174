import csv
from dataclasses import replace

import numpy as np
import pytest

from stylegrid.errors import InputError
from stylegrid.music.analysis.melody_selection import select_melody
from stylegrid.music.formats.midi import midi_sheet
from tests.music.files import TUNE, meta, midi, name, notes_of, played, read

SCALE = np.array([pitch for pitch in range(128) if pitch % 12 in (0, 2, 4, 5, 7, 9, 11)])


def hidden(parts, rng, names=False):
    """The parts in another order, on other tracks and channels."""
    order = rng.permutation(len(parts))
    return [
        replace(parts[old], track=new, channel=new, name=parts[old].name * names)
        for new, old in enumerate(order)
    ], order


@pytest.mark.parametrize(("names", "needed"), [(True, 21), (False, 19)])
def test_marked_melodies_are_found_wherever_they_lie(shared, names, needed):
    wild, rng, right = shared / "corpora/wild", np.random.default_rng(0), 0
    for row in csv.DictReader((wild / "truth.csv").read_text().splitlines()):
        parts = midi_sheet((wild / row["file"]).read_bytes()).parts
        shuffled, order = hidden(parts, rng, names)
        found = parts[order[select_melody(shuffled).part.track]]
        right += (found.track, found.channel) == (
            int(row["melody_track"]),
            int(row["melody_channel"]),
        )
    assert right >= needed


def walk(rng, count, low, high, moves=(-2, -1, -1, 1, 1, 2)):
    """Pitches of C major that wander between two bounds."""
    allowed = SCALE[(low <= SCALE) & (high >= SCALE)]
    steps = len(allowed) // 2 + np.cumsum(rng.choice(moves, count))
    return allowed[np.abs((steps + len(allowed) - 1) % (2 * len(allowed) - 2) - len(allowed) + 1)]


def band(rng, end):
    """Backing parts of a combo or a karaoke file, none with a name or an instrument."""
    bars = range(0, end, 48)
    roots = walk(rng, len(bars), 53, 65, moves=(-4, 3, 1))
    triads = [SCALE[SCALE.searchsorted(root) + np.array([0, 2, 4, 6])].tolist() for root in roots]
    chords = list(zip(bars, triads, strict=True))
    beats = range(0, end, 12)
    return {
        "walking bass": [
            (on, 11, pitch) for on, pitch in zip(beats, walk(rng, len(beats), 31, 52), strict=True)
        ],
        "comping": [
            (bar + on, 8, pitch)
            for bar, chord in chords
            for on in rng.choice([0, 8, 18, 24, 32], 2, replace=False)
            for pitch in chord
        ],
        "arpeggio": [
            (bar + 6 * step, 6, chord[[0, 1, 2, 3, 2, 1, 2, 1][step]] + 12)
            for bar, chord in chords
            for step in range(8)
        ],
        "high strings": [(bar, 48, chord[1] + 24) for bar, chord in chords],
        "fills": [
            (bar + 24 + on, 4, pitch)
            for bar in bars[3::8]
            for on, pitch in zip([0, 4, 8, 12, 20], walk(rng, 5, 72, 88), strict=True)
        ],
    }


def song(rng, low=60):
    waits = rng.choice([6, 6, 6, 12, 12, 18, 24, 48], 100)
    pitches = walk(rng, 100, low, low + 17, moves=(-3, -2, -1, -1, -1, 0, 1, 1, 1, 2, 4))
    onsets = np.cumsum(waits) - waits
    return list(zip(onsets.tolist(), np.minimum(waits, 30).tolist(), pitches.tolist(), strict=True))


def is_found_in_a_band(tune, rng, one_track=False):
    end = tune[-1][0] + tune[-1][1]
    parts = [tune, *band(rng, end).values()]
    channels = rng.permutation(9)[: len(parts)].tolist()
    tracks = [played(notes, channel) for notes, channel in zip(parts, channels, strict=True)]
    tracks.append(played([(on, 3, 51) for on in range(0, end, 6)], 9))
    tracks = [tracks[index] for index in rng.permutation(len(tracks))]
    data = (
        midi([event for track in tracks for event in track], layout=0)
        if one_track
        else midi(*tracks)
    )
    return read(data).facts["channel"] == channels[0]


@pytest.mark.parametrize("one_track", [False, True])
@pytest.mark.parametrize("low", [50, 60, 70])
def test_a_song_is_found_in_a_band(low, one_track):
    rng = np.random.default_rng(low)
    assert all(is_found_in_a_band(song(rng, low), rng, one_track) for _ in range(4))


def test_real_jazz_heads_are_found_in_a_band(shared):
    rng = np.random.default_rng(0)
    files = sorted((shared / "corpora/paper-shaped/jazz").glob("*.mid"))
    found = [is_found_in_a_band(notes_of(read(file.read_bytes())[0]), rng) for file in files]
    assert sum(found) >= 62


@pytest.mark.parametrize("kind", [0x01, 0x05])
def test_the_words_of_a_karaoke_file_pick_the_sung_line(kind):
    rng = np.random.default_rng(0)
    sung, flute = song(rng, 52), song(rng, 67)
    words = [(0, meta(kind, b"@KMIDI KARAOKE FILE"))]
    words += [(on, meta(kind, b"la ")) for on, _, _ in sung if rng.random() < 0.9]
    assert read(midi([], played(flute, 0), played(sung, 1))).facts["channel"] == 0
    facts = read(midi(words, played(flute, 0), played(sung, 1))).facts
    assert facts["channel"] == 1
    assert facts["choice"].startswith("the lyrics")


def test_a_pianos_right_hand_beats_a_single_line_in_the_left():
    rng = np.random.default_rng(0)
    tune = song(rng, 67)
    thirds = [(on, length, int(SCALE[SCALE.searchsorted(top) - 2])) for on, length, top in tune]
    left = [(on, length, pitch - 21) for on, length, pitch in band(rng, tune[-1][0])["arpeggio"]]
    melody, facts = read(midi(played(left), played(tune + thirds)))
    assert (facts["track"], notes_of(melody)) == (1, tune)


@pytest.mark.parametrize(
    ("wanted", "other"),
    [("Mélodie", "Flute"), ("Lead Vocal", "Backing Vocals"), ("", "Countermelody"), ("VOICE", "")],
)
def test_names_settle_a_close_choice(wanted, other):
    rng = np.random.default_rng(0)
    one, two = played(song(rng)), played(song(rng), 1)
    assert read(midi([name(wanted), *one], [name(other), *two])).facts["track"] == 0
    assert read(midi([name(other), *one], [name(wanted), *two])).facts["track"] == 1


def test_confidence_falls_with_a_rival_but_not_with_a_double():
    octave = [(on, length, pitch + 12) for on, length, pitch in TUNE]
    canon = [(on + 24, length, pitch) for on, length, pitch in TUNE]
    assert read(midi(played(TUNE), played(octave, 1))).facts["confidence"] == 1
    facts = read(midi(played(TUNE), played(canon, 1))).facts
    assert 0.5 <= facts["confidence"] < 0.6
    assert "unsure" in facts["remarks"][0]


def test_a_given_track_or_channel_is_taken():
    data = midi(played(TUNE), played([(0, 48, 40)], 1), played([(0, 48, 50)], 9))
    assert notes_of(read(data, track=1).melody) == [(0, 48, 40)]
    assert notes_of(read(data, channel=9).melody) == [(0, 48, 50)]
    with pytest.raises(InputError, match=r"no notes on track 3; .* it has track 0, channel 0"):
        read(data, track=3)


@pytest.mark.parametrize("instrument", ["Harpsichord", "Clavichord", "Steel Drums", "Melodic Tom"])
def test_an_instrument_is_not_taken_for_a_role(instrument):
    rng = np.random.default_rng(0)
    one, two = played(song(rng)), played(song(rng), 1)
    named, unnamed = (read(midi([name(text), *one], two)).facts for text in (instrument, ""))
    assert (named["track"], named["confidence"]) == (unnamed["track"], unnamed["confidence"])


@pytest.mark.parametrize("kind", [0x01, 0x05], ids=["text", "lyric"])
@pytest.mark.parametrize(
    ("texts", "track"),
    [("Gmaj7 Em7 Am7b5 D7/F#", 0), ("6 6/4 #6 b7", 0), ("A- ve Ma- ri-", 1), ("さ く ら や", 1)],
)
def test_only_words_are_lyrics(kind, texts, track):
    lower = [(12 * beat + 6, 6, [55, 57, 59, 60, 62, 59][beat % 6]) for beat in range(28)]
    words = [(on, meta(kind, texts.split()[on // 12 % 4].encode())) for on, _, _ in lower]
    assert read(midi(played(TUNE), played(lower, 1), words)).facts["track"] == track
