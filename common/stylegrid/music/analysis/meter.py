"""Bars and beats from time signatures."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.music import limits
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import MeterEvent, Signature

_COMMON_TIME, _PLACEHOLDER = (4, 4), (1, 4)
_WHOLE_NOTE = 4 * PULSES_PER_QUARTER


@dataclass(frozen=True)
class Bars:
    """`lines` has one more value than `beats` and `signatures`, which are per bar."""

    lines: Floats
    beats: Floats
    signatures: list[str]

    def around(self, first_onset: int, end: int) -> Bars:
        """The bars from the one that holds `first_onset` to the one in which `end` falls."""
        first = int(self.lines.searchsorted(first_onset, "right")) - 1
        stop = int(self.lines.searchsorted(end))
        return Bars(
            self.lines[first : stop + 1], self.beats[first:stop], self.signatures[first:stop]
        )


def lay_bars(events: list[MeterEvent], end: float, repairs: list[str]) -> Bars:
    """Bars from the start of the file until `end`. What had to be settled is added to `repairs`."""
    changes = _changes([event for event in events if event.time < end], repairs)
    lines: list[float] = []
    beats: list[float] = []
    signatures: list[str] = []
    start = 0.0
    for (numerator, denominator), stop in zip(
        changes.values(), [*list(changes)[1:], None], strict=True
    ):
        note = float(_WHOLE_NOTE / denominator)
        length = numerator * note
        compound = numerator in (6, 9, 12) and denominator in (8, 16)
        span = (end if stop is None else stop) - start
        # A change is rounded to a pulse, and the bar line that it stands on may not be.
        on_a_line = stop is not None and abs(span - round(span / length) * length) <= 0.5
        count = round(span / length) if on_a_line else math.ceil(span / length)
        if len(beats) + count > limits.BARS:
            raise limits.past(limits.BARS, "bars")
        lines += [start + bar * length for bar in range(count)]
        beats += [3 * note if compound else note] * count
        signatures += [f"{numerator}/{str(denominator).replace('/', '%')}"] * count
        start = start + count * length if on_a_line or stop is None else stop
    return Bars(np.array([*lines, start], np.float64), np.array(beats, np.float64), signatures)


def _changes(events: list[MeterEvent], repairs: list[str]) -> dict[int, Signature]:
    """The signature from each pulse on at which bars start anew, in order."""
    stated: defaultdict[int, list[MeterEvent]] = defaultdict(list)
    for event in events:
        stated[math.floor(event.time + 0.5)].append(event)
    if any(len({_signature(event) for event in rivals}) > 1 for rivals in stated.values()):
        repairs.append("chose among time signatures that conflict at one tick")
    chosen = {time: _settled(stated[time]) for time in sorted(stated)}
    if set(chosen.values()) == {_PLACEHOLDER} and not events[0].bar_line:
        real = [event for event in events if _signature(event) != _PLACEHOLDER]
        meant = _settled(real) if real else _COMMON_TIME
        repairs.append("read the placeholder meter 1/4 as {}/{}".format(*meant))
        return {0: meant}
    changes: dict[int, Signature] = {0: _COMMON_TIME}
    current = changes[0]
    for time, signature in chosen.items():
        if signature != current or stated[time][-1].bar_line:
            changes[time] = current = signature
    return changes


def _signature(event: MeterEvent) -> Signature:
    return event.numerator, event.denominator


def _settled(rivals: list[MeterEvent]) -> Signature:
    """Within a track the last event counts. Between tracks, 4/4 is likely to be a default."""
    last_of_tracks = list({event.track: _signature(event) for event in rivals}.values())
    meant = [found for found in last_of_tracks if found not in (_COMMON_TIME, _PLACEHOLDER)]
    return (meant or last_of_tracks)[0]
