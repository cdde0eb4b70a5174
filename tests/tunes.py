"""Generated melodies and corpora."""

import math
from dataclasses import replace

import mido
import numpy as np

from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE
from stylegrid.music.columns import typed
from stylegrid.music.piece import Piece


def melody_of(notes, bar=48, beat=12, tonic=0, minor=False):
    """A piece that is only a melody in one meter, from (onset, duration, pitch) in pulses."""
    onset, duration, pitch = np.array(notes, np.int64).T
    bars = math.ceil((onset[-1] + duration[-1]) / bar)
    columns = {"onset": onset, "duration": duration, "pitch": pitch, "in_melody": duration}
    same = {"part": 0, "tonic": tonic, "minor": minor}
    columns |= {name: np.broadcast_to(value, len(onset)) for name, value in same.items()}
    return Piece(typed(columns), np.arange(bars + 1) * float(bar), np.full(bars, float(beat)))


def named(name, style, group, piece, source=None):
    return replace(piece, name=name, style=style, group=group, source=source)


def labelled(pieces, styles, sources=None):
    """Pieces that are named by their numbers, each in a group of its own."""
    rows = zip(pieces, styles, sources or [None] * len(styles), strict=True)
    return [named(f"{n:03}", row[1], f"{n:03}", row[0], row[2]) for n, row in enumerate(rows)]


def described(pieces, model, window=WHOLE):
    """The values of a model's descriptors, with a row for each segment."""
    return resolve_descriptor_set(model).describe(cut(Notes(pieces), window)).dense


def kern_score(rng, style, voices=3, bars=12):
    """Voices that walk at random. In style 1, the lowest often falls a fifth and rises a step."""
    names = ["c", "c#", "d", "e-", "e", "f", "f#", "g", "a-", "a", "b-", "b"]
    pitches = 48 + 10 * np.arange(voices) + rng.integers(-2, 3, (4 * bars, voices))
    for at in range(0, 4 * bars - 3, 6) if style else ():
        pitches[at + 1 : at + 3, 0] = pitches[at, 0] - np.array([7, 5])

    def token(pitch):
        letter, octave = names[pitch % 12], pitch // 12 - 5
        return "4" + (letter[0] * (octave + 1) or letter[0].upper() * -octave) + letter[1:]

    rows = [["**kern"] * voices, ["*M4/4"] * voices]
    for beat, chord in enumerate(pitches.tolist()):
        rows += [[f"={beat // 4 + 1}"] * voices] * (beat % 4 == 0) + [list(map(token, chord))]
    return "\n".join(map("\t".join, [*rows, ["*-"] * voices]))


def write_scores(folder, files=6, seed=0):
    """A corpus of three or four voices, whose styles differ only in the lowest."""
    rng = np.random.default_rng(seed)
    for number in range(2 * files):
        path = folder / ("plain", "falling")[number % 2] / f"{number:02}.krn"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(kern_score(rng, number % 2, 3 + number // 2 % 2, 24))
    return folder


def random_notes(rng, bars, style=0):
    """A random walk in 4/4. The higher `style` is, the higher and wider it moves."""
    notes, onset, pitch = [], int(rng.choice([0, 0, 36])), 60 + 3 * style
    while onset < bars * 48:
        duration = int(rng.choice([3, 6, 6, 12, 12, 18, 24 + 6 * style]))
        notes.append((onset, duration, pitch))
        onset += duration + int(rng.choice([0, 0, 0, 0, 3, 6, 24]))
        pitch = int(np.clip(pitch + rng.integers(-3 - style, 4 + style), 48, 90))
    return notes


def write_midi(path, notes):
    """One track in C major and 4/4, from (onset, duration, pitch) in pulses."""
    track, now = mido.MidiTrack([mido.MetaMessage("key_signature", key="C")]), 0
    for onset, duration, pitch in notes:
        track.append(mido.Message("note_on", note=pitch, time=(onset - now) * 40))
        track.append(mido.Message("note_off", note=pitch, time=duration * 40))
        now = onset + duration
    path.parent.mkdir(parents=True, exist_ok=True)
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save(path)


def write_corpus(folder, styles=("calm", "wild"), files=6, bars=24, seed=0):
    """A corpus folder with `files` melodies a style, of `bars` / 2 to `bars` bars."""
    rng = np.random.default_rng(seed)
    for index, style in enumerate(styles):
        for number in range(files):
            length = rng.integers(bars // 2, bars + 1)
            write_midi(folder / style / f"{number:02}.mid", random_notes(rng, length, index))
    return folder
