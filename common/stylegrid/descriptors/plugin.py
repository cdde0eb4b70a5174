"""Descriptors from other packages: plain functions of one segment.

The example plug-in imports Segment from here, so this module keeps its name.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.descriptors.family import Descriptor, Family, Found, Measure
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import Key
from stylegrid.descriptors.units import Unit
from stylegrid.errors import InputError, describe
from stylegrid.music.columns import PERFORMED
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded
from stylegrid.plugins import Plugin

PLUGIN_GROUP = "stylegrid.descriptors"
LARGEST_VALUE = 1e12

_SHOWN = ("part", "onset", "duration", "pitch", "spelling", *PERFORMED)


@dataclass(frozen=True)
class Segment:
    """Two notes or more of the melody, in order. Each array is a copy with one value per note.

    Times are in pulses, 12 to a quarter note. `onset` counts from the melody's first bar line and
    `into_bar` from the note's own; `bar_length` and `beat` give that bar's meter. `pitch` is MIDI,
    and the key is `tonic` (0 is C) and `minor`.

    `notes` has an array by name for every note that starts in the segment: `part`, `onset`,
    `duration` and `pitch`, and where the file has it, `spelling`. Where all parts are read, those
    are the notes of all parts, a MIDI file has `velocity`, `onset_seconds` and `duration_seconds`
    too, and `pedal` has the segment's rows of seconds, controller and value.

    >>> from stylegrid import api
    >>> def loudness(segment: api.Segment) -> float:
    ...     return segment.notes["velocity"].mean()
    >>> api.features("melodies", model=loudness, parts="all")["loudness"].tolist()[:2]
    [64.0, 64.0]
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tonic: Ints
    minor: Bools
    into_bar: Floats
    bar_length: Floats
    beat: Floats
    notes: Mapping[str, NDArray[Any]]
    pedal: Floats


@dataclass(frozen=True, eq=False)
class PluginFamily(Family):
    """Nothing is known of its descriptors but their names."""

    cost: float = 40

    def words(self, key: Key) -> str:
        return str(key)

    def unit(self, key: Key) -> Unit:
        return Unit("")

    def search(self, piece: Piece, keys: Sequence[Key]) -> Iterator[Found]:
        return iter(())


def plugin_family(plugins: Mapping[str, Plugin]) -> Family:
    measures = {name: _over_segments(name, plugin.code) for name, plugin in plugins.items()}
    return PluginFamily(
        "", "", {name: Descriptor(one, "", Unit("")) for name, one in measures.items()}
    )


def _over_segments(name: str, function: Callable[[Segment], float]) -> Measure:
    def compute(segments: Segments) -> Floats:
        try:
            values = [0.0 if one is None else float(function(one)) for one in _each(segments)]
        except Exception as error:
            is_unread = isinstance(error, KeyError) and error.args[:1] in zip(PERFORMED)
            advice = "; only MIDI files have that, with --parts all" * is_unread
            raise InputError(f"descriptor {name} raised {describe(error)}{advice}") from error
        for value in values:
            if not abs(value) <= LARGEST_VALUE:
                raise InputError(f"descriptor {name} gave {value}, not a number within ±1e12")
        return np.array(values, np.float64)

    return compute


def _each(segments: Segments) -> Iterator[Segment | None]:
    """Among all parts, the melody may be resting, and then there is none."""
    melody = {field.name: getattr(segments.notes, field.name) for field in fields(Segment)[:-2]}
    for piece, rows in segments.by_piece():
        spans = segments.window.spans(piece, segments.start_bar[rows])
        bounds = rounded(piece.columns["onset"]).searchsorted(spans).T.tolist()
        # Wide, so that a plug-in's arithmetic cannot overflow.
        columns = {
            name: column.astype(np.result_type(column, np.int64))
            for name, column in piece.columns.items()
            if name in _SHOWN
        }
        for first, stop, own in zip(segments.first[rows], segments.stop[rows], bounds, strict=True):
            if stop - first < 2:
                yield None
                continue
            notes, pedal = _rows(columns, *own), piece.pedal
            if len(pedal):
                down, times = notes["onset_seconds"], pedal[:, 0]
                last = (down + notes["duration_seconds"]).max()
                pedal = pedal[(times >= down.min()) & (times <= last)]
            yield Segment(**_rows(melody, first, stop), notes=notes, pedal=pedal)


def _rows(columns: Mapping[str, NDArray[Any]], first: int, stop: int) -> dict[str, Any]:
    return {name: column[first:stop].copy() for name, column in columns.items()}
