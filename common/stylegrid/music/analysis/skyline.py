"""One line of notes, on whole pulses, from a part that may hold chords and accompaniment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Part, rounded
from stylegrid.music.voices import Line, durations_in

# A part is polyphonic if chords start at this share of its onsets, or if this share of them lie
# under a held note. In any other part, an overlap is only a player's legato.
_CHORD_SHARE = 0.05
_COVERED_SHARE = 0.2
_THIRTY_SECOND = PULSES_PER_QUARTER / 8


def voice_columns(parts: Sequence[Part]) -> list[dict[str, Ints]]:
    """For each part, a Piece's columns `line`, `in_line`, `in_bass` and `in_chord`.

    A part's line is its top notes, but the lowest part gives its bottom notes, the bass. A single
    part with chords gives both.
    """
    ranks = np.argsort([-part.pitch.mean() for part in parts], kind="stable").argsort()
    found = []
    for part, rank in zip(parts, ranks.tolist(), strict=True):
        lines = {"in_line": skyline(part)} if rank == 0 or rank < len(parts) - 1 else {}
        if rank == len(parts) - 1:
            bottom = skyline(replace(part, pitch=-part.pitch))
            if rank or len(bottom.onset) <= (1 - _COVERED_SHARE) * len(part):
                lines["in_bass"] = bottom._replace(pitch=-bottom.pitch)
        onset = rounded(part.start)
        taken = np.sort(np.concatenate([128 * line.onset + line.pitch for line in lines.values()]))
        sounds = 128 * onset + part.pitch
        is_other = taken.take(taken.searchsorted(sounds), mode="clip") != sounds
        found.append(
            dict.fromkeys(("in_line", "in_bass"), np.zeros_like(onset))
            | {name: durations_in(line, onset, part.pitch) for name, line in lines.items()}
            | {"in_chord": (rounded(part.end) - onset).clip(1) * is_other}
            | {"line": np.full_like(onset, rank)}
        )
    return found


def skyline(part: Part) -> Line:
    """The highest note of each onset, without the accompaniment under held notes."""
    onset, end = rounded(part.start), rounded(part.end)
    order = np.lexsort((-end, -part.pitch, onset))
    is_top = np.append(True, np.diff(onset[order]) > 0)
    tops = order[is_top]
    chords = np.count_nonzero(is_top[:-1] & ~is_top[1:])
    onset, end, pitch = onset[tops], end[tops], part.pitch[tops]
    if (end[:-1] > onset[1:]).any():
        under = _under_spread_chords(part.start[tops], end, pitch)
        chords += np.count_nonzero(under)
        onset, end, pitch = onset[~under], end[~under], pitch[~under]
        covered = _covered(onset, end, pitch)
        if chords >= _CHORD_SHARE * len(onset) or covered.mean() >= _COVERED_SHARE:
            onset, end, pitch = onset[~covered], end[~covered], pitch[~covered]
    end[:-1] = np.minimum(end[:-1], onset[1:])
    return Line(onset, np.maximum(end - onset, 1), pitch)


def _under_spread_chords(starts: Floats, ends: Ints, pitches: Ints) -> Bools:
    """The lower of two notes that are struck less than a 32nd apart and then sound together.

    A player's chord is never exactly together, and rounding may put its notes on two pulses.
    """
    apart, overlap = np.diff(starts), np.minimum(ends[:-1], ends[1:]) - rounded(starts[1:])
    # The notes of a quick, uneven run are close too, but they overlap only briefly.
    together = (apart < _THIRTY_SECOND) & (overlap > np.maximum(3 * apart, 1))
    rises = np.diff(pitches) > 0
    under: Bools = np.append(together & rises, False) | np.append(False, together & ~rises)
    return under


def _covered(onsets: Ints, ends: Ints, pitches: Ints) -> Bools:
    """The notes that start under a higher one, which then holds for longer than a legato would.

    A legato overlap is one pulse, or less than half of the new note, or up to a sixteenth of a
    note that outlasts the old one by as much.
    """
    covered = []
    held_end = held_pitch = -1
    for onset, end, pitch in zip(onsets.tolist(), ends.tolist(), pitches.tolist(), strict=True):
        overlap, alone = held_end - onset, end - held_end
        legato = overlap <= 1 or overlap < alone or overlap == alone <= 3
        covered.append(pitch < held_pitch and not legato)
        if not covered[-1]:
            held_end, held_pitch = end, pitch
    return np.array(covered)
