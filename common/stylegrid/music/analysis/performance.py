"""Free performances, whose ticks say nothing of beats, and the grid in real time that they get."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Part, Sheet, rounded

PULSES_PER_SECOND = 2 * PULSES_PER_QUARTER
SECONDS_PER_BAR = 2
TOGETHER = 0.035
"""Notes that are struck within so many seconds are heard as one chord."""

_FEWEST_ONSETS, _FEWEST_VELOCITIES = 24, 10
_DIVISIONS_OF_A_QUARTER = np.array([1, 2, 3, 4, 6, 8, 12])


def in_real_time(sheet: Sheet) -> tuple[Sheet, float | None]:
    """A free performance in 4/4 bars that start at its first note, and that note's second.

    Any other sheet comes back as it is, with None.
    """
    parts = [(one, one.seconds) for one in sheet.parts if one.seconds is not None]
    if not parts or _is_plain(pulses := np.concatenate([part.start for part, _ in parts])):
        return sheet, None
    order = pulses.argsort(kind="stable")
    pulses, seconds = pulses[order], np.hstack([own for _, own in parts])[:, order]
    velocities = [part.velocity for part, _ in parts if part.velocity is not None]
    if not _is_free(sheet.parts, pulses, seconds, velocities):
        return sheet, None
    first = float(seconds[0].min())

    def of_seconds(times: Floats) -> Floats:
        # Rounding lets the same sound fall on the same pulse, whatever ticks it was written in.
        return ((times - first) * PULSES_PER_SECOND).round(5)

    def of_pulses(times: Floats | float) -> Floats:
        return of_seconds(np.asarray(np.interp(times, pulses, seconds[0])))

    timed = [
        replace(part, start=start, end=end, syllables=of_pulses(part.syllables))
        for part, own in parts
        for start, end in [of_seconds(own)]
    ]
    keys = [event._replace(time=float(of_pulses(event.time))) for event in sheet.keys]
    return replace(sheet, parts=timed, meters=[], keys=keys), first


def lies_beside_the_grid(pulses: Floats) -> bool:
    """Whether notes keep time, though few of them start on a quarter note."""
    onsets = np.unique(pulses)
    if _is_plain(onsets) or not _keeps_time(onsets):
        return False
    at_pulse = np.bincount(rounded(onsets) % PULSES_PER_QUARTER)
    return bool(at_pulse[0] < at_pulse.max() / 3)


def _is_plain(onsets: Floats) -> bool:
    return len(onsets) < _FEWEST_ONSETS or not (onsets % 1).any()


def _is_free(
    parts: Sequence[Part], pulses: Floats, seconds: Floats, velocities: Sequence[Ints]
) -> bool:
    onsets = np.unique(pulses)
    if _is_plain(onsets):
        return False
    is_solo = len({part.track if part.channel is None else part.channel for part in parts}) == 1
    has_touch = (
        bool(velocities) and len(np.unique(np.concatenate(velocities))) >= _FEWEST_VELOCITIES
    )
    if is_solo and has_touch and _sounds_played(*seconds):
        return True
    return not (_is_quantised(onsets) or _keeps_time(onsets))


def _sounds_played(start: Floats, end: Floats) -> bool:
    """Whether notes overlap, chords are loose and lengths never recur. No header changes that."""
    lengths, gaps = end - start, np.diff(start)
    overlaps = np.minimum(np.maximum.accumulate(end)[:-1], end[1:]) - start[1:]
    is_polyphonic = np.mean(overlaps > np.maximum(lengths[1:] / 2, TOGETHER)) > 0.1
    is_loose = np.count_nonzero(gaps[gaps < TOGETHER]) >= 0.2 * np.count_nonzero(gaps < TOGETHER)
    # A score's ornaments are loose too, but its notes come in a few exact lengths.
    recur = np.any([abs(lengths[4:] - lengths[4 - n : -n]) < 1e-4 for n in range(1, 5)], axis=0)
    return bool(is_polyphonic and is_loose and recur.mean() < 0.5)


def _is_quantised(onsets: Floats) -> bool:
    """By the gaps, in half pulses, since a cadenza may push all that follows it off the grid."""
    gaps = 2 * np.diff(onsets)
    gaps = gaps[gaps > 1.2]
    return bool(np.count_nonzero(abs(gaps - gaps.round()) < 0.06) > 0.53 * len(gaps))


def _keeps_time(onsets: Floats) -> bool:
    """Whether the onsets agree in phase for one of the usual divisions of the quarter note."""
    turns = np.outer(_DIVISIONS_OF_A_QUARTER, onsets / PULSES_PER_QUARTER)
    agreement = np.abs(np.exp(2j * np.pi * turns).mean(axis=1)).max()
    return bool(agreement >= np.clip(2.2 / len(onsets) ** 0.5, 0.25, 0.45))
