"""Descriptors past the paper's: histograms of intervals, scale degrees, rhythm and repetition.

Each is the square root of the share of a segment's notes that are in one class, from 0 to 1. A
share does not grow with the segment, and its root is about as noisy for a rare class as for a
common one. The name is the histogram's and then the class's: `step_up2`, `syllables_ti_do`.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.descriptors import note_categories
from stylegrid.descriptors.note_categories import RECURRENCE, repetition
from stylegrid.descriptors.notes import SeriesMaker
from stylegrid.descriptors.paper import Descriptor
from stylegrid.descriptors.segments import Segments

_CATEGORIES = {
    "step": note_categories.step,
    "moves": note_categories.move.paired(note_categories.move, later=1),
    "span": note_categories.two_steps,
    "pitchvariety": note_categories.pitch_variety,
    "tone": note_categories.tone,
    "syllables": note_categories.syllable.paired(note_categories.syllable, later=1),
    "stress": note_categories.syllable.paired(note_categories.stress),
    "length": note_categories.length,
    "values": note_categories.note_value.paired(note_categories.note_value, later=1),
    "paces": note_categories.pace.paired(note_categories.pace, later=1).paired(
        note_categories.pace, later=2
    ),
    "lengthvariety": note_categories.length_variety,
    "rest": note_categories.rest,
    "place": note_categories.place.paired(note_categories.note_value),
    "motion": note_categories.move.paired(note_categories.pace),
}


CLASSES: dict[str, tuple[SeriesMaker, int]] = {}
"""The notes that each descriptor counts: those with this value in this series."""


def _root_share(series: SeriesMaker, value: int, segments: Segments) -> Floats:
    return np.sqrt(segments.of(series).share(value))


def _histogram(name: str, series: SeriesMaker, labels: Iterable[object]) -> dict[str, Descriptor]:
    classes = {f"{name}_{label}": (series, value) for value, label in enumerate(labels)}
    CLASSES.update(classes)
    return {label: partial(_root_share, *one) for label, one in classes.items()}


HISTOGRAMS: dict[str, dict[str, Descriptor]] = {
    **{name: _histogram(name, category, category.labels) for name, category in _CATEGORIES.items()},
    "held": _histogram("held", note_categories.held_tone, range(12)),
    **{
        f"echo{bars}": _histogram(f"echo{bars}", repetition(bars), RECURRENCE)
        for bars in (1, 2, 4, 8)
    },
}

DESCRIPTORS: dict[str, Descriptor] = {
    name: descriptor for histogram in HISTOGRAMS.values() for name, descriptor in histogram.items()
}

MODELS: dict[str, tuple[str, ...]] = {
    "neutral": tuple(DESCRIPTORS),
    "rich": (*DESCRIPTORS, "pitch_mean"),
}
