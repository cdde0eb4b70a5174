"""Views of the music: families of descriptors that one ridge takes together, and its kernel."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.classifier import Arrays, Saved
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.registry import by_family, emphasis_of, sparse_ranges
from stylegrid.descriptors.separability import CONSTANT
from stylegrid.descriptors.table import Columns, FeatureTable
lazy from stylegrid.classifiers.row_products import row_products

_PLAYING = ("dynamics", "timing", "pedalling")
_TOGETHER = (
    ("the melody's traits", ("neutral", "traits")),
    ("the tune", ("tune",)),
    ("the top line", ("ngrams_top",)),
    ("the lines", ("ngrams_top", "ngrams_inner", "ngrams_lowest")),
    ("the counterpoint", ("vertical",)),
    ("the figuration", ("figures",)),
    ("texture and harmony", ("texture", "harmony")),
    ("the playing", _PLAYING),
    ("the playing with its texture", ("texture", "harmony", *_PLAYING)),
)
"""Any other family is a view of its own. Saved models rely on this list."""

_FARTHEST, _SHARPNESS = 3, 0.15
"""In standard deviations; and the Gaussian's, where a usual row has length 1."""


@dataclass(frozen=True, eq=False)
class View:
    """Its `columns` are all dense or all sparse, and lie at `places` among a model's."""

    words: str
    needs: frozenset[Need]
    columns: Columns
    places: Ints

    def rows_of(self, table: FeatureTable) -> Any:
        """From a table with all the model's columns."""
        if self.columns.keys:
            return table.dense.take(self.places, axis=1)
        return table.sparse[
            :, self.places[0] - len(table.keys) : self.places[-1] + 1 - len(table.keys)
        ]

    @property
    def kernel(self) -> type[Kernel]:
        return Gaussian if self.columns.keys else Linear


def views_of(columns: Columns) -> list[View]:
    dense = len(columns.keys)
    places = dict(by_family(columns.keys))
    if len(columns.codes):
        places |= {one: [dense + at for at in own] for one, own in sparse_ranges(columns).items()}
    known = {name for _, names in _TOGETHER for name in names}
    others = [(family.name, (family.name,)) for family in places if family.name not in known]
    views: dict[tuple[str, ...], View] = {}
    for words, names in (*_TOGETHER, *others):
        if families := [family for family in places if family.name in names]:
            at = np.sort(np.concatenate([places[family] for family in families]))
            # Where only the commonest patterns are kept, they are dense columns.
            own = Columns(
                tuple(columns.keys[one] for one in at[at < dense]),
                columns.codes[at[at >= dense] - dense],
            )
            needs = frozenset(family.need for family in families) - {Need.MELODY}
            views.setdefault(tuple(one.name for one in families), View(words, needs, own, at))
    return list(views.values())


class Kernel(ABC):
    """How alike two rows are. It is about 1 more for a row and itself than for two rows.

    `centre` is the usual row. `remoteness` is a row's squared distance from it, usually about 1.
    """

    centre: Floats

    @classmethod
    @abstractmethod
    def of(cls, landmarks: Any, columns: Columns) -> Self: ...

    @classmethod
    @abstractmethod
    def load(cls, saved: Saved, prefix: str, width: int) -> tuple[Self, int]:
        """With the number of its weights."""

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    def for_scoring(self) -> Self:
        """Without what only training needs."""
        return self

    @abstractmethod
    def likeness(self, rows: Any = None) -> Floats:
        """Of some rows, or of the landmarks, to each landmark, in training."""

    @abstractmethod
    def own_likeness(self, rows: Any) -> Floats:
        """Of each row to itself."""

    @abstractmethod
    def weights(self, duals: Floats) -> Floats:
        """What `scores` needs to give `likeness(rows) @ duals`."""

    @abstractmethod
    def scores(self, rows: Any, weights: Floats) -> Floats: ...

    @abstractmethod
    def contributions(self, rows: Any, weights: Floats, shares: Floats) -> Floats:
        """By column, what lifts `shares @ scores` over the usual row's, for one style's weights."""

    @abstractmethod
    def remoteness(self, rows: Any, among: int = 0) -> Floats:
        """If the rows are `among` so many landmarks, as if each had been left out of them."""


