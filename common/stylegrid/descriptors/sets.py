"""Sets of descriptors, which the paper calls models.

A model is written as the name of a built-in one (`10`), as descriptors or models joined by `+`
(`6+pitch_mean`), or as such a list with a name (`register=pitch_mean+pitch_min`). `top-N` takes the
N most separable of the paper's 22 in each fold, and `top-N=list` those of a list.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from stylegrid import plugins
from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import histograms, paper
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.plugin import PLUGIN_GROUP, over_segments
from stylegrid.descriptors.segments import Segments, cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.music.melody import Melody

DESCRIPTORS = paper.DESCRIPTORS | histograms.DESCRIPTORS
MODELS = paper.MODELS | histograms.MODELS

_FILES_AT_ONCE, _VALUES_AT_ONCE = 200, 2_000_000
_LONGEST_TEXT = 2000
"""A key must fit in a PostgreSQL index entry."""


@dataclass(frozen=True)
class DescriptorSet:
    """`descriptors`, or if `top` is set, that many of them, chosen on training segments.

    `key` identifies results: the model as written and, after `@`, a digest of what that means.

    >>> resolve_descriptor_set("mine=6+notes").descriptors[-2:]
    ('duration_mean', 'notes')
    """

    key: str
    descriptors: tuple[str, ...]
    top: int | None = None

    def select(self, values: Floats, styles: Ints) -> Ints:
        """The columns to use, from training segments: the `top` most separable, or all."""
        if self.top:
            return best_first(separability(values, styles))[: self.top]
        return np.arange(len(self.descriptors))


@cache
def resolve_descriptor_set(text: str) -> DescriptorSet:
    """The model as written, or that of a stored key if it still means the same."""
    written, _, digest = "".join(text.split()).partition("@")
    if written in paper.MODELS:
        return DescriptorSet(written, paper.MODELS[written])
    if len(written.encode()) > _LONGEST_TEXT:
        raise InputError(f"model {written[:20]}…: longer than {_LONGEST_TEXT} characters")
    name, named, listed = written.partition("=")
    top = re.fullmatch(r"top-([0-9]+)", name)
    if named and (name in MODELS or not re.fullmatch(r"\w[\w.-]*", name)):
        raise InputError(f"model {written}: start it with a new name, as in mine=notes+silences")
    if not named:
        listed = "22" if top else written
    descriptors = tuple(dict.fromkeys(one for item in listed.split("+") for one in _members(item)))
    if top and not 1 <= int(top[1]) <= len(descriptors):
        raise InputError(f"model {name}: there are {len(descriptors)} descriptors to choose from")
    meaning = [
        one if one in DESCRIPTORS else plugins.load(PLUGIN_GROUP, one)[1] for one in descriptors
    ]
    key = f"{written}@{plugins.digest(*meaning)}"
    if digest and key != text:
        raise InputError(f"model {name}: another version of its descriptors is installed here")
    return DescriptorSet(key, descriptors, int(top[1]) if top else None)


def describe_segments(segments: Segments, descriptors: Sequence[str]) -> Floats:
    """A row for each segment, with a column for each of the named descriptors."""
    columns = np.empty((len(descriptors), len(segments)))
    for column, name in zip(columns, descriptors, strict=True):
        compute = DESCRIPTORS.get(name) or over_segments(name, plugins.load(PLUGIN_GROUP, name)[0])
        column[:] = compute(segments)
    return np.ascontiguousarray(columns.T)


def _members(item: str) -> tuple[str, ...]:
    if item in MODELS:
        return MODELS[item]
    if item in DESCRIPTORS or item in plugins.names(PLUGIN_GROUP):
        return (item,)
    raise InputError(
        f"unknown model or descriptor {item!r}: the models are {', '.join(MODELS)}, top-N, "
        "and descriptors joined by +, built in or from a plug-in that is installed here"
    )


def describe_melodies(
    melodies: Sequence[Melody], window: Window, descriptors: Sequence[str]
) -> tuple[Floats, Ints, Floats]:
    """Every segment's descriptors, the number of its melody, and the bar at which it starts."""
    parts = describe_in_parts(melodies, window, descriptors)
    values, files, starts = map(np.concatenate, zip(*parts, strict=True))
    return values, files, starts


def describe_in_parts(
    melodies: Sequence[Melody], window: Window, descriptors: Sequence[str]
) -> Iterator[tuple[Floats, Ints, Floats]]:
    first, size = 0, 0.0
    for stop, melody in enumerate(melodies, 1):
        size += (1 + melody.bars / (window.delta or melody.bars)) * len(descriptors)
        if size > _VALUES_AT_ONCE or stop in (first + _FILES_AT_ONCE, len(melodies)):
            segments = cut(Notes(melodies[first:stop]), window)
            values = describe_segments(segments, descriptors)
            yield values, segments.melody + first, segments.start_bar
            first, size = stop, 0
