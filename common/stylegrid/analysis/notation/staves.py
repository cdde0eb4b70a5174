"""Which notes go on which staff, and how they are spelled."""

from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.music.key import fifths_in
from stylegrid.music.piece import Piece

MOST_STAVES = 6

_TREBLE, _BASS = 'shape="G" line="2"', 'shape="F" line="4"'
_CLEFS = {
    _TREBLE: (71, 0),
    _BASS: (50, 0),
    f'{_TREBLE} dis="8" dis.place="above"': (83, 8),
    f'{_BASS} dis="8" dis.place="below"': (38, 8),
}
"""The pitch of the middle line, and by how many semitones the others must fit worse."""
_TENOR = {f'{_TREBLE} dis="8" dis.place="below"': (59, 1)}


class Staff(NamedTuple):
    rows: Ints
    clef: str


def staves(piece: Piece, shown: Bools, marked: Ints) -> list[Staff]:
    """From the top down. Of many, those with the `marked` rows and the most of those `shown`."""
    pitch, hands = piece.columns["pitch"].astype(np.int64), []
    for rows in (parts := _parts(piece)):
        low, high = np.quantile(pitch[rows], [0.15, 0.85])
        may_be_both = len(parts) == 1 or "spelling" not in piece.columns
        if may_be_both and _has_chords(piece, rows) and low < 57 and high > 66:
            hands += [rows[pitch[rows] >= 60], rows[pitch[rows] < 60]]
        else:
            hands.append(rows)
    claims = [(not np.isin(marked, rows).any(), -shown[rows].sum()) for rows in hands]
    found = []
    for at in sorted(sorted(range(len(hands)), key=claims.__getitem__)[:MOST_STAVES]):
        rows = hands[at]
        own = pitch[rows[shown[rows]] if shown[rows].any() else rows]
        middle = (own.min() + own.max() + np.median(pitch[rows])) / 3
        may_be_tenor = len(hands) != 2 and (at + 1 < len(hands) or not at)
        clefs = _CLEFS | (_TENOR if may_be_tenor and not _has_chords(piece, rows) else {})
        misfits = {clef: abs(middle - centre) + cost for clef, (centre, cost) in clefs.items()}
        found.append(Staff(rows[shown[rows]], min(misfits, key=misfits.__getitem__)))
    return found


def _has_chords(piece: Piece, rows: Ints) -> bool:
    return len(np.unique(piece.columns["onset"][rows].round())) < 0.9 * len(rows)


def _parts(piece: Piece) -> list[Ints]:
    columns = piece.columns
    if not piece.has_all_parts:
        return [piece.rows_of("in_melody")]
    line, pitch = columns["line"], columns["pitch"]
    lines = np.unique(line[columns["in_chord"] == 0])
    # Early databases do not say in which part the inner notes of chords are.
    heights = np.array([pitch[line == one].mean() for one in lines])
    line = np.where(np.isin(line, lines), line, lines[abs(pitch[:, None] - heights).argmin(axis=1)])
    return [np.flatnonzero(line == one) for one in lines]


def spelled(piece: Piece) -> tuple[Ints, Ints]:
    """For each note, the sharps in its key signature and its place on the line of fifths."""
    columns = piece.columns
    pitch, minor = columns["pitch"].astype(np.int64), columns["minor"]
    sharps = np.array([*map(fifths_in, range(12))])[(columns["tonic"] + 3 * minor) % 12]
    if "spelling" in columns:
        written = columns["spelling"].astype(np.int64)
        trust = 0.05 if piece.info.get("key_source") == "estimate" else 2
        keys, own = np.unique(sharps, return_inverse=True)
        return np.array([_signature(key, written[sharps == key], trust) for key in keys])[
            own
        ], written
    # A chromatic note is sharp on its way up, and flat on its way down.
    order, leaning = columns["part"].argsort(kind="stable"), np.zeros(len(pitch))
    steps = np.diff(pitch[order])
    leaning[order[:-1]] = 1.25 * steps * (abs(steps) == 1)
    return sharps, _nearest(7 * pitch, sharps + 2.5 + minor + leaning)


def _signature(key: int, written: Ints, trust: float) -> int:
    """The key's own, unless another fits more of the notes by the share `trust`, as in a mode."""
    choices = np.arange(-7, 8)
    fits = (abs(written[:, None] - 2 - choices) <= 3).mean(axis=0)
    return int(
        choices[(fits + trust * ((choices - key) % 12 == 0) - 0.001 * abs(choices)).argmax()]
    )


def _nearest(fifths: Ints, centre: Floats) -> Ints:
    """The enharmonic equivalents that lie closest."""
    return np.asarray(fifths + 12 * np.rint((centre - fifths) / 12), np.int64)
