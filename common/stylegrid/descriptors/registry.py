"""The families of descriptors, and what each says of its columns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from stylegrid.arrays import Bools, Floats
from stylegrid.descriptors import (
    dynamics,
    figures,
    harmony,
    histograms,
    paper,
    pattern_families,
    pedalling,
    tabled,
    texture,
    timing,
    traits,
    tunes,
)
from stylegrid.descriptors.family import NOWHERE, Family, Places
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.plugin import PluginFamily
from stylegrid.descriptors.table import Columns, FeatureTable, Key
from stylegrid.music.piece import Piece

FAMILIES: list[Family] = [
    paper.FAMILY,
    histograms.FAMILY,
    traits.FAMILY,
    texture.FAMILY,
    harmony.FAMILY,
    dynamics.FAMILY,
    timing.FAMILY,
    pedalling.FAMILY,
    tabled.FAMILY,
    *pattern_families.FAMILIES,
    tunes.FAMILY,
    figures.FAMILY,
]

JOINED_MODELS = {
    "rich": (
        ("neutral", "pitch_mean"),
        f"{histograms.FAMILY.about}, with the mean pitch",
    ),
    "broad": (
        ("neutral", "traits"),
        "histograms and broad shares of intervals, scale degrees, rhythm and repetition",
    ),
    "performance": (
        ("dynamics", "timing", "pedalling"),
        "a performer's dynamics, timing, articulation and pedalling",
    ),
    "everything": (
        ("broad", "tune", "ngrams", "vertical", "figures", "texture", "harmony", "performance"),
        "all that the music has: its melody, its voices and how it is performed",
    ),
    "ngrams": (
        ("ngrams_top", "ngrams_inner", "ngrams_lowest"),
        "counts of short runs of intervals and note values in each line",
    ),
}
"""Models that draw on several families: their members, and a phrase for a report."""

_OF_PLUGINS = PluginFamily("plug-ins", "descriptors from plug-ins")


def built_in_family(key: Key) -> Family | None:
    return next((family for family in FAMILIES if family.has(key)), None)


def family_of(key: Key) -> Family:
    return built_in_family(key) or _OF_PLUGINS


def label_of(key: Key) -> str:
    return family_of(key).label(key)


@cache
def emphasis_of(keys: tuple[Key, ...]) -> Floats:
    emphasis = np.array([family_of(key).emphasis for key in keys])
    emphasis.flags.writeable = False
    return emphasis


def by_family(keys: Sequence[Key]) -> dict[Family, list[int]]:
    """The places in `keys` of each family's columns."""
    places = defaultdict(list)
    for at, key in enumerate(keys):
        places[family_of(key)].append(at)
    return places


@cache
def needs_of(keys: tuple[Key, ...]) -> dict[Need, list[int]]:
    """The places of the named descriptors that are all 0 for a piece without each need."""
    places: dict[Need, list[int]] = defaultdict(list)
    for at, key in enumerate(keys):
        if isinstance(key, str) and (need := family_of(key).need) is not Need.MELODY:
            places[need].append(at)
    return dict(places)


def needs_met(table: FeatureTable) -> dict[Need, Bools]:
    """Which rows meet each need. Where the table cannot tell, all do."""
    meets = dict.fromkeys(Need, np.ones(len(table), np.bool_))
    return meets | {
        need: np.asarray(table.dense[:, places].any(axis=1))
        for need, places in needs_of(table.keys).items()
    }


def sparse_ranges(columns: Columns) -> dict[Family, range]:
    """The places in `columns.codes` of each family's patterns."""
    ranges = {one: range(*columns.codes.searchsorted(one.codes)) for one in counted_families()}
    return {family: own for family, own in ranges.items() if own}


def counted_families() -> list[pattern_families.PatternFamily]:
    return [one for one in FAMILIES if isinstance(one, pattern_families.PatternFamily)]


def locate(piece: Piece, columns: Columns) -> Places:
    """Where in a piece all that these columns count occurs."""
    places, keys = by_family(columns.keys), [*columns.keys, *columns.codes.tolist()]
    for family, own in sparse_ranges(columns).items():
        places[family] += [len(columns.keys) + at for at in own]
    found = [NOWHERE]
    for family, at in places.items():
        column, first, last = family.locate(piece, [keys[place] for place in at])
        found.append(Places(np.array(at)[column], first, last))
    return Places(*np.concatenate(found, axis=1))
