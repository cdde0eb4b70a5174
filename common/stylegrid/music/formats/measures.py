"""What the readers of scores share: measures and staves, laid out in playing order as a Sheet.

Times are in pulses from the start of a measure.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints, count_within, offsets_of
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.repeats import RepeatSigns
from stylegrid.music.formats.text import are_sung
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet, Signature

WHOLE_NOTE = 4.0 * PULSES_PER_QUARTER

Note = tuple[int, float, float, int, bool, int] | list[Any]
"""Its measure, start, length and MIDI pitch, whether it is tied to the next, and its spelling."""

_COMMON_TIME = (4, 4)


@dataclass
class Measure(RepeatSigns):
    """`signatures` are those in force in its staves, from the top. `number` is as printed."""

    length: float = 0.0
    number: int | None = None
    signatures: Sequence[Signature] = ()

    @property
    def signature(self) -> Signature:
        """Where the staves differ, the first that the measure fills."""
        for signature in self.signatures:
            if abs(bar_length(signature) - self.length) < 0.75:
                return signature
        return self.signatures[0] if self.signatures else _COMMON_TIME


@dataclass
class Staff:
    """`syllables` start with a measure and a time. `keys`, by measure, say if they have a mode."""

    name: str = ""
    program: int | None = None
    drums: bool = False
    notes: list[Note] = field(default_factory=list)
    syllables: list[tuple[int, float, str]] = field(default_factory=list)
    keys: dict[int, tuple[Key, bool]] = field(default_factory=dict)


def bar_length(signature: Signature) -> float:
    return float(WHOLE_NOTE * signature[0] / signature[1])


def checked_signature(beats: int, unit: int | Fraction) -> Signature:
    if beats > limits.BEATS:
        raise limits.past(limits.BEATS, "beats in a bar")
    if not beats or not Fraction(1, 16) <= unit <= 128:
        raise InputError(f"has an impossible time signature, {beats}/{unit}")
    return beats, unit


def read_each(pieces: Iterable[tuple[Sheet, Callable[[Sheet], None]]]) -> list[Sheet]:
    """Fill each piece's Sheet. One that cannot be read gets its `problem`, and spoils no other."""
    sheets, left = [], limits.NOTES_IN_A_BOOK
    for sheet, fill in pieces:
        try:
            fill(sheet)
            # A bar takes about as long to lay out as a note, even an empty one.
            left -= sum(len(part) + part.end[-1] / WHOLE_NOTE for part in sheet.parts)
        except InputError as error:
            sheet.problem = str(error)
            left -= limits.NOTES * isinstance(error, limits.PastLimit)
        if left < 0:
            raise limits.past(limits.NOTES_IN_A_BOOK, "notes and bars in all its tunes")
        sheets.append(sheet)
    return sheets


def fill_sheet(
    sheet: Sheet, measures: list[Measure], staves: list[Staff], order: list[int]
) -> None:
    """Put the music of a score whose measures are played in `order` into a Sheet."""
    if len(staves) > limits.TRACKS:
        raise limits.past(limits.TRACKS, "tracks")
    if len(order) > limits.BARS:
        raise limits.past(limits.BARS, "bars")
    if not order or not any(staff.notes for staff in staves):
        raise InputError("has no notes")
    starts = _lay_out(sheet, measures, order)
    played, left = None if order == list(range(len(measures))) else np.array(order), limits.NOTES
    if played is not None:
        sheet.repairs.append(f"unfolded the repeats, from {len(measures)} measures to {len(order)}")
    for track, staff in enumerate(staves):
        notes = _unfolded(staff.notes, played, starts, left)
        left -= len(notes)
        if len(notes):
            sung = (
                [at[:2] for at in staff.syllables]
                if are_sung([at[2] for at in staff.syllables])
                else []
            )
            syllables = _unfolded(sung, played, starts, limits.NOTES)[:, 1]
            start, end, pitch, spelling = _with_ties_joined(notes)
            sounds = start, end, pitch, syllables, staff.program
            sheet.parts.append(
                Part(track, None, staff.name, *sounds, drums=staff.drums, spelling=spelling)
            )
        sheet.keys += _key_events(track, staff.keys, order, starts)


