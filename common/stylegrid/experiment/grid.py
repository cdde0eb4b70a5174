"""Which experiments a sweep has: every point, with every model and classifier."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import NamedTuple

from stylegrid.classifiers.registry import parse_classifier
from stylegrid.descriptors.sets import parse_model
from stylegrid.descriptors.window import FINEST_SHIFT, WHOLE, Window
from stylegrid.errors import InputError

PAPER_OMEGA = "1-100"
PAPER_MODELS = ("6", "7", "10", "13", "22")
PAPER_CLASSIFIERS = ("bayes", "nn")

WIDEST = 10_000
MOST_WINDOWS = 200_000

type Listing = str | float | Iterable[str | float]
"""Text such as "1-8,16", a single value, or several of either."""


class Configuration(NamedTuple):
    """The keys of a model and a classifier."""

    model: str
    classifier: str


class Batch(NamedTuple):
    """Experiments at one point."""

    window: Window
    configs: tuple[Configuration, ...]


@dataclass(frozen=True)
class Grid:
    """Windows in order of ω and δ, and the keys of models and classifiers.

    >>> from stylegrid.experiment.grid import *
    >>> len(Grid(make_windows(), PAPER_MODELS, PAPER_CLASSIFIERS))
    22750
    """

    windows: tuple[Window, ...]
    models: tuple[str, ...]
    classifiers: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.windows) * len(self.configs)

    @cached_property
    def configs(self) -> tuple[Configuration, ...]:
        return tuple(Configuration(*keys) for keys in product(self.models, self.classifiers))

    def covers(self, other: Grid) -> bool:
        return set(self.windows) >= set(other.windows) and set(self.configs) >= set(other.configs)


def model_label(key: str) -> str:
    """A model's key as it is shown."""
    return parse_model(key).label


def classifier_label(key: str) -> str:
    """A classifier's key as it is shown."""
    return parse_classifier(key).label


def items(listing: Listing) -> list[str]:
    """The entries of a listing, in order."""
    if isinstance(listing, Iterable) and not isinstance(listing, str):
        return [item for part in listing for item in items(part)]
    return [item.strip() for item in str(listing).split(",")]


def make_windows(omega: Listing | None = None, delta: Listing | None = None) -> tuple[Window, ...]:
    """Each pair with δ ≤ ω. Without `delta`, it is the paper's: 1 to ω, but 1 to 20 past ω = 50.

    >>> from stylegrid.experiment.grid import make_windows
    >>> len(make_windows()), make_windows("2,whole", "0.5")
    (2275, (Window(omega=0, delta=0.0), Window(omega=2, delta=0.5)))
    """
    widths = {
        width for item in items(PAPER_OMEGA if omega is None else omega) for width in _widths(item)
    }
    shifts = None if delta is None else sorted({x for item in items(delta) for x in _shifts(item)})
    windows = []
    for width in sorted(widths):
        if width == WHOLE.omega:
            windows.append(WHOLE)
        for shift in shifts or range(1, 51 if width <= 50 else 21):
            if shift > width:
                break
            windows.append(Window(width, float(shift)))
        if len(windows) > MOST_WINDOWS:
            raise InputError(f"omega and delta make more than {MOST_WINDOWS:,} points")
    if not windows:
        raise InputError("every delta is larger than every omega, so there is nothing to run")
    return tuple(windows)


def parse_window(omega: Listing, delta: Listing | None, shift: Callable[[int], int]) -> Window:
    """One ω and one δ, which is `shift(ω)` if not given."""
    if len(items(omega)) == 1 == len(widths := list(_widths(items(omega)[0]))):
        if widths == [WHOLE.omega] and delta is not None:
            raise InputError("delta needs an omega in bars: a whole piece is not shifted")
        if delta is None or sum(1 for item in items(delta) for _ in _shifts(item)) == 1:
            return make_windows(omega, shift(widths[0] or 1) if delta is None else delta)[0]
    raise InputError("give one omega and one delta, as in --omega 16 --delta 8")


def _widths(item: str) -> Iterable[int]:
    if item.lower() == "whole":
        return [WHOLE.omega]
    return _whole_numbers("omega", item, "whole bars, as in 8, 1-100, 10-100:5 or whole")


def _shifts(item: str) -> Iterator[float]:
    if not re.fullmatch(r"[0-9]{0,5}\.[0-9]{1,20}|[0-9]{1,5}/[1-9][0-9]{0,5}", item):
        yield from _whole_numbers("delta", item, "bars, as in 8, 1-20, 0.5 or 1/3")
        return
    exact = Fraction(item)
    shift = exact.limit_denominator(FINEST_SHIFT)
    if not shift or abs(shift - exact) > 1e-12:
        raise InputError(
            f"delta {item!r}: give a fraction above 0 whose denominator is at most {FINEST_SHIFT}"
        )
    yield float(shift)


def _whole_numbers(name: str, item: str, advice: str) -> range:
    found = re.fullmatch(r"([0-9]{1,9})(?: *[-–] *([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?", item)
    if not found:
        raise InputError(f"{name} {item!r}: give {advice}")
    first, last = int(found[1]), int(found[2] or found[1])
    if first > last:
        raise InputError(f"{name} {item!r}: the range runs backwards")
    if first < 1 or last > WIDEST:
        raise InputError(f"{name} {item!r}: values run from 1 to {WIDEST:,}")
    return range(first, last + 1, int(found[3] or 1))
