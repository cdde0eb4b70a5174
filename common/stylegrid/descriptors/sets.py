"""Sets of descriptors, which the paper calls models.

A model is written as the name of a built-in one (`10`), as descriptors or models joined by `+`
(`6+pitch_mean`), or as such a list with a name (`register=pitch_mean+pitch_min`). `top-N` takes the
N most separable of the paper's 22 in each fold, and `top-N=list` those of a list.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from stylegrid import plugins
from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import histograms, paper, patterns, traits
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.pattern_table import PatternTable, count_patterns
from stylegrid.descriptors.plugin import PLUGIN_GROUP, over_segments
from stylegrid.descriptors.segments import Segments, cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.music.melody import Melody

DESCRIPTORS = paper.DESCRIPTORS | histograms.DESCRIPTORS | traits.DESCRIPTORS
MODELS = paper.MODELS | histograms.MODELS
# A plug-in's descriptor, or a user's model, may have one of these names and then keeps it.
_OTHER_MODELS = {
    "traits": tuple(traits.DESCRIPTORS),
    "broad": (*histograms.DESCRIPTORS, *traits.DESCRIPTORS),
    **patterns.MODELS,
    **{name: tuple(histogram) for name, histogram in histograms.HISTOGRAMS.items()},
}

COMMON_PATTERNS = 500
"""How many patterns a classifier gets if it cannot take them all."""

_FILES_AT_ONCE, _VALUES_AT_ONCE = 200, 2_000_000
_LONGEST_TEXT = 2000
"""A key must fit in a PostgreSQL index entry."""


@dataclass(frozen=True)
class DescriptorSet:
    """`descriptors`, or if `top` is set, that many of them, chosen on training segments.

    `patterns` are the families of patterns that are counted too.
    `key` identifies results: the model as written and, after `@`, a digest of what that means.

    >>> resolve_descriptor_set("mine=6+notes").descriptors[-2:]
    ('duration_mean', 'notes')
    """

    key: str
    descriptors: tuple[str, ...]
    top: int | None = None
    patterns: tuple[str, ...] = ()

    def check_parts(self, parts: str) -> None:
        if parts != "all" and (
            "vertical" in self.patterns or (self.patterns and "ngrams_top" not in self.patterns)
        ):
            raise InputError(
                f"model {self.key.partition('@')[0]}: needs the other voices, so give --parts all"
            )

    def select(self, values: Floats, styles: Ints) -> Ints:
        """The columns to use, from training segments: the `top` most separable, or all."""
        if self.top:
            return best_first(separability(values, styles))[: self.top]
        return np.arange(values.shape[1])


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
    members = dict.fromkeys(one for item in listed.split("+") for one in _members(item))
    families = tuple(family for family in patterns.FAMILIES if (family,) in members)
    descriptors = tuple(one for one in members if isinstance(one, str))
    choice = len(descriptors) + COMMON_PATTERNS * bool(families)
    if top and not 1 <= int(top[1]) <= choice:
        raise InputError(f"model {name}: there are {choice} descriptors to choose from")
    meaning = [
        one if one in DESCRIPTORS else plugins.load(PLUGIN_GROUP, one)[1] for one in descriptors
    ]
    key = f"{written}@{plugins.digest(*meaning, *families)}"
    if digest and key != text:
        raise InputError(f"model {name}: another version of its descriptors is installed here")
    return DescriptorSet(key, descriptors, int(top[1]) if top else None, families)


class Described(NamedTuple):
    """Some segments under one model: the `values` of its descriptors, and its `patterns`."""

    values: Floats
    patterns: PatternTable | None = None

    def take(self, rows: Ints) -> "Described":
        table = self.patterns
        if table and len(rows) < len(self.values):
            table = table._replace(matrix=table.matrix[rows])
        return Described(self.values.take(rows, axis=0), table)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (12 * self.patterns.matrix.nnz if self.patterns else 0)


def apply_model(
    segments: Segments, descriptors: Sequence[str], families: Sequence[str]
) -> Described:
    table = count_patterns(segments, families) if families else None
    return Described(describe_segments(segments, descriptors), table)


def emphasis_of(descriptors: Sequence[str]) -> Floats:
    return np.array(
        [traits.EMPHASIS if name in traits.DESCRIPTORS else 1.0 for name in descriptors]
    )


def counts_other_voices(key: str) -> bool:
    """By a model's key alone, since its plug-ins may not be installed here."""
    listed = key.partition("@")[0].rpartition("=")[2].split("+")
    return any(item in patterns.MODELS and item != "ngrams_top" for item in listed)


def describe_segments(segments: Segments, descriptors: Sequence[str]) -> Floats:
    """A row for each segment, with a column for each of the named descriptors."""
    columns = np.empty((len(descriptors), len(segments)))
    for column, name in zip(columns, descriptors, strict=True):
        compute = DESCRIPTORS.get(name) or over_segments(name, plugins.load(PLUGIN_GROUP, name)[0])
        column[:] = compute(segments)
    return np.ascontiguousarray(columns.T)


def _members(item: str) -> Sequence[str | tuple[str]]:
    """Descriptors by name, and each family of patterns in a tuple."""
    if item in MODELS:
        return MODELS[item]
    if item in DESCRIPTORS or item in plugins.names(PLUGIN_GROUP):
        return (item,)
    if item in _OTHER_MODELS:
        return [(one,) if item in patterns.MODELS else one for one in _OTHER_MODELS[item]]
    raise InputError(
        f"unknown model or descriptor {item!r}: the models are {', '.join(MODELS)}, broad, "
        "traits, ngrams, vertical, top-N, a histogram such as step, "
        "and descriptors joined by +, built in or from a plug-in that is installed here"
    )


def describe_in_parts(
    melodies: Sequence[Melody], window: Window, descriptors: Sequence[str]
) -> Iterator[tuple[Floats, Ints, Floats]]:
    """Some segments at a time: their descriptors, their melodies' numbers and their first bars."""
    first, size = 0, 0.0
    for stop, melody in enumerate(melodies, 1):
        size += (1 + melody.bars / (window.delta or melody.bars)) * len(descriptors)
        if size > _VALUES_AT_ONCE or stop in (first + _FILES_AT_ONCE, len(melodies)):
            segments = cut(Notes(melodies[first:stop]), window)
            values = describe_segments(segments, descriptors)
            yield values, segments.melody + first, segments.start_bar
            first, size = stop, 0
