"""The columns of a piece's notes. `Piece` explains them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.music.sheet import rounded

type NoteColumns = Mapping[str, NDArray[Any]]

COLUMNS = {
    "part": "<i2",
    "onset": "<f8",
    "duration": "<f8",
    "pitch": "i1",
    "tonic": "i1",
    "minor": "?",
    "spelling": "i1",
    "velocity": "i1",
    "onset_seconds": "<f8",
    "duration_seconds": "<f8",
    "in_melody": "<i4",
    "line": "<i2",
    "in_line": "<i4",
    "in_bass": "<i4",
    "in_chord": "<i4",
}
"""The type of each column that a piece may have. Stored pieces hold these names for good."""

PERFORMED = ("velocity", "onset_seconds", "duration_seconds")


def typed(columns: NoteColumns) -> dict[str, NDArray[Any]]:
    """Columns as a Piece has them: in their own types, and in order of rounded onset."""
    order = np.argsort(rounded(columns["onset"]), kind="stable")
    return {name: columns[name][order].astype(COLUMNS[name]) for name in COLUMNS if name in columns}


def voice_views(columns: NoteColumns) -> tuple[str, ...]:
    """The columns with the lengths of the notes in its voices."""
    return ("in_line", "in_bass", "in_chord") if "line" in columns else ("in_melody",)


def end_of(columns: NoteColumns) -> int:
    """The pulse at which the last note ends."""
    longest = np.max([columns[view] for view in voice_views(columns)], axis=0)
    return int((rounded(columns["onset"]) + longest).max())
