"""One line of notes, on whole pulses, from a part that may hold chords and accompaniment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Part, rounded
from stylegrid.music.voices import Line, Voices

# A part is polyphonic if chords start at this share of its onsets, or if this share of them lie
# under a held note. In any other part, an overlap is only a player's legato.
_CHORD_SHARE = 0.05
_COVERED_SHARE = 0.2
_THIRTY_SECOND = PULSES_PER_QUARTER / 8


def voices_of(parts: Sequence[Part], origin: int) -> Voices:
    """A line for each part, by mean pitch, with time counted from `origin`.

    Of the lowest part it is the bottom notes. A single part with chords gives a top and a bottom.
    """
    ordered = sorted(parts, key=lambda part: -part.pitch.mean())
    drawn = [[skyline(part)] for part in ordered]
    bottom = skyline(replace(ordered[-1], pitch=-ordered[-1].pitch))
    bottom = bottom._replace(pitch=-bottom.pitch)
    if len(parts) > 1:
        drawn[-1] = [bottom]
    elif len(bottom.onset) <= (1 - _COVERED_SHARE) * len(parts[0]):
        drawn[0].append(bottom)
    others = []
    for part, own in zip(ordered, drawn, strict=True):
        onset = rounded(part.start)
        taken = np.concatenate([128 * line.onset + line.pitch for line in own])
        notes = np.array([onset - origin, (rounded(part.end) - onset).clip(1), part.pitch])
        others.append(notes[:, ~np.isin(128 * onset + part.pitch, taken)])
    chord_notes = np.concatenate(others, axis=1)
    lines = (line._replace(onset=line.onset - origin) for own in drawn for line in own)
    return Voices(tuple(lines), Line(*chord_notes[:, chord_notes[0].argsort(kind="stable")]))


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