@dataclass(frozen=True, eq=False)
class Gaussian(Kernel):
    """For dense columns. Each is standardised, kept within _FARTHEST, and `stretch`ed."""

    centre: Floats
    scale: Floats
    stretch: Floats
    landmarks: Any

    _SPREAD: ClassVar[float] = 1 - float(np.exp(-2 * _SHARPNESS))

    @classmethod
    def of(cls, landmarks: Floats, columns: Columns) -> Self:
        varies = np.ptp(landmarks, axis=0) > CONSTANT
        stretch = emphasis_of(columns.keys) * varies
        stretch /= max(float(np.linalg.norm(stretch)), CONSTANT)
        scaling = landmarks.mean(axis=0), varies / landmarks.std(axis=0).clip(CONSTANT), stretch
        return cls(*scaling, cls(*scaling, None)._points(landmarks).astype(np.float32))

    @classmethod
    def load(cls, saved: Saved, prefix: str, width: int) -> tuple[Self, int]:
        centre, scale, stretch = (
            saved.array(prefix + name, np.float64, width) for name in ("centre", "scale", "stretch")
        )
        landmarks = saved.array(f"{prefix}landmarks", np.float32, None, width)
        return cls(centre, scale, stretch, landmarks), len(landmarks)

    def to_arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in ("centre", "scale", "stretch", "landmarks")}

    def likeness(self, rows: Floats | None = None) -> Floats:
        return self._likeness(self._exact if rows is None else self._points(rows))

    def own_likeness(self, rows: Floats) -> Floats:
        return np.full(len(rows), 1 / self._SPREAD)

    def weights(self, duals: Floats) -> Floats:
        return duals

    def scores(self, rows: Floats, weights: Floats) -> Floats:
        return self.likeness(rows) @ weights

    def contributions(self, rows: Floats, weights: Floats, shares: Floats) -> Floats:
        # The slope halfway from the usual row, which is exact for a parabola.
        points = self._points(rows)
        pulls = self._likeness(points / 2) * weights
        slopes = 2 * _SHARPNESS * (pulls @ self._exact - pulls.sum(axis=1)[:, None] * points / 2)
        return np.asarray(shares @ (points * slopes))

    def remoteness(self, rows: Floats, among: int = 0) -> Floats:
        squares = ((rows - self.centre) * self.scale) ** 2
        if among:
            others = among - 1 - squares
            # A column that varies only through this row would have been dropped without it.
            squares = np.where(others > 1e-6, squares * among / others.clip(1e-6), 0)
        return np.asarray(squares.clip(max=_FARTHEST**2) @ self.stretch**2)

    def _points(self, rows: Floats) -> Floats:
        return np.asarray(
            ((rows - self.centre) * self.scale).clip(-_FARTHEST, _FARTHEST) * self.stretch
        )

    @cached_property
    def _exact(self) -> Floats:
        return np.asarray(self.landmarks, np.float64)

    def _likeness(self, points: Floats) -> Floats:
        exponents = (2 * _SHARPNESS * points) @ self._exact.T
        exponents -= _SHARPNESS * np.vecdot(points, points)[:, None] + np.log(self._SPREAD)
        exponents -= _SHARPNESS * np.vecdot(self._exact, self._exact)
        return np.exp(exponents, out=exponents)


@dataclass(frozen=True, eq=False)
class Linear(Kernel):
    """For patterns. All rows have about one squared `length`, with any unknown patterns."""

    centre: Floats
    length: float
    landmarks: Any = None

    @classmethod
    def of(cls, landmarks: Any, columns: Columns) -> Self:
        count = landmarks.shape[0]
        length = float(landmarks.data @ landmarks.data) / count
        return cls(landmarks.sum(axis=0) / count, length, landmarks.astype(np.float32))

    @classmethod
    def load(cls, saved: Saved, prefix: str, width: int) -> tuple[Self, int]:
        length = float(saved.array(f"{prefix}length", np.float64))
        return cls(saved.array(f"{prefix}centre", np.float64, width), length), width

    def to_arrays(self) -> Arrays:
        return {"centre": self.centre, "length": np.asarray(self.length)}

    def for_scoring(self) -> Self:
        return replace(self, landmarks=None)

    def likeness(self, rows: Any = None) -> Floats:
        rows = self.landmarks if rows is None else rows.astype(np.float32)
        return row_products(rows, self.landmarks) / self._spread

    def own_likeness(self, rows: Any) -> Floats:
        return np.asarray((rows * rows).sum(axis=1) / self._spread)

    def weights(self, duals: Floats) -> Floats:
        return np.asarray(self.landmarks.T @ duals / self._spread)

    def scores(self, rows: Any, weights: Floats) -> Floats:
        return np.asarray(rows @ weights)

    def contributions(self, rows: Any, weights: Floats, shares: Floats) -> Floats:
        return np.asarray((rows.T @ shares - self.centre * shares.sum()) * weights)

    def remoteness(self, rows: Any, among: int = 0) -> Floats:
        squares = self.length - 2 * (rows @ self.centre) + self.centre @ self.centre
        return np.asarray(squares / self._spread * (among / max(among - 1, 1) if among else 1) ** 2)

    @cached_property
    def _spread(self) -> float:
        # Single precision cannot tell rows apart that differ by less.
        return max(self.length - float(self.centre @ self.centre), 1e-3 * self.length, CONSTANT)
