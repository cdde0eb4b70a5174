"""What a trained model remembers of each style for its explanations: amounts, and a few bars."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stylegrid.arrays import Ints, Singles, as_ranges, offsets_of
from stylegrid.classifiers.classifier import Arrays, Saved
from stylegrid.descriptors.amounts import amounts
from stylegrid.descriptors.passages import Passage
from stylegrid.descriptors.table import Columns, FeatureTable
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded

_MOST_MEASURED, _MOST_QUOTED = 200, 12
"""Pieces of each style."""
_MOST_SEGMENTS = 5
"""Of each piece, so that long ones do not outweigh the rest."""
_MOST_BARS, _MOST_NOTES = 12, 300


@dataclass(frozen=True, eq=False)
class Repertoire:
    """`averages` has each style's mean amount of each column. `quoted` is JSON."""

    averages: Singles
    quoted: bytes

    @cached_property
    def quotations(self) -> list[Passage]:
        return [
            Passage(unpack_piece(b64decode(music), **fields), first, stop)
            for music, fields, first, stop in json.loads(self.quoted)
        ]

    def to_arrays(self) -> Arrays:
        return {"averages": self.averages, "quoted": np.frombuffer(self.quoted, np.uint8)}

    @classmethod
    def load(cls, saved: Saved) -> Repertoire:
        averages = saved.array("averages", np.float32, saved.styles, saved.columns.size)
        found = cls(averages, saved.array("quoted", np.uint8, None).tobytes())
        saved.check(all(0 <= a < b <= len(one.beats) for one, a, b in found.quotations), "quoted")
        return found


def make_repertoire(
    pieces: Sequence[Piece], table: FeatureTable, sizes: Ints, columns: Columns
) -> Repertoire:
    """Each piece has the next `sizes[i]` rows of the table, which is as it was described."""
    offsets, labels = offsets_of(sizes), np.array([piece.style for piece in pieces])
    averages, quoted = [], []
    for style in sorted({piece.style for piece in pieces}):
        files = np.flatnonzero(labels == style)
        some = _some(files, _MOST_MEASURED)
        rows = [_some(np.arange(*offsets[file : file + 2]), _MOST_SEGMENTS) for file in some]
        own = table.take(np.concatenate(rows))
        averages.append(amounts(own).select(columns).means())
        quoted += [_quotation(pieces[file]) for file in _some(files, _MOST_QUOTED)]
    return Repertoire(np.array(averages, np.float32), json.dumps(quoted).encode())


def _some(files: Ints, most: int) -> Ints:
    return files.take(np.unique(np.linspace(0, len(files) - 1, most).astype(np.int64)))


def _quotation(piece: Piece) -> list[object]:
    """Some bars from its middle, and no more than half of them."""
    columns, bars = piece.columns, len(piece.beats)
    count = max(min(_MOST_BARS, bars // 2, _MOST_NOTES * bars // len(columns["pitch"])), 1)
    first, onset = (bars - count) // 2, rounded(columns["onset"])
    start, stop = piece.bar_lines[[first, first + count]]
    kept = (onset < stop) & (onset + columns["duration"] > start)
    pedal = piece.pedal[:0]
    if len(piece.pedal) and kept.any():
        since, until = piece.pedal[:, 0].searchsorted(columns["onset_seconds"][kept][[0, -1]])
        pedal = piece.pedal[max(since - 1, 0) : until + 20]
    # With the first and last note of each line, patterns keep their voice and their place.
    for _, rows in [
        ("", piece.rows_of("in_melody")),
        *(piece.voice_rows() if piece.has_all_parts else ()),
    ]:
        kept[rows[:1]] = kept[rows[-1:]] = True
    part = replace(
        piece,
        columns={name: own[kept] for name, own in columns.items()},
        pedal=pedal,
        header={},
        tables={},
    )
    info = {name: piece.info.get(name) for name in ("meter", "channel", "key_source")}
    fields = {
        "name": piece.name,
        "style": piece.style,
        "info": info | {"bar_numbers": as_ranges(piece.bar_numbers)},
    }
    return [b64encode(pack_piece(part)).decode(), fields, first, first + count]
