"""From written measures and staves to a Sheet, in playing order and with ties joined."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise, starmap
from typing import Any

import numpy as np

from stylegrid.arrays import Floats, Ints, count_within, offsets_of
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.measures import WHOLE_NOTE, Measure, Staff, bar_length
from stylegrid.music.formats.text import are_sung
from stylegrid.music.key import Key
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet, Signature

_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE = 3, 0.2


def read_each(
    pieces: Iterable[tuple[Sheet, Callable[[Sheet], None]]], allowance: limits.Allowance
) -> list[Sheet]:
    """Fill each piece's Sheet. One that cannot be read gets its `problem`, and spoils no other."""
    sheets = []
    for sheet, fill in pieces:
        try:
            fill(sheet)
        except limits.Spent:
            raise
        except InputError as error:
            sheet.problem = str(error)
            allowance.spend(limits.BARS * isinstance(error, limits.PastLimit))
        # A bar takes about as long to lay out as a note, even an empty one.
        end = max((part.end.max() for part in sheet.parts), default=0)
        bar = min((bar_length(meter[2:4]) for meter in sheet.meters), default=WHOLE_NOTE)
        bars = max(len(sheet.measures), min(int(end / bar), limits.BARS))
        allowance.spend(allowance.TUNE + sum(map(len, sheet.parts)) + bars)
        sheets.append(sheet)
    return sheets


def fill_sheet(
    sheet: Sheet, measures: list[Measure], staves: list[Staff], order: list[int]
) -> None:
    """Put the music of a score whose measures are played in `order` into a Sheet."""
    limits.check(len(staves), limits.TRACKS, "tracks")
    limits.check(len(order), limits.BARS, "bars")
    if not order:
        raise InputError("has no notes")
    starts, played = _lay_out(sheet, measures, order), np.array(order)
    limits.check(len(order) * len(staves), 5 * limits.BARS_OF_ALL_PARTS, "bars in all its staves")
    if order != list(range(len(measures))):
        sheet.repairs.append(f"unfolded the repeats, from {len(measures)} measures to {len(order)}")
    sheet.remarks += _doubts(measures)
    left = limits.NOTES
    firsts = [track for track, staff in enumerate(staves) if not (track and staff.is_lower)]
    for tracks in starmap(range, pairwise([*firsts, len(staves)])):
        tables = []
        for track in tracks:
            tables.append(_played_notes(staves[track], played, starts, left))
            left -= len(tables[-1])
        for track, notes in zip(tracks, _with_ties_joined(tables), strict=True):
            if len(notes):
                sheet.parts.append(_part(track, staves[track], notes, played, starts))
            sheet.keys += _key_events(track, staves[track].keys, order, starts)
            limits.check(len(sheet.keys), limits.KEYS, "key signatures in all its staves")
    if not sheet.parts:
        raise InputError("has no notes")


def _played_notes(staff: Staff, played: Ints, starts: Floats, most: int) -> Floats:
    written = staff.notes + staff.unpitched if staff.is_drums else staff.notes
    notes = _unfolded(written, _with_repeats(staff, played), starts, most)
    if staff.on_some_passes:
        return np.vstack([notes, _on_their_passes(staff, played, starts, most - len(notes))])
    return notes


def _part(track: int, staff: Staff, notes: Floats, played: Ints, starts: Floats) -> Part:
    _, start, end, pitch, _, spelling = notes.T.copy()
    is_sung = are_sung([text for _, _, text in staff.syllables])
    sung = [at[:2] for at in staff.syllables] if is_sung else []
    syllables = _unfolded(sung, played, starts, limits.NOTES)[:, 1]
    sounds = start, end, pitch.astype(np.int64), syllables, staff.program
    spelled = spelling.astype(np.int64)
    return Part(
        track, None, staff.name, *sounds, drums=staff.is_drums, spelling=spelled, lead=staff.lead
    )


def _doubts(measures: list[Measure]) -> list[str]:
    """Signs that the file was not read as it was meant, whatever the cause."""
    bars = [measure.length / bar_length(measure.signature) for measure in measures]
    metered = [
        at for at, measure in enumerate(measures) if measure.signatures and not measure.is_free
    ]
    # A short measure may be made whole by its neighbour, or by the pickup that it leads back to.
    odd = [
        at
        for at in metered[1:-1]
        if abs(bars[at] - 1) > 0.02
        and all(abs(bars[at] + bars[other] - 1) > 0.02 for other in (at - 1, at + 1, 0))
    ]
    if len(odd) >= max(_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE * len(metered)):
        counts = f"{len(odd)} of {len(measures)} measures"
        return [f"{counts} do not fit their meter, so the file may be wrong or misread"]
    numbered = [(at, number) for at in metered if (number := measures[at].number) is not None]
    printed = found = 0.0
    for (first, number), (stop, later) in pairwise(numbered):
        if later >= number:
            printed, found = printed + later - number, found + sum(bars[first:stop])
    if printed and abs(printed - found) > max(_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE * printed):
        counts = f"the bar numbers count {printed:.0f} bars where the notes fill {found:.0f}"
        return [f"{counts}, so the file may be wrong or misread"]
    return []


