"""Timing and articulation: when a performer strikes the keys and lets them go, in seconds."""

from functools import partial

import numpy as np

from stylegrid.descriptors.chord_families import (
    ChordFamily,
    Observer,
    moments,
    named,
    ranges,
    shares,
)
from stylegrid.descriptors.chords import SECOND, Chords, Observed
from stylegrid.descriptors.family import Descriptor
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.texture import gap_ratio, pitch, registers
from stylegrid.descriptors.units import Unit

_TIMES = [0.03, 0.045, 0.06, 0.09, 0.125, 0.18, 0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8]
_CHANGES = named(
    "far shorter",
    (0.4, "about half as long"),
    (0.57, "a third shorter"),
    (0.76, "a fifth shorter"),
    (0.87, "a tenth shorter"),
    (0.95, "just as long"),
    (1.05, "a tenth longer"),
    (1.15, "a quarter longer"),
    (1.32, "half as long again"),
    (1.74, "about twice as long"),
    (2.46, "far longer"),
)
_FILLS = ranges([18, 25, 35, 50, 70, 90, 110, 140, 200, 400], "%")
_TOUCHES = named("staccato", (50, "detached"), (90, "legato"), (140, "overlapping"))
_LEADS = named(
    "over 25 ms after",
    (-25, "10 to 25 ms after"),
    (-10, "3 to 10 ms after"),
    (-3, "with"),
    (3, "3 to 10 ms before"),
    (10, "10 to 25 ms before"),
    (25, "over 25 ms before"),
)
_SILENCES = named(
    "an overlap of over 0.2 s",
    (-0.2, "an overlap of 0.05 to 0.2 s"),
    (-0.05, "an overlap of under 0.05 s"),
    (0, "no key down for under 0.05 s"),
    (0.05, "no key down for 0.05 to 0.1 s"),
    (0.1, "no key down for 0.1 to 0.2 s"),
    (0.2, "no key down for 0.2 to 0.5 s"),
    (0.5, "no key down for 0.5 s or more"),
)


def held(chords: Chords) -> Observed:
    return chords.at_notes((chords.end - chords.start) / SECOND)


def _gap(chords: Chords) -> Observed:
    return chords.at_chords(chords.gaps / SECOND)


def _gap_after_note(chords: Chords) -> Observed:
    """From the chord of each note to the next."""
    chord = chords.chord[: chords.bottom[-1]]
    pulses = chords.pulse[chord], chords.pulse[chord + 1]
    return Observed(chords.gaps[chord] / SECOND, *pulses, np.atleast_1d)


def _fill(chords: Chords) -> Observed:
    """How long each key is down, in percent of the time to the next attack."""
    gaps = _gap_after_note(chords)
    return gaps._replace(values=100 * held(chords).values[: len(gaps.values)] / gaps.values)


def _top_fill(chords: Chords) -> Observed:
    return chords.at_chords(_fill(chords).values[chords.top[:-1]])


def _bass_fill(chords: Chords) -> Observed:
    return chords.at_chords(_fill(chords).values[chords.bottom[:-1]])


def _spread(chords: Chords) -> Observed:
    spread = np.maximum.reduceat(chords.start, chords.bottom) - chords.time
    return chords.at_chords(1000 * spread / SECOND).where(chords.size > 1)


def _lead(chords: Chords) -> Observed:
    lead = chords.start[chords.bottom] - chords.start[chords.top]
    return chords.at_chords(1000 * lead / SECOND).where(chords.size > 1)


def _silence(chords: Chords) -> Observed:
    released = np.maximum.accumulate(chords.end)[chords.top[:-1]]
    return chords.at_chords((chords.time[1:] - released) / SECOND)


def _doublings(observe: Observer, chords: Chords) -> Observed:
    found = observe(chords)
    return found._replace(values=np.log2(found.values))


def _in_doublings(name: str, words: str, unit: str, observe: Observer) -> dict[str, Descriptor]:
    spread = Unit("times, either way", np.exp2)
    return moments(name, words, Unit(unit, np.exp2), partial(_doublings, observe), spread)


_FILLED = "% of the time to the next attack"

FAMILY = ChordFamily(
    "timing",
    "pace, evenness, articulation and the spread of chords",
    need=Need.PERFORMANCE,
    descriptors={
        **shares("gap", "attacks {} apart", (_gap, ranges(_TIMES[2:-1], " s"))),
        **_in_doublings("gap", "the time between attacks", "seconds", _gap),
        **shares("keydown", "keys held for {}", (held, ranges(_TIMES, " s"))),
        **_in_doublings("keydown", "how long keys are held", "seconds", held),
        **shares(
            "dwell",
            "notes {} held for {}",
            (pitch, registers([36, 48, 60, 72, 84])),
            (held, ranges([0.03, 0.045, 0.06, 0.09, 0.125, 0.25, 0.5, 1], " s")),
        ),
        **shares("evenness", "one gap between attacks, then one {}", (gap_ratio, _CHANGES)),
        **shares("legato", "keys held for {} of the time to the next attack", (_fill, _FILLS)),
        **_in_doublings("legato", "legato", _FILLED, _fill),
        **_in_doublings("toplegato", "legato at the top", _FILLED, _top_fill),
        **_in_doublings("basslegato", "legato at the bottom", _FILLED, _bass_fill),
        **shares(
            "articulation",
            "{} notes with {} to the next attack",
            (_fill, _TOUCHES),
            (_gap_after_note, ranges([0.1, 0.2, 0.4], " s")),
        ),
        **shares("spread", "chords spread over {}", (_spread, ranges([5, 10, 20, 35, 60], " ms"))),
        **shares("lead", "chords whose top comes {} their bass", (_lead, _LEADS)),
        **shares("breath", "attacks that come after {}", (_silence, _SILENCES)),
    },
)
