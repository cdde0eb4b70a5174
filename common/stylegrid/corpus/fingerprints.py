"""A piece's fingerprint: hashes of its runs of intervals, which no transposition or tempo changes.

Saved models hold fingerprints, so what a piece gives must not change.
"""

import struct
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints
from stylegrid.music.analysis.melody_selection import is_drums
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import Sheet

type Runs = NDArray[np.uint32]
type Rhythms = NDArray[np.uint8]

# A scale or an ostinato has so few different runs that sharing them proves nothing. With fewer than
# the first number, the rhythm must recur too. With fewer than the second, or if it is mostly
# repetition as well, two melodies must be the same throughout.
TELLING_RUNS, _FEWEST_RUNS = 16, 4

_MELODY_RUN, _TEXTURE_RUN = 8, 7
_TOGETHER_IN_SECONDS, _TOGETHER_IN_PULSES = 0.035, 0.01
_LOOSE_CHORDS = 0.2
_WEIGHTS = np.full(_MELODY_RUN, 0x9E3779B97F4A7C15, np.uint64).cumprod()
_HEADER = struct.Struct("<16s?I")


class Fingerprint(NamedTuple):
    """Each set of runs is sorted and distinct.

    Attributes:
        whole: The same for melodies with the same intervals and the same rhythm, at any speed.
        melody: The melody's runs of eight intervals.
        rhythms: For each of those, a bit for each rhythm that it comes in.
        texture: The runs of seven intervals through all the notes, with each chord read upwards.
            It is empty if the melody is all there is.
        is_played: Whether the notes of its chords are not quite together, as in a performance.
    """

    whole: bytes
    melody: Runs
    rhythms: Rhythms
    texture: Runs
    is_played: bool

    @classmethod
    def of_whole(cls, whole: bytes) -> Fingerprint:
        """All that models before format 3 hold."""
        return cls.from_bytes(_HEADER.pack(whole, False, 0))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(self.whole, self.is_played, len(self.melody))
        runs = np.concatenate([self.melody, self.texture]).astype("<u4")
        return header + self.rhythms.tobytes() + runs.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Fingerprint:
        whole, is_played, size = _HEADER.unpack_from(stored)
        rhythms = np.frombuffer(stored, np.uint8, size, _HEADER.size)
        runs = np.frombuffer(stored[_HEADER.size + size :], "<u4")
        return cls(whole, runs[:size], rhythms, runs[size:], is_played)


def fingerprint_of(piece: Piece) -> Fingerprint:
    """One that was read has its own, from all of its file's notes whichever of them it kept."""
    if piece.fingerprint:
        return Fingerprint.from_bytes(piece.fingerprint)
    melody, notes = piece.melody, piece.columns
    return make_fingerprint(
        melody.onset, melody.pitch, notes["onset"], notes["pitch"], notes.get("onset_seconds")
    )


def with_fingerprint(piece: Piece, sheet: Sheet) -> Piece:
    parts = [part for part in sheet.parts if not is_drums(part)] or sheet.parts
    seconds = [part.seconds[0] for part in parts if part.seconds is not None]
    melody = piece.melody
    made = make_fingerprint(
        melody.onset,
        melody.pitch,
        np.concatenate([part.start for part in parts]),
        np.concatenate([part.pitch for part in parts]),
        np.concatenate(seconds) if seconds else None,
    )
    return replace(piece, fingerprint=made.to_bytes())


def make_fingerprint(
    melody_onset: Ints, melody_pitch: Ints, onset: Floats, pitch: Ints, seconds: Floats | None
) -> Fingerprint:
    """From the melody and all the pitched notes, in any order. Only MIDI has onsets in seconds."""
    texture, is_played = np.empty(0, np.uint32), False
    if len(pitch) > len(melody_pitch):
        texture, is_played = (
            _texture(onset, pitch, _TOGETHER_IN_PULSES)
            if seconds is None
            else _texture(seconds, pitch, _TOGETHER_IN_SECONDS)
        )
    whole = _whole(melody_onset, melody_pitch)
    return Fingerprint(whole, *_melody(melody_onset, melody_pitch), texture, is_played)


def _whole(onset: Ints, pitch: Ints) -> bytes:
    waits = np.diff(onset)
    waits //= max(np.gcd.reduce(waits), 1)
    return blake2b(np.diff(pitch).tobytes() + waits.tobytes(), digest_size=16).digest()


def _melody(onset: Ints, pitch: Ints) -> tuple[Runs, Rhythms]:
    """Repeated notes are left out: verses and editions differ in them."""
    moves = np.flatnonzero(np.append(True, np.diff(pitch)))
    runs = _hashes(_windows(np.diff(pitch[moves]), _MELODY_RUN))
    distinct, places = np.unique(runs, return_inverse=True)
    rhythms = np.zeros(len(distinct), np.uint8)
    if len(distinct) < max(_FEWEST_RUNS, min(len(runs) / 2, TELLING_RUNS)):
        return distinct[:0], rhythms[:0]
    # Without the first wait, since an excerpt may start amid a repeated note.
    waits, repeats = (_windows(np.diff(one)[1:], _MELODY_RUN - 1) for one in (onset[moves], moves))
    proportions = (waits << 16) // waits.sum(axis=1, keepdims=True)
    rhythm = _hashes(proportions + repeats * runs[:, None])
    np.bitwise_or.at(rhythms, places, 1 << (rhythm % 8).astype(np.uint8))
    return distinct, rhythms


def _texture(time: Floats, pitch: Ints, together: float) -> tuple[Runs, bool]:
    order = time.argsort()
    gaps = np.diff(time[order])
    chords = np.append(0, np.cumsum(gaps > together))
    # Two voices on one pitch are one note on a keyboard.
    upwards = np.unique(chords << 16 | pitch[order]) & 0xFFFF
    within = gaps[gaps <= together]
    is_played = np.count_nonzero(within > 1e-6) > _LOOSE_CHORDS * len(within)
    return np.unique(_hashes(_windows(np.diff(upwards), _TEXTURE_RUN))), bool(is_played)


def _windows(values: Ints, length: int) -> Ints:
    places: Ints = np.arange(len(values) - length + 1)[:, None] + np.arange(length)
    return values[places]


def _hashes(rows: Ints) -> Runs:
    """Evenly spread, so that a set's smallest hashes are a fair sample of it."""
    mixed = rows.astype(np.uint64) @ _WEIGHTS[: rows.shape[1]]
    hashes: Runs = ((mixed ^ mixed >> 31) * _WEIGHTS[0] >> 32).astype(np.uint32)
    return hashes