def _lay_out(sheet: Sheet, measures: list[Measure], order: list[int]) -> Floats:
    """When each played measure starts. The Sheet gets bar lines and numbers as the score has them.

    A pickup is padded to a whole bar. Short measures that together fit a bar, as on both sides of
    a repeat sign, are one bar.
    """
    shapes: list[tuple[Signature, float, float, int]] = []
    number, before = 0, math.inf
    for measure in measures:
        signature = measure.signature
        bar = bar_length(signature)
        # Rounded tuplets may leave a measure a hair long or short.
        length = bar if abs(measure.length - bar) < 0.75 else round(measure.length, 9)
        if measure.number is not None:
            number = measure.number
        elif before + length > bar + 1e-6 and (shapes or length >= bar):
            number += 1
        before = length if shapes else math.inf
        shapes.append((signature, bar, length, number))
    starts, current = [], None
    now = filled = max(shapes[order[0]][1] - shapes[order[0]][2], 0)
    for index in order:
        signature, bar, length, _ = shapes[index]
        if signature != current or (filled and filled + length > bar + 1e-6):
            sheet.meters.append(MeterEvent(round(now, 6) if current else 0, 0, *signature, True))
            filled, current = 0 if current else filled, signature
        starts.append(now)
        now, filled = now + length, (filled + length + 1e-6) % bar - 1e-6
        filled *= filled > 1e-6
    if now > limits.BARS * max(shape[1] for shape in shapes):
        raise limits.past(limits.BARS, "bars")
    if len(measures) > 1:
        sheet.measures = [
            (round(at, 6), shapes[index][3]) for at, index in zip(starts, order, strict=True)
        ]
    return np.array(starts)


def _unfolded(rows: Sequence[Any], played: Ints | None, starts: Floats, most: int) -> Floats:
    """Rows that begin with a measure and a start in it, as played, with times from the opening."""
    if not rows:
        return np.empty((0, 2))
    table = np.fromiter(chain.from_iterable(rows), np.float64).reshape(len(rows), -1)
    measure = table[:, 0].astype(np.int64)
    if played is None:
        lines, size = starts[measure], len(table)
    else:
        counts = np.bincount(measure, minlength=played.max() + 1)
        size = counts[played].sum()
    if size > most:
        raise limits.past(limits.NOTES, "notes")
    if played is not None:
        places = offsets_of(counts)[played].repeat(counts[played]) + count_within(counts[played])
        table, lines = table[measure.argsort(kind="stable")[places]], starts.repeat(counts[played])
    table[:, 1] += lines
    return table


def _with_ties_joined(notes: Floats) -> tuple[Floats, Floats, Ints, Ints]:
    notes = notes[np.lexsort((notes[:, 3], notes[:, 1].round(6)))]
    start, end = notes[:, 1].round(6), (notes[:, 1] + notes[:, 2]).round(6)
    if end.max() > limits.BARS * limits.BEATS * WHOLE_NOTE:
        raise limits.past(limits.BARS, "bars")
    if not 0 <= notes[:, 3].min() <= notes[:, 3].max() < 128:
        raise InputError("has a note beyond the range of MIDI")
    pitch, tied = notes[:, 3].astype(np.int64), np.flatnonzero(notes[:, 4])
    spelling = notes[:, 5].astype(np.int64)
    if not len(tied):
        return start, end, pitch, spelling
    # To a hundredth of a pulse, and in order, so that a search finds where each tie lands.
    sounds, wanted = (np.rint(time * 100).astype(np.int64) * 128 + pitch for time in (start, end))
    by_sound = sounds.argsort(kind="stable")
    sounds = sounds[by_sound]
    first, stop = (sounds.searchsorted(wanted[tied], side).tolist() for side in ("left", "right"))
    kept = np.ones(len(pitch), np.bool_)
    for note, a, b in zip(tied[::-1].tolist(), first[::-1], stop[::-1], strict=True):
        for later in by_sound[a : min(b, a + 8)]:
            if kept[later] and later > note:
                end[note], kept[later] = end[later], False
                break
    return start[kept], end[kept], pitch[kept], spelling[kept]


def _key_events(
    track: int, keys: dict[int, tuple[Key, bool]], order: list[int], starts: Floats
) -> list[KeyEvent]:
    """A jump takes along the key in force where it lands."""
    changes, events, stated = sorted(keys), [], None
    is_constant = len(set(keys.values())) == 1 and changes[0] <= order[0]
    for place, index in enumerate(order[:1] if is_constant or not keys else order):
        if (at := bisect_right(changes, index)) and keys[changes[at - 1]] != stated:
            stated = keys[changes[at - 1]]
            events.append(KeyEvent(round(starts[place], 6), track, *stated))
    return events
