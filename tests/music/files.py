"""MIDI files built byte by byte, since mido will not write odd ones."""

import struct
from collections import namedtuple

from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece

Reading = namedtuple("Reading", "melody facts")

END = b"\x00\xff\x2f\x00"
TICKS_PER_PULSE = 40

# Eight bars in G major, as (onset, duration, pitch) in pulses.
_PITCHES = [67, 69, 71, 67, 72, 71, 69, 74, 76, 74, 72, 71, 69, 66, 62, 66]
_PITCHES += [67, 71, 74, 79, 78, 76, 74, 71, 72, 69, 66, 69]
TUNE = [(12 * beat, 12, pitch) for beat, pitch in enumerate(_PITCHES)] + [(336, 48, 67)]


def number(value):
    groups = [value >> shift & 127 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:0:-1]] + groups[:1])


def meta(kind, data):
    return bytes([0xFF, kind]) + number(len(data)) + data


def name(text):
    return 0, meta(0x03, text.encode())


def meter(pulse, numerator, denominator):
    return pulse, meta(0x58, bytes([numerator, denominator.bit_length() - 1, 24, 8]))


def key(pulse, sharps, minor=False):
    return pulse, meta(0x59, struct.pack("bB", sharps, minor))


def played(notes, channel=0):
    """Events, as (pulse, bytes), from (onset, duration, pitch)."""
    offs = [(on + length, bytes([0x80 | channel, pitch, 0])) for on, length, pitch in notes]
    return offs + [(on, bytes([0x90 | channel, pitch, 80])) for on, _, pitch in notes]


def body(events):
    pieces, now = [], 0
    for pulse, event in sorted(events, key=lambda event: event[0]):
        tick = round(pulse * TICKS_PER_PULSE)
        pieces.append(number(tick - now) + event)
        now = tick
    return b"".join(pieces)


def chunk(content, length=None):
    return b"MTrk" + struct.pack(">I", len(content) if length is None else length) + content


def header(tracks, layout=1, division=480):
    return b"MThd" + struct.pack(">IHHH", 6, layout, tracks, division)


def midi(*tracks, **fields):
    return header(len(tracks), **fields) + b"".join(chunk(body(one) + END) for one in tracks)


def read(data, file_format="midi", **options):
    (sheet,) = read_sheets(data, file_format)
    piece = make_piece(sheet, ReadOptions(**options))
    return Reading(piece.melody, piece.info)


def notes_of(melody):
    return list(
        zip(melody.onset.tolist(), melody.duration.tolist(), melody.pitch.tolist(), strict=True)
    )
