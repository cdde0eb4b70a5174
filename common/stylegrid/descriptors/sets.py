"""Sets of descriptors, which the paper calls models.

A model is written as the name of a built-in one (`10`), as descriptors or models joined by `+`
(`6+pitch_mean`), or as such a list with a name (`register=pitch_mean+pitch_min`). `top-N` takes the
N most separable of the paper's 22 in each fold, and `top-N=list` those of a list.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from stylegrid import plugins
from stylegrid.arrays import Bools, Ints
from stylegrid.descriptors import paper, registry
from stylegrid.descriptors.batches import map_batches
from stylegrid.descriptors.family import Family
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.notes import NOTES_AT_ONCE, Notes
from stylegrid.descriptors.pattern_counts import count_patterns
from stylegrid.descriptors.plugin import PLUGIN_GROUP, plugin_family
from stylegrid.descriptors.segments import Segments, cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.table import Columns, FeatureTable, one_below_another, side_by_side
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece
from stylegrid.plugins import Plugin

COMMON_PATTERNS = 500
"""How many patterns a classifier gets if it cannot take them all."""

_LONGEST_TEXT = 2000
"""A key must fit in a PostgreSQL index entry."""


class ModelSetting(NamedTuple):
    """A model as it is `written`, taken apart. It needs none of its plug-ins to be installed."""

    written: str
    label: str
    items: tuple[str, ...]
    top: int | None
    digest: str

    @property
    def needs_all_parts(self) -> bool:
        """Whether any of its built-in families does, or has more to count there."""
        return any(family.need is not Need.MELODY for family in self._families)

    @property
    def words(self) -> str:
        if self.top:
            return f"the {self.top} most separable descriptors, chosen anew in each fold"
        about = {family.name: family.about for family in registry.FAMILIES}
        about |= {name: words for name, (_, words) in registry.JOINED_MODELS.items()}
        about |= {size: f"{size} {paper.FAMILY.about}" for size in paper.MODELS}
        if set(self.items) <= about.keys():
            return ", and ".join(about[item] for item in self.items)
        return "the descriptors that were listed for it in the sweep's command"

    @property
    def _families(self) -> set[Family]:
        members = (one for item in self.items for one in _built_in(item) or ())
        return {one if isinstance(one, Family) else registry.family_of(one) for one in members}


@cache
def parse_model(text: str) -> ModelSetting:
    """From what a user writes, or from a key."""
    written, _, digest = "".join(text.split()).partition("@")
    if len(written.encode()) > _LONGEST_TEXT:
        raise InputError(f"model {written[:20]}…: longer than {_LONGEST_TEXT} characters")
    label, named, listed = written.partition("=")
    top = re.fullmatch(r"top-([0-9]+)", label)
    items = (listed if named else "22" if top else written).split("+")
    # A table goes by its name, without the rest of its mark.
    label = re.sub(r"\[.*?\]", "", label)
    return ModelSetting(written, label, tuple(items), int(top[1]) if top else None, digest)


@dataclass(frozen=True)
class DescriptorSet:
    """The named `descriptors`, and all that the families `counted` find.

    With `top`, only so many of those columns are used, chosen on training segments. `key`
    identifies results: the model as written and, after `@`, a digest of what that means.

    >>> from stylegrid.descriptors.sets import resolve_descriptor_set
    >>> resolve_descriptor_set("mine=6+notes").descriptors[-2:]
    ('duration_mean', 'notes')
    """

    key: str
    descriptors: tuple[str, ...]
    top: int | None = None
    counted: tuple[str, ...] = ()
    plugins: Mapping[str, Plugin] = field(default_factory=dict, compare=False)

    @property
    def families(self) -> list[Family]:
        """In the order of their first columns."""
        counted = (one for one in registry.counted_families() if one.name in self.counted)
        return [*registry.by_family(self.descriptors), *counted]

    @property
    def width(self) -> int:
        """How many dense columns it has at most, before `top` chooses."""
        return len(self.descriptors) + COMMON_PATTERNS * bool(self.counted)

    @cached_property
    def cost(self) -> float:
        """Of describing a segment, where classifying it by `nn` costs 1."""
        named = sum(registry.family_of(name).cost for name in self.descriptors)
        return named + sum(one.cost for one in self.families if one.name in self.counted)

    @property
    def needs(self) -> list[Need]:
        """What it cannot do without, beyond a melody."""
        needs = {family.need for family in self.families if family.name not in self._optional}
        return [need for need in Need if need in needs - {Need.MELODY}]

    def check_parts(self, parts: str) -> None:
        if parts != "all" and self.needs:
            raise InputError(
                f"model {parse_model(self.key).written}: needs {self.needs[0].value}, "
                "so give --parts all"
            )

    def meeting(self, needs: Collection[Need]) -> DescriptorSet:
        """Without the families that need anything else."""
        names = tuple(one for one in self.descriptors if registry.family_of(one).need in needs)
        counted = tuple(
            one.name for one in self.families if one.name in self.counted and one.need in needs
        )
        if not names and not counted:
            written = parse_model(self.key).written
            raise InputError(f"model {written}: needs {self.needs[0].value}, which no piece has")
        return replace(self, descriptors=names, counted=counted)

    def describe(
        self, segments: Segments, plain: bool = False, only: Columns | None = None
    ) -> FeatureTable:
        """All its columns, or `only` some. With `plain`, those of patterns are counts."""
        names = self.descriptors if only is None else tuple(map(str, only.keys))
        tables = [FeatureTable((), np.empty((len(segments), 0)))] * (not names)
        for family, places in registry.by_family(names).items():
            own = family if family in registry.FAMILIES else plugin_family(self.plugins)
            tables.append(own.compute(segments, [names[at] for at in places]))
        counted = [one for one in registry.counted_families() if one.name in self.counted]
        weight = None if plain else sum(family.weight for family in counted)
        wanted = [one for one in counted if only is None or one in registry.sparse_ranges(only)]
        if wanted:
            tables.append(count_patterns(tuple(wanted), segments, weight))
        table = side_by_side(tables)
        return self.restricted(table) if only is None else table.select(only)

    def choose(
        self, table: FeatureTable, training: Bools, styles: Ints, sparse: bool = False
    ) -> FeatureTable:
        """The columns that the training rows choose, `sparse` ones too or dense alone."""
        if self.top or not sparse:
            table = table.with_commonest(COMMON_PATTERNS, np.flatnonzero(training))
        if not table.columns.size:
            raise InputError("none of the model's patterns occurs in the training pieces")
        if not self.top:
            return table
        best = best_first(separability(table.dense[training], styles[training]))[: self.top]
        return FeatureTable(tuple(table.keys[at] for at in best), table.dense.take(best, axis=1))

    def behind(self, columns: Columns) -> DescriptorSet:
        """Only as much of it as these columns need."""
        names = tuple(key for key in columns.keys if isinstance(key, str))
        counted = self.counted if columns.size > len(names) else ()
        theirs = {name: self.plugins[name] for name in names if name in self.plugins}
        return DescriptorSet(self.key, names, None, counted, theirs)

    def restricted(self, table: FeatureTable) -> FeatureTable:
        """What `describe` would give, from the table of a larger set."""
        return table.select(Columns(self.descriptors, table.codes[: None if self.counted else 0]))

    def chooses(self, table: FeatureTable, sparse: bool) -> bool:
        """Whether `choose` depends on the training rows."""
        return bool(self.top or (self.counted and not (sparse and len(table.codes))))

    def extends(self, smaller: DescriptorSet) -> bool:
        """Whether the other's columns are always the first of these."""
        if self.counted or smaller.counted:
            return False
        if self.top or smaller.top:
            return bool(self.top and smaller.top) and self.descriptors == smaller.descriptors
        return self.descriptors[: len(smaller.descriptors)] == smaller.descriptors

    @property
    def _optional(self) -> tuple[str, ...]:
        """`ngrams` counts whichever lines there are."""
        lines = registry.JOINED_MODELS["ngrams"][0]
        return lines if lines[0] in self.counted else ()