def _lay_out(sheet: Sheet, measures: list[Measure], order: list[int]) -> Floats:
    """When each played measure starts. The Sheet gets bar lines and numbers as the score has them.

    A pickup is padded to a whole bar. Short measures that together fit a bar, as on both sides of
    a repeat sign, are one bar. Neither holds in free meter.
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
        elif measure.is_free or (before + length > bar + 1e-6 and (shapes or length >= bar)):
            number += 1
        before = length if shapes else math.inf
        shapes.append((signature, bar, length, number))
    starts, current = [], None
    _, bar, length, _ = shapes[order[0]]
    now = filled = 0 if measures[order[0]].is_free else max(bar - length, 0)
    for index in order:
        signature, bar, length, _ = shapes[index]
        is_new_bar = filled and (filled + length > bar + 1e-6 or measures[index].is_free)
        if signature != current or is_new_bar:
            sheet.meters.append(MeterEvent(round(now, 6) if current else 0, 0, *signature, True))
            filled, current = 0 if current else filled, signature
        starts.append(now)
        now, filled = now + length, (filled + length + 1e-6) % bar - 1e-6
        filled *= filled > 1e-6
    limits.check(now / max(shape[1] for shape in shapes), limits.BARS, "bars")
    if len(measures) > 1:
        sheet.measures = [
            (round(at, 6), shapes[index][3]) for at, index in zip(starts, order, strict=True)
        ]
    return np.array(starts)


def _with_repeats(staff: Staff, played: Ints) -> Ints:
    """The measures whose notes a staff plays."""
    if not staff.repeats:
        return played
    source = np.arange(max(int(played.max()), *staff.repeats) + 1)
    for measure in sorted(staff.repeats.keys() - {note[0] for note in staff.notes}):
        source[measure] = source[staff.repeats[measure]]
    return source.take(played)


def _unfolded(rows: Sequence[Any], played: Ints, starts: Floats, most: int) -> Floats:
    """Rows that begin with a measure and a start in it, as played, with times from the opening."""
    if not rows:
        return np.empty((0, 6))
    table = np.fromiter(chain.from_iterable(rows), np.float64).reshape(len(rows), -1)
    measure = table[:, 0].astype(np.int64)
    counts = np.bincount(measure, minlength=played.max() + 1)
    sizes = counts[played]
    if sizes.sum() > most:
        raise limits.past(limits.NOTES, "notes")
    places = offsets_of(counts)[played].repeat(sizes) + count_within(sizes)
    unfolded: Floats = table[measure.argsort(kind="stable")[places]]
    unfolded[:, 1] += starts.repeat(sizes)
    return unfolded


def _on_their_passes(staff: Staff, played: Ints, starts: Floats, most: int) -> Floats:
    times = defaultdict(list)
    for measure, start in zip(played.tolist(), starts.tolist(), strict=True):
        times[measure].append(start)
    notes = []
    for (measure, start, *sound), passes in staff.on_some_passes:
        turns = [turn for turn in passes if 0 < turn <= len(times[measure])]
        notes += [(measure, times[measure][turn - 1] + start, *sound) for turn in turns]
        if len(notes) > most:
            raise limits.past(limits.NOTES, "notes")
    return np.array(notes, np.float64).reshape(-1, 6)


def _with_ties_joined(staves: list[Floats]) -> list[Floats]:
    """The notes of each staff of an instrument, in order, and with ends in place of lengths.

    A tie that lands on no note of its own staff may land on another's.
    """
    notes = np.concatenate(staves)
    if not len(notes):
        return staves
    notes[:, 0] = np.arange(len(staves)).repeat(list(map(len, staves)))
    notes[:, 2] += notes[:, 1]
    notes[:, 1:3] = notes[:, 1:3].round(6)
    notes = notes[np.lexsort((notes[:, 3], notes[:, 1]))]
    staff, start, end, pitch, is_tied, _ = notes.T
    limits.check(end.max() / (limits.BEATS * WHOLE_NOTE), limits.BARS, "bars")
    if not 0 <= pitch.min() <= pitch.max() < 128:
        raise InputError("has a note beyond the range of MIDI")
    kept = np.ones(len(notes), np.bool_)
    if len(tied := np.flatnonzero(is_tied)[::-1]):
        # To a hundredth of a pulse, and in order, so that a search finds where each tie lands.
        sounds, wanted = (np.rint(time * 100) * 128 + pitch for time in (start, end))
        by_sound = sounds.argsort(kind="stable")
        sounds, places, staff_of = sounds[by_sound], by_sound.tolist(), staff.tolist()
        first, stop = (
            sounds.searchsorted(wanted[tied], side).tolist() for side in ("left", "right")
        )
        for note, a, b in zip(tied.tolist(), first, stop, strict=True):
            found = places[a : min(b, a + 8)]
            for later in [one for one in found if staff_of[one] == staff_of[note]] or found:
                if kept[later] and later > note:
                    end[note], kept[later] = end[later], False
                    break
    return [notes[kept & (staff == number)] for number in range(len(staves))]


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
