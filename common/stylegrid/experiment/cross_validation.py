"""Cross-validation: which files each fold tests, and which it trains on.

Files are held out whole, and so are *groups*: copies of a tune, and files that the user put
together. Every splitter keeps a group of each style to train on in every fold, and tests each style
in some fold. Where the groups do not allow that, an InputError says why.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Ints
from stylegrid.corpus.corpus import VALIDATION
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece

FOLDS = 10
MOST_REPEATS = 100
MOST_FOLDS = 11_000

type Splitter = Callable[[dict[str, list[str]], int], list[list[str]]]
"""From the styles of each group, and a seed, to the groups that each fold tests."""


class Labels(NamedTuple):
    """A Piece without its music."""

    name: str
    style: str
    group: str
    source: str | None
    split: str | None = None


type Labelled = Piece | Labels


@dataclass(frozen=True, eq=False)
class Folds:
    """Labelled files and the folds that test them: all that scoring needs to know.

    A *test* is one file in one fold. Tests go by fold, then by file.

    Attributes:
        labels: Each file's style.
        held_out: Folds by files.
        other_styles: Styles that may be predicted, though no file here has them.

    >>> from stylegrid.experiment.cross_validation import Folds, np
    >>> folds = Folds(("jazz", "folk"), np.array([[False, True], [True, True]]))
    >>> folds.file_styles, folds.test_folds, folds.test_files
    (array([1, 0]), array([0, 1, 1]), array([1, 0, 1]))
    """

    labels: tuple[str, ...]
    held_out: Bools
    other_styles: tuple[str, ...] = field(default=(), kw_only=True)

    @cached_property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted({*self.labels, *self.other_styles}))

    @cached_property
    def file_styles(self) -> Ints:
        """Each file's style, as its place in `styles`."""
        return np.array([self.styles.index(label) for label in self.labels])

    @property
    def withheld(self) -> Folds:
        """The same, but holding out all that a fold must not train on."""
        return self

    @cached_property
    def test_folds(self) -> Ints:
        return self.held_out.nonzero()[0].copy()

    @cached_property
    def test_files(self) -> Ints:
        return self.held_out.nonzero()[1].copy()


