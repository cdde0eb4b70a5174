"""Descriptors from other packages: plain functions of one segment.

The example plug-in imports Segment from here, so this module keeps its name.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.descriptors.family import NOWHERE, Descriptor, Family, Measure, Places
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import Key
from stylegrid.errors import InputError, describe
from stylegrid.music.piece import Piece
from stylegrid.plugins import Plugin

PLUGIN_GROUP = "stylegrid.descriptors"
LARGEST_VALUE = 1e12


@dataclass(frozen=True)
class Segment:
    """Two notes or more, in order. Each array is a copy with one value per note.

    Times are in pulses, 12 to a quarter note. `onset` counts from the melody's first bar line and
    `into_bar` from the note's own; `bar_length` and `beat` give that bar's meter. `pitch` is MIDI,
    and the key is `tonic` (0 is C) and `minor`.
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tonic: Ints
    minor: Bools
    into_bar: Floats
    bar_length: Floats
    beat: Floats


@dataclass(frozen=True, eq=False)
class PluginFamily(Family):
    """Nothing is known of its descriptors but their names."""

    cost: float = 40

    def words(self, key: Key) -> str:
        return str(key)

    def unit(self, key: Key) -> str:
        return "its own unit"

    def locate(self, piece: Piece, keys: Sequence[Key]) -> Places:
        return NOWHERE


def plugin_family(plugins: Mapping[str, Plugin]) -> Family:
    measures = {name: _over_segments(name, plugin.code) for name, plugin in plugins.items()}
    return PluginFamily("", "", {name: Descriptor(one, "", "") for name, one in measures.items()})


def _over_segments(name: str, function: Callable[[Segment], float]) -> Measure:
    def compute(segments: Segments) -> Floats:
        arrays = [getattr(segments.notes, field.name) for field in fields(Segment)]
        try:
            values = [
                float(function(Segment(*(array[first:stop].copy() for array in arrays))))
                # Among all parts, the melody may be resting.
                if stop - first >= 2
                else 0.0
                for first, stop in zip(segments.first, segments.stop, strict=True)
            ]
        except Exception as error:
            raise InputError(f"descriptor {name} raised {describe(error)}") from error
        for value in values:
            if not abs(value) <= LARGEST_VALUE:
                raise InputError(f"descriptor {name} gave {value}, not a number within ±1e12")
        return np.array(values, np.float64)

    return compute
