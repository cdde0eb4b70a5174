"""What the figures show, for the page and for the files that are saved. Scores are fractions."""

import colorsys
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from stylegrid.analysis.evidence.similarity import PieceMap
from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.registry import BUILT_IN
from stylegrid.experiment.grid import Grid, classifier_label

# Okabe and Ito's colours and then Paul Tol's: both are colour-blind-safe.
_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000",
    "#332288", "#999933", "#882255", "#44aa99", "#888888", "#aa4499", "#663300",
)  # fmt: skip
_CLASSIFIER_COLOURS = dict(zip(BUILT_IN, _COLOURS[::-1], strict=False))

_TICKS = 11


class Axis(NamedTuple):
    """Values stand evenly spaced, whatever their gaps. `ticks` are places in `labels`."""

    labels: list[str]
    ticks: list[int]


class Layout(NamedTuple):
    """`cells` is δ by ω: the number of the grid's point there, or -1.

    Whole melodies have no δ, and fill the last column.
    """

    omega: Axis
    delta: Axis
    cells: Ints


class Curve(NamedTuple):
    """A classifier's mean and deviation over the models, by score and then by width."""

    name: str
    colour: str
    mean: dict[str, Floats]
    sd: dict[str, Floats]


class StyleByWidth(NamedTuple):
    name: str
    colour: str
    segments: Floats
    shorter: Floats


class ByWidth(NamedTuple):
    """The curves and the baseline end with whole melodies where `whole` is set."""

    delta: float | None
    omegas: list[int]
    whole: bool
    curves: list[Curve]
    baseline: Floats
    styles: list[StyleByWidth]


def plane_layout(grid: Grid) -> Layout:
    sliding = [window for window in grid.windows if not window.is_whole]
    omegas, deltas = (sorted({window[side] for window in sliding}) for side in (0, 1))
    columns, rows = ({value: at for at, value in enumerate(side)} for side in (omegas, deltas))
    whole = len(sliding) < len(grid.windows)
    cells = np.full((max(len(deltas), 1), len(omegas) + whole), -1)
    for at, window in enumerate(grid.windows):
        if window.is_whole:
            cells[:, -1] = at
        else:
            cells[rows[window.delta], columns[window.omega]] = at
    return Layout(_axis(omegas, whole), _axis(deltas) if deltas else Axis(["–"], [0]), cells)


def colour_range(values: Floats) -> tuple[float, float]:
    """Without the lowest 2% of a large plane, which would leave one colour for all the rest."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0, 1.0
    low, high = float(np.quantile(known, 0.02, method="lower")), float(known.max())
    low = min(low, max(high - 0.02, 0))
    return low, max(high, low + 0.02)


def by_width(findings: Findings) -> ByWidth:
    """Scores and segments against ω, at δ = 1 or else at the δ that has the most widths."""
    bootstrap, grid = findings.bootstrap, findings.sweep.grid
    widths = Counter(window.delta for window in grid.windows if not window.is_whole)
    delta = 1.0 if 1 in widths else max(sorted(widths), key=widths.__getitem__, default=None)
    windows = [at for at, window in enumerate(grid.windows) if window.delta == delta]
    omegas = [grid.windows[at].omega for at in windows]
    shorter = [findings.shorter_than(omega) for omega in omegas]
    segments = bootstrap.segments[windows]
    whole = not bootstrap.windowed[0]
    windows += [0] * whole
    curves, colours = [], classifier_colours([*map(classifier_label, grid.classifiers)])
    for number, key in enumerate(grid.classifiers):
        if (live := bootstrap.compared[:, :, number].any(axis=0)).any():
            values = {
                name: cube[windows][:, live, number] for name, cube in bootstrap.scores.items()
            }
            mean = {name: one.mean(axis=1) for name, one in values.items()}
            sd = {name: one.std(axis=1) for name, one in values.items()}
            curves.append(Curve(classifier_label(key), colours[number], mean, sd))
    baseline = np.fmax.reduce(bootstrap.scores["baseline"][windows], axis=(1, 2))
    styles = []
    for at, style in enumerate(findings.study.styles):
        shares = np.array([by_style[style] for by_style in shorter])
        styles.append(StyleByWidth(style, style_colour(at), segments[:, at], shares))
    return ByWidth(delta, omegas, whole, curves, baseline, styles)


def planes(findings: Findings) -> dict[tuple[int | None, int | None], comparisons.Plane]:
    """By the place of the model and of the classifier in the grid, or None for the mean of all."""
    grid = findings.sweep.grid
    models, classifiers = (
        [None, *range(len(keys))] if len(keys) > 1 else [0]
        for keys in (grid.models, grid.classifiers)
    )
    return {
        (model, classifier): comparisons.plane(findings.bootstrap, model, classifier)
        for model in models
        for classifier in classifiers
    }


def style_colour(number: int) -> str:
    """Past the fixed ones, by the golden angle, so that no two are the same."""
    if number < len(_COLOURS):
        return _COLOURS[number]
    channels = colorsys.hls_to_rgb(number * 0.382 % 1, 0.35 + 0.1 * (number % 3), 0.7)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def classifier_colours(labels: Sequence[str]) -> list[str]:
    """A built-in name has the same one in every report, and the others take what is left."""
    taken = [_CLASSIFIER_COLOURS.get(label) for label in labels]
    free = (one for one in map(style_colour, count()) if one not in taken)
    return [colour or next(free) for colour in taken]


def map_data(found: PieceMap) -> dict[str, Any]:
    """Under `of`, each piece has its place among the `styles` and the `sources`, or -1."""
    names, styles, sources = zip(*found.dots, strict=True)
    kinds = {"styles": styles, "sources": sources}
    labels = {kind: sorted(set(filter(None, own))) for kind, own in kinds.items()}
    x, y = (found.places / max(abs(found.places).max(), 1e-12)).round(4).T.tolist()
    return {
        "names": names,
        "x": x,
        "y": y,
        **labels,
        "of": {
            kind: [labels[kind].index(one) if one else -1 for one in own]
            for kind, own in kinds.items()
        },
        "colours": [*map(style_colour, range(max(map(len, labels.values()))))],
    }


def map_caption(found: PieceMap) -> str:
    return (
        "Pieces with similar descriptors lie close. They are placed by principal components, "
        f"without their labels. The two directions keep {found.kept:.0%} of the differences, so "
        "the map proves nothing: only the held-out score says how well styles can be told apart."
    ) + f" It shows one in {found.every:,} of each style's pieces." * (found.every > 1)


def best_point(plane: comparisons.Plane, score: str) -> int | None:
    """By the score that is shown. A baseline has no best."""
    return (
        None
        if plane.best is None or score == "baseline"
        else int(np.nanargmax(plane.scores[score]))
    )


def _axis(values: Sequence[float], whole: bool = False) -> Axis:
    labels = [f"{round(value, 3):g}" for value in values] + ["whole"] * whole
    steps = (factor * 10**power for power in range(6) for factor in (1, 2, 5))
    step = next(step for step in steps if len(values) <= _TICKS * step)
    ticks = sorted({0, *range(step - 1, len(values), step)} - ({1} if step == 2 else set()))
    if whole:
        ticks = [tick for tick in ticks if len(values) - tick >= max(step, len(values) / 6)] + [
            len(values)
        ]
    return Axis(labels, ticks)
