"""A piece's music as bytes, for databases and the reading cache. A change needs a migration.

Under zlib there is a mark, a line of JSON with the names of the columns, the sizes, the header,
the first second and the tables, and then the arrays and any fingerprint.
"""

import json
import struct
import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats
from stylegrid.music.columns import COLUMNS, typed
from stylegrid.music.piece import Piece
from stylegrid.music.voices import Line, durations_in

_MARK = b"\0\0\0\0"
"""Revisions 0001 and 0002 start with their number of notes, which is never 0."""


def pack_piece(piece: Piece, compressed: bool = True) -> bytes:
    sizes = len(piece.columns["pitch"]), len(piece.beats), len(piece.pedal)
    tables = {heading: row.tolist() for heading, row in piece.tables.items()}
    layout = json.dumps(
        [list(piece.columns), sizes, dict(piece.header), piece.first_second, tables]
    ).encode()
    grid = np.concatenate([piece.bar_lines, piece.beats, piece.pedal.ravel()]).astype("<f8")
    arrays = (array.tobytes() for array in (grid, *piece.columns.values()))
    packed = b"".join([_MARK, layout, b"\n", *arrays, piece.fingerprint])
    return zlib.compress(packed, int(compressed))


def unpack_piece(stored: bytes, **fields: Any) -> Piece:
    """`fields` are those that are not stored, such as its name."""
    packed = zlib.decompress(stored)
    if not packed.startswith(_MARK):
        return Piece(*_of_early_revisions(packed), **fields)
    layout, _, arrays = packed[len(_MARK) :].partition(b"\n")
    names, (notes, bars, presses), header, first_second, tables = json.loads(layout)
    grid = np.frombuffer(arrays, "<f8", 2 * bars + 1 + 3 * presses)
    columns, at = {}, grid.nbytes
    for name in names:
        columns[name] = np.frombuffer(arrays, COLUMNS[name], notes, at)
        at += columns[name].nbytes
    lines, beats, pedal = grid[: bars + 1], grid[bars + 1 : 2 * bars + 1], grid[2 * bars + 1 :]
    return Piece(
        columns,
        lines,
        beats,
        pedal.reshape(-1, 3),
        header,
        first_second=first_second,
        fingerprint=arrays[at:],
        tables={sys.intern(heading): np.array(row) for heading, row in tables.items()},
        **fields,
    )


def _of_early_revisions(packed: bytes) -> tuple[dict[str, NDArray[Any]], Floats, Floats]:
    """They hold a melody's `content`, and after it perhaps that of the voices."""
    notes, bars = struct.unpack_from("<II", packed)
    *melody, tonic, minor = np.frombuffer(packed, "<i4", 5 * notes, 8).reshape(5, notes)
    grid = np.frombuffer(packed, "<f8", 2 * bars + 1, 8 + 20 * notes)
    onset, duration, pitch = melody
    columns = {"part": np.zeros(notes)}
    if rest := packed[8 + 20 * notes + grid.nbytes :]:
        numbers = np.frombuffer(rest, "<i4").astype(np.int64)
        sizes, every = np.split(numbers[1:], numbers[:1])
        onset, duration, pitch = every.reshape(3, -1)
        line = np.arange(len(sizes) + 1).repeat([*sizes, len(onset) - sizes.sum()])
        in_chord = duration * (line == len(sizes))
        columns = {"part": line, "line": line, "in_line": duration - in_chord, "in_chord": in_chord}
        columns["in_bass"] = np.zeros(len(onset))
    in_force = (melody[0].searchsorted(onset, "right") - 1).clip(0)
    columns |= {"onset": onset, "duration": duration, "pitch": pitch}
    columns |= {"tonic": tonic[in_force], "minor": minor[in_force]}
    columns["in_melody"] = durations_in(Line(*melody), onset, pitch)
    return typed(columns), grid[: bars + 1], grid[bars + 1 :]
