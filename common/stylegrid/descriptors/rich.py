"""Descriptors past the paper's."""

import numpy as np

from stylegrid.descriptors import paper
from stylegrid.descriptors.notes import Notes, Series
from stylegrid.descriptors.paper import Descriptor


def ioi(notes: Notes) -> Series:
    return Series(np.diff(notes.onset), reach=1)


DESCRIPTORS: dict[str, Descriptor] = {
    "ioi_mean": lambda segments: segments.of(ioi).mean,
    "syncopation_share": lambda segments: segments.of(paper.syncopated).mean,
}

_NEUTRAL = ("pitch_sd", "interval_mean", "interval_sd", *DESCRIPTORS)
MODELS: dict[str, tuple[str, ...]] = {"neutral": _NEUTRAL, "rich": ("pitch_mean", *_NEUTRAL)}
