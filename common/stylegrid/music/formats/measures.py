"""A score's measures laid end to end, in playing order, as a Sheet."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet


@dataclass
class Measure:
    """One staff's share of a measure. Times are quarter notes from its start.

    It has the `signature` and `key` in force, so that a jump takes them along. The key comes with
    whether it names a mode.
    """

    length: Fraction = Fraction(0)
    notes: list[tuple[Fraction, Fraction, int, bool]] = field(default_factory=list)
    """(start, end, pitch, whether it is tied to the next)."""
    syllables: list[Fraction] = field(default_factory=list)
    signature: tuple[int, int] | None = None
    key: tuple[Key, bool] | None = None


@dataclass(frozen=True)
class Staff:
    measures: list[Measure]
    name: str = ""
    program: int | None = None
    drums: bool = False


def staves_sheet(staves: list[Staff], order: list[int]) -> Sheet:
    """The Sheet of a score whose measures are played in `order`."""
    count = max((len(staff.measures) for staff in staves), default=0)
    rows = [staff.measures + [Measure()] * (count - len(staff.measures)) for staff in staves]
    order = [index for index in order if index < count]
    if sum(len(row[index].notes) for row in rows for index in order) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    starts, meters = _lay_out([[row[index] for row in rows] for index in order])
    parts, keys = [], []
    for track, (staff, row) in enumerate(zip(staves, rows, strict=True)):
        played = [(start, row[index]) for start, index in zip(starts, order, strict=True)]
        if any(measure.notes for _, measure in played):
            parts.append(_part(track, staff, played))
        stated = None
        for start, measure in played:
            if measure.key and measure.key != stated:
                stated = measure.key
                keys.append(KeyEvent(_pulses(start), track, *stated))
    sheet = Sheet(parts, meters, keys)
    if len(order) > count:
        sheet.repairs.append(f"unfolded the repeats, from {count} measures to {len(order)}")
    return sheet


def _pulses(quarters: Fraction) -> float:
    return float(quarters * PULSES_PER_QUARTER)


def _lay_out(columns: list[list[Measure]]) -> tuple[list[Fraction], list[MeterEvent]]:
    """When each measure starts, and meter events that put bar lines where the score has them.

    A pickup is padded to a whole bar. Short measures that together fit a bar, as on both sides of
    a repeat sign, are one bar.
    """
    starts, meters = [], []
    now = filled = Fraction(0)
    current = None
    for column in columns:
        length = max(measure.length for measure in column)
        signature = next((measure.signature for measure in column if measure.signature), (4, 4))
        bar = Fraction(4 * signature[0], signature[1])
        if not 0 < bar <= 4 * limits.BARS:
            raise InputError("has an impossible time signature: {}/{}".format(*signature))
        if not now and length:
            now = filled = max(bar - length, Fraction(0))
        if signature != current or (filled and filled + length > bar):
            meters.append(MeterEvent(_pulses(now) if current else 0, 0, *signature, bar_line=True))
            filled = filled if current is None else Fraction(0)
            current = signature
        starts.append(now)
        now, filled = now + length, (filled + length) % bar
    return starts, meters


def _part(track: int, staff: Staff, played: list[tuple[Fraction, Measure]]) -> Part:
    notes: list[list[float]] = []
    tied: dict[tuple[float, int], list[float]] = {}
    for line, measure in played:
        for start, end, pitch, goes_on in measure.notes:
            note = tied.pop((_pulses(line + start), pitch), None)
            if note is None:
                notes.append(note := [_pulses(line + start), 0, pitch])
            note[1] = _pulses(line + end)
            if goes_on:
                tied[note[1], pitch] = note
    starts, ends, pitches = np.array(sorted(notes)).T
    syllables = [_pulses(line + at) for line, measure in played for at in measure.syllables]
    sung = np.unique(np.array(syllables, np.float64))
    pitch = pitches.astype(np.int64)
    return Part(
        track, None, staff.name, starts, ends, pitch, sung, staff.program, drums=staff.drums
    )