def leave_k_out(styles_of: dict[str, list[str]], seed: int) -> list[list[str]]:
    """The paper's ten folds. Each tests k groups of every style: some twice, and some never."""
    strata = _strata(styles_of, seed)
    styles = {style for own in styles_of.values() for style in own}
    k = max(1, min(len(styles_of) // (FOLDS * len(styles)), min(map(len, strata)) // 2))
    folds = [_Fold(styles_of) for _ in range(FOLDS)]
    times: Counter[str] = Counter()
    for number, fold in enumerate(folds):
        due = [stratum[(number * k + j) % len(stratum)] for stratum in strata for j in range(k)]
        times.update(filter(fold.add, sorted(due, key=times.__getitem__)))
    if untested := styles - {style for group in times for style in styles_of[group]}:
        raise InputError(
            f"style {min(untested)!r}: its files are in groups with other styles, and none of the "
            "paper's folds tests them; use --folds stratified"
        )
    return [fold.groups for fold in folds]


def stratified_k_fold(
    styles_of: dict[str, list[str]], seed: int, count: int = FOLDS
) -> list[list[str]]:
    """Folds that test every group exactly once, with each style spread evenly over them."""
    folds = [_Fold(styles_of) for _ in range(count)]
    places = (place for stratum in _strata(styles_of, seed) for place in enumerate(stratum))
    for group in [group for at, group in places if not folds[at % count].add(group)]:
        if not any(fold.add(group) for fold in sorted(folds, key=lambda one: len(one.groups))):
            raise InputError(
                f"the group of {group} fits in no fold: it holds so many styles that one of them "
                "would have nothing to train on; make the groups smaller"
            )
    return [fold.groups for fold in folds]


def leave_one_out(styles_of: dict[str, list[str]], seed: int) -> list[list[str]]:
    return [[group] for group in styles_of]


SPLITTERS: dict[str, Splitter] = {
    "paper": leave_k_out,
    "stratified": stratified_k_fold,
    "leave-one-out": leave_one_out,
    "sources": leave_one_out,
}


def check_folds(kind: str, seed: int, repeats: int = 1) -> None:
    if kind not in SPLITTERS:
        raise InputError(f"folds must be one of {', '.join(SPLITTERS)}, not {kind!r}")
    if repeats > 1 and SPLITTERS[kind] is leave_one_out:
        raise InputError(f"--folds {kind} is the same under every seed, so it takes no --repeats")
    if not 1 <= repeats <= MOST_REPEATS:
        raise InputError(f"repeats must be from 1 to {MOST_REPEATS}, not {repeats}")
    if not 0 <= seed < 2**31:
        raise InputError(f"seed must be from 0 to {2**31 - 1}, not {seed}")


def make_folds(
    pieces: Sequence[Labelled],
    kind: str = "paper",
    seed: int = 0,
    repeats: int = 1,
    most: int | None = None,
) -> Bools:
    """Which pieces each fold tests, as folds by pieces: a splitter's, under `repeats` seeds.

    With `most`, stratified folds are so many, and more sources than that share ten folds. The
    `kind` VALIDATION is one fold, of a split's validation rows.
    """
    if kind == VALIDATION:
        return np.array([[piece.split == VALIDATION for piece in pieces]])
    if kind == "sources" and (obstacle := why_no_source_folds(pieces)):
        raise InputError(f"sources cannot be held out: {obstacle}")
    members: dict[str, list[int]] = {}
    for index, piece in enumerate(pieces):
        members.setdefault(str(piece.source) if kind == "sources" else piece.group, []).append(
            index
        )
    styles_of = {group: sorted({pieces[i].style for i in own}) for group, own in members.items()}
    if alone := [style for style, groups in _Fold(styles_of).left.items() if groups < 2]:
        raise InputError(
            f"style {min(alone)!r}: all its files are copies of one tune or in one group, "
            "so none is left to train on when they are tested"
        )
    splitter = stratified_k_fold if most and len(members) > most else SPLITTERS[kind]
    if most and SPLITTERS[kind] is stratified_k_fold:
        splitter = partial(stratified_k_fold, count=most)
    folds = [fold for repeat in range(repeats) for fold in splitter(styles_of, seed + repeat)]
    if len(folds) > MOST_FOLDS:
        raise InputError(
            f"{len(folds):,} folds are past the limit of {MOST_FOLDS:,}; use --folds stratified"
        )
    held_out = np.zeros((len(folds), len(pieces)), np.bool_)
    for row, groups in zip(held_out, folds, strict=True):
        row[[index for group in groups for index in members[group]]] = True
    return held_out


def with_their_groups(held_out: Bools, file_groups: Ints) -> Bools:
    """With the rest of their groups. If that adds no file, it is `held_out` itself."""
    folds, files = held_out.nonzero()
    touched = np.zeros_like(held_out)
    touched[folds, file_groups[files]] = True
    withheld = touched.take(file_groups, axis=1)
    return held_out if np.array_equal(withheld, held_out) else withheld


def why_no_source_folds(pieces: Sequence[Labelled]) -> str | None:
    """Each source must leave some of every style to train on, when its copies are left out too."""
    unknown = [piece.name for piece in pieces if not piece.source]
    if len(unknown) == len(pieces):
        return "no source is named"
    if unknown:
        return f"{len(unknown):,} of the pieces, such as {unknown[0]}, have no source"
    sources_of: dict[str, set[str]] = {}
    for piece in pieces:
        sources_of.setdefault(piece.group, set()).add(str(piece.source))
    for style in sorted({piece.style for piece in pieces}):
        if sole := set.intersection(
            *(sources_of[one.group] for one in pieces if one.style == style)
        ):
            return f"all of the style {style} is in the source {min(sole)}, or grouped with it"
    return None


class _Fold:
    """The `groups` that a fold tests so far, and how many of each style are `left` to train on."""

    def __init__(self, styles_of: dict[str, list[str]]) -> None:
        self._styles_of = styles_of
        self.groups: list[str] = []
        self.left = Counter(style for styles in styles_of.values() for style in styles)

    def add(self, group: str) -> bool:
        """Test a group, unless it is the last that holds some style."""
        if fits := all(self.left[style] > 1 for style in self._styles_of[group]):
            self.left.subtract(self._styles_of[group])
            self.groups.append(group)
        return fits


def _strata(styles_of: dict[str, list[str]], seed: int) -> list[list[str]]:
    """Each style's groups, shuffled. One of several styles joins whichever has fewest so far."""
    strata: dict[str, list[str]] = {}
    for group in sorted(styles_of, key=lambda group: len(styles_of[group]) > 1):
        min((strata.setdefault(style, []) for style in styles_of[group]), key=len).append(group)

    def rank(group: str) -> bytes:
        return hashlib.sha256(f"{seed}:{group}".encode()).digest()

    return [sorted(stratum, key=rank) for stratum in strata.values() if stratum]
