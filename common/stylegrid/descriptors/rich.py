"""Descriptors past the paper's: histograms of intervals, scale degrees, rhythm and repetition.

Each is the square root of the share of a segment's notes that are in one class, from 0 to 1. A
share does not grow with the segment, and its root is about as noisy for a rare class as for a
common one. The name is the histogram's and then the class's: `step_up2`, `syllables_ti_do`.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.descriptors import traits
from stylegrid.descriptors.echoes import LIKENESS, echo
from stylegrid.descriptors.notes import SeriesMaker
from stylegrid.descriptors.paper import Descriptor
from stylegrid.descriptors.segments import Segments

_TRAITS = {
    "step": traits.step,
    "moves": traits.move.paired(traits.move, later=1),
    "span": traits.two_steps,
    "pitchvariety": traits.pitch_variety,
    "tone": traits.tone,
    "syllables": traits.syllable.paired(traits.syllable, later=1),
    "stress": traits.syllable.paired(traits.stress),
    "length": traits.length,
    "values": traits.note_value.paired(traits.note_value, later=1),
    "paces": traits.pace.paired(traits.pace, later=1).paired(traits.pace, later=2),
    "lengthvariety": traits.length_variety,
    "rest": traits.rest,
    "place": traits.place.paired(traits.note_value),
    "motion": traits.move.paired(traits.pace),
}


def _root_share(series: SeriesMaker, value: int, segments: Segments) -> Floats:
    return np.sqrt(segments.of(series).share(value))


def _histogram(name: str, series: SeriesMaker, labels: Iterable[object]) -> dict[str, Descriptor]:
    return {
        f"{name}_{label}": partial(_root_share, series, value) for value, label in enumerate(labels)
    }


HISTOGRAMS: dict[str, dict[str, Descriptor]] = {
    **{name: _histogram(name, trait, trait.labels) for name, trait in _TRAITS.items()},
    "held": _histogram("held", traits.held_tone, range(12)),
    **{f"echo{bars}": _histogram(f"echo{bars}", echo(bars), LIKENESS) for bars in (1, 2, 4, 8)},
}

DESCRIPTORS: dict[str, Descriptor] = {
    name: descriptor for histogram in HISTOGRAMS.values() for name, descriptor in histogram.items()
}

MODELS: dict[str, tuple[str, ...]] = {
    "neutral": tuple(DESCRIPTORS),
    "rich": (*DESCRIPTORS, "pitch_mean"),
}
