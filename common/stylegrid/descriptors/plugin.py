"""Descriptors from other packages: plain functions of one segment.

The example plug-in imports Segment from here, so this module keeps its name.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.descriptors.paper import Descriptor
from stylegrid.descriptors.segments import Segments
from stylegrid.errors import InputError, describe

PLUGIN_GROUP = "stylegrid.descriptors"
LARGEST_VALUE = 1e12


@dataclass(frozen=True)
class Segment:
    """Two notes or more, in order. Each array is a copy with one value per note.

    Times are in pulses, 12 to a quarter note. `onset` counts from the melody's first bar line and
    `into_bar` from the note's own; `bar_length` and `beat` give that bar's meter. `pitch` is MIDI,
    and the key is `tonic` (0 is C) and `minor`.

    >>> def span(segment: Segment) -> float:
    ...     return segment.pitch.max() - segment.pitch.min()
    >>> (sheet,) = read_sheets(b"L:1/4\\nK:C\\nC2 G2", "abc")
    >>> melody = make_piece(sheet, ReadOptions()).melody
    >>> over_segments("span", span)(cut(Notes([melody]), Window(1, 1)))
    array([7.])
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tonic: Ints
    minor: Bools
    into_bar: Floats
    bar_length: Floats
    beat: Floats


def over_segments(name: str, function: Callable[[Segment], float]) -> Descriptor:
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