@plugins.cached
def resolve_descriptor_set(text: str) -> DescriptorSet:
    """The model as written, or that of a stored key if it still means the same."""
    written, label, items, top, digest = parse_model(text)
    if written in paper.MODELS:
        return DescriptorSet(written, paper.MODELS[written])
    is_free = _built_in(label) in (None, (label,)) and re.fullmatch(r"\w[\w.-]*", label)
    if "=" in written and not (is_free or digest):
        raise InputError(f"model {written}: start it with a new name, as in mine=notes+silences")
    members = dict.fromkeys(one for item in items for one in _members(item))
    counted = tuple(family.name for family in registry.FAMILIES if family in members)
    descriptors = tuple(one for one in members if isinstance(one, str))
    theirs = load_plugins(descriptors)
    meaning = [theirs[one].digest if one in theirs else one for one in descriptors]
    key = f"{written}@{plugins.digest(*meaning, *counted)}"
    model = DescriptorSet(key, descriptors, top, counted, theirs)
    if top is not None and not 1 <= top <= model.width:
        raise InputError(f"model {label}: there are {model.width} descriptors to choose from")
    if digest and key != text:
        raise InputError(f"model {label}: another version of its descriptors is installed here")
    return model


def load_plugins(descriptors: Sequence[str]) -> dict[str, Plugin]:
    """For each of these that is not built in."""
    others = (name for name in descriptors if not registry.built_in_family(name))
    return {name: plugins.load(PLUGIN_GROUP, name) for name in others}


def describe_pieces(
    pieces: Sequence[Piece],
    window: Window,
    model: DescriptorSet,
    only: Columns | None = None,
    jobs: int | None = 1,
) -> tuple[FeatureTable, Ints]:
    """Their segments, and how many each has. What describing them takes does not grow with them."""

    def describe(some: Sequence[Piece]) -> tuple[FeatureTable, Ints]:
        segments = cut(Notes(some), window)
        return model.describe(segments, only=only), segments.sizes

    # A plug-in's code may not survive a fork.
    jobs = 1 if model.plugins else jobs
    found = map_batches(describe, pieces, NOTES_AT_ONCE, jobs, "describing")
    tables, sizes = zip(*found, strict=True)
    return one_below_another(tables), np.concatenate(sizes)


def _built_in(item: str) -> tuple[str | Family, ...] | None:
    """Descriptors by name, and families of patterns as they are."""
    if item in registry.JOINED_MODELS:
        members = registry.JOINED_MODELS[item][0]
        return tuple(one for member in members for one in _built_in(member) or ())
    for family in registry.FAMILIES:
        if item == family.name:
            return tuple(family.descriptors) or (family,)
        if item in family.models or family.has(item):
            return family.models.get(item, (item,))
    return None


def _members(item: str) -> tuple[str | Family, ...]:
    members = _built_in(item)
    if item in plugins.names(PLUGIN_GROUP):
        if members:
            raise plugins.clash(PLUGIN_GROUP, item)
        return (item,)
    if not members:
        named = [*paper.MODELS, *registry.JOINED_MODELS]
        named += [family.name for family in registry.FAMILIES if family is not paper.FAMILY]
        raise InputError(
            f"unknown model or descriptor {item!r}: the models are {', '.join(named)}, top-N, "
            "a histogram such as step, and descriptors joined by +, built in or from a plug-in "
            "that is installed here"
        )
    return members
